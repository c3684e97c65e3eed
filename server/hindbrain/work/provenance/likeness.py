"""Compares what an edit wrote with what a file or a commit holds, without regard to what a formatter changes."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from hindbrain.palace.calls.edits import Edit

TELLING_CHARS = 20  # A shorter text, such as `if err != nil {`, is written again and again.
_SHORTEST_PIECE = 6
_NEIGHBOURS = 4
_MOST_OF_EDIT = 0.5
_LAYOUT = str.maketrans("", "", " \t\r\n\f\ufeff\"'`,;")


def squeezed(text: str) -> str:
    return text.translate(_LAYOUT)


class Line(NamedTuple):
    """A line and its nearest neighbours, all squeezed."""

    text: str
    above: list[str]  # The nearest first.
    below: list[str]
    is_unique: bool  # In its file.

    @classmethod
    def at(cls, lines: Sequence[str], index: int) -> "Line":
        reach = 3 * _NEIGHBOURS
        sides = lines[max(0, index - reach) : index][::-1], lines[index + 1 : index + reach]
        above, below = (list(filter(None, map(squeezed, side)))[:_NEIGHBOURS] for side in sides)
        text = squeezed(lines[index])
        return cls(text, above, below, sum(squeezed(other) == text for other in lines) == 1)

    def written_by(self, edit: Edit) -> int:
        """0 if the edit did not write it. Otherwise how many characters agree, with those of its neighbours."""
        after, before = squeezed("".join(edit.after)), squeezed("".join(edit.before))
        if self.text not in after:
            return self._longest_piece(edit)
        is_a_line = self.text in map(squeezed, edit.added) and self.text not in map(squeezed, edit.removed)
        if not is_a_line and (not self.text or after.count(self.text) <= before.count(self.text)):
            return 0
        span = max((self._span(after, first_above) for first_above in (True, False)), key=len)
        # A formatter may have split or joined lines, but a short text is also part of many other lines.
        is_found = is_a_line or len(span) >= TELLING_CHARS
        return len(span) if is_found and (span == self.text or span not in before) else 0

    def _span(self, text: str, first_above: bool) -> str:
        span = self.text
        for is_above in (first_above, not first_above):
            for neighbour in self.above if is_above else self.below:
                if (longer := neighbour + span if is_above else span + neighbour) not in text:
                    break
                span = longer
        return span

    def _longest_piece(self, edit: Edit) -> int:
        """An edit may replace part of a line. That part is then at one end of its text, unless a program wrote it."""
        pieces = edit.after if edit.is_scripted else [*edit.after[:1], *edit.after[-1:]] if edit.before else []
        new = [piece for piece in map(squeezed, pieces) if len(piece) >= _SHORTEST_PIECE and piece in self.text]
        return max((len(piece) for piece in new if piece not in squeezed("".join(edit.before))), default=0)


def distinct(lines: Iterable[str]) -> set[str]:
    """Those that are more than a bracket or a keyword, squeezed."""
    return {text for text in map(squeezed, lines) if len(text) >= _SHORTEST_PIECE}


def shared(edit: Edit, added: set[str], removed: set[str]) -> int:
    """How many characters of an edit are in a commit's `distinct` lines, if most of it is. Otherwise 0."""
    own, theirs = (distinct(edit.added), added) if distinct(edit.added) else (distinct(edit.removed), removed)
    size = sum(map(len, own & theirs))
    # A file that was written whole repeats its old lines, so it is enough that it holds all the new ones.
    is_rewrite = edit.is_whole and theirs <= own
    return size if is_rewrite or size >= _MOST_OF_EDIT * sum(map(len, own)) else 0
