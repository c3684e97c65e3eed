"""Stored text as HTML. It never becomes a link, an image or a tag of its own."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from markupsafe import Markup, escape

from hindbrain.base import limits
from hindbrain.base.text import clipped
from hindbrain.palace.index.excerpt import best_window, matching_spans
from hindbrain.palace.index.stop_words import content_terms
from hindbrain.viewer.markdown import Block, Span, blocks_of, code_spans_of, open_fence, rows_of, spans_of
from hindbrain.viewer.one_line import plain

_EXCERPT_CHARS = 320
_EXCERPT_LINES = 6
_LONGEST_SEARCHED = 3_000
_SHORTEST_FRAGMENT = 3


class Marker:
    """Highlights a query's terms, and what was typed where it is only part of a word."""

    def __init__(self, query: str = "") -> None:
        query = query.strip()[: limits.QUERY_CHARS]
        self.terms = content_terms(query)
        is_distinctive = len(query) >= _SHORTEST_FRAGMENT or (query and not self.terms)
        self._typed = re.compile(re.escape(query), re.IGNORECASE) if is_distinctive else None

    def spans(self, text: str) -> list[tuple[int, int]]:
        words = matching_spans(text, self.terms) if self.terms else []
        return sorted(words + [match.span() for match in self._typed.finditer(text)]) if self._typed else words

    def __call__(self, text: str) -> Markup:
        joined: list[list[int]] = []
        for start, stop in self.spans(text):
            if joined and start <= joined[-1][1]:
                joined[-1][1] = max(stop, joined[-1][1])
            else:
                joined.append([start, stop])
        pieces, done = [], 0
        for start, stop in joined:
            pieces.append(f"{escape(text[done:start])}<mark>{escape(text[start:stop])}</mark>")
            done = stop
        return Markup("".join(pieces) + str(escape(text[done:])))


class TextPart(NamedTuple):
    text: str
    start: int
    stop: int
    number: int
    parts: int
    fence: str  # The opening fence of a code block that an earlier part left open.


def part_of(text: str, at: int, size: int) -> TextPart:
    """The part that holds a character. Parts have at most `size` characters, and end with a line where they can."""
    cuts = [0]
    while len(text) - cuts[-1] > size:
        cuts.append(text.rfind("\n", cuts[-1] + size // 2, cuts[-1] + size) + 1 or cuts[-1] + size)
    number = sum(cut <= at for cut in cuts)
    start, stop = [*cuts, len(text)][number - 1 : number + 1]
    return TextPart(text[start:stop], start, stop, number, len(cuts), open_fence(text[:start]))


def excerpt(text: str, start: int, stop: int, marker: Marker, is_code: bool) -> tuple[Markup, int]:
    """A few lines from a span of a text, and the place of their first match."""
    start, stop = max(0, start - 60), min(stop + _EXCERPT_CHARS, start + _LONGEST_SEARCHED)
    start += best_window(text[start:stop], marker.terms, _EXCERPT_CHARS)[0] if marker.terms else 0
    shown = text[start : start + _EXCERPT_CHARS]
    matches = marker.spans(shown)
    at, has_more = start + (matches[0][0] if matches else 0), start + len(shown) < len(text)
    if start and text[start - 1 : start].strip() and (gap := re.search(r"\s", shown[: at - start if matches else 40])):
        start += gap.end()
    if not is_code:
        return marker("… " * bool(start) + _plain_from(text, start)), at
    lines = text[start : start + _EXCERPT_CHARS].split("\n")
    skipped = max(0, min(text.count("\n", start, at) - 1, len(lines) - _EXCERPT_LINES))
    shown = "\n".join(lines[skipped : skipped + _EXCERPT_LINES]).strip("\n")
    has_more = has_more or len(lines) > skipped + _EXCERPT_LINES
    return marker("… " * bool(start or skipped) + shown + " …" * has_more), at


def _plain_from(text: str, start: int) -> str:
    """Reads from where the block begins, since half of a table or of a bold phrase cannot be told from other signs."""
    earliest = max(0, start - _LONGEST_SEARCHED)
    begin = max(earliest, text.rfind("\n\n", earliest, start))
    read = text[begin : start + 5 * _EXCERPT_CHARS]
    flat = plain(open_fence(text[:begin]) + read, start - begin + 2 * _EXCERPT_CHARS)
    # Both hold the same letters, but for the language of a code block.
    passed = len(re.findall(r"\w", re.sub(r"```\w+\n", "", text[begin:start])))
    before = re.match(rf"(?:\W*+\w){{{passed}}}(?:[^\w\s]*\s)?" if passed else "", flat)
    return clipped(flat[before.end() if before else 0 :], _EXCERPT_CHARS)


def prose(part: TextPart, marker: Marker, is_typed: bool) -> Markup:
    """What people type is often pasted output, so it counts as Markdown only if it has headings, as a plan does."""
    text = part.fence + part.text
    blocks = blocks_of(text)
    is_markdown = not is_typed or sum(block.kind == "heading" for block in blocks) > 1
    return Markup("".join(_html(blocks if is_markdown else blocks_of(text, False), marker, is_markdown)))


def _html(blocks: Iterable[Block], marker: Marker, is_markdown: bool = True) -> Iterator[str]:
    def line(text: str) -> str:
        return "".join(_inline((spans_of if is_markdown else code_spans_of)(text), marker, is_markdown))

    for tag, group in groupby(blocks, lambda block: block.kind == "item" and ("ol" if block.label else "ul")):
        yield f"<{tag}>" if tag else ""
        for block in group:
            label = f'<span class="label">{marker(block.label)} </span>' if block.label else ""
            match block.kind:
                case "item":
                    yield f"<li>{label}<div>{''.join(_html(block.inner, marker))}</div></li>"
                case "code" | "diff" | "pasted":
                    shown = code(block.text, marker, block.kind == "diff")
                    yield f'<pre class="{block.kind}" tabindex="0">{label}<code>{shown}</code></pre>'
                case "table":
                    head, *body = rows_of(block.text)
                    yield '<table tabindex="0"><tr>' + "".join(f"<th>{line(cell)}</th>\n" for cell in head) + "</tr>"
                    yield from ("<tr>" + "".join(f"<td>{line(cell)}</td>\n" for cell in row) + "</tr>" for row in body)
                    yield "</table>"
                case "quote":
                    yield f"<blockquote>{''.join(_html(block.inner, marker))}</blockquote>"
                case "rule":
                    yield "<hr>"
                case _:
                    yield f'<p class="{block.kind}">{line(block.text)}</p>'
            yield "\n"
        yield f"</{tag}>" if tag else ""


def _inline(spans: Iterable[Span], marker: Marker, is_markdown: bool = True) -> Iterator[str]:
    for span in spans:
        text, inner = marker(span.text), "".join(_inline(span.inner, marker))
        match span.kind:
            case "code":
                ticks = "" if is_markdown else f'<span class="ticks">{span.ticks}</span>'  # They may be a shell's.
                yield f"<code>{ticks}{text}{ticks}</code>"
            case "bold":
                yield f"<strong>{inner}</strong>"
            case "link":
                yield f'{inner} <span class="address">({text})</span>'
            case _:
                yield text


def code(text: str, marker: Marker, is_diff: bool = False) -> Markup:
    if not is_diff:
        return marker(text.rstrip("\n"))
    tags = {"+": "ins", "-": "del"}
    lines = ((tags.get(line[:1]), marker(line)) for line in text.rstrip("\n").split("\n"))
    return Markup("\n".join(f"<{tag}>{line}</{tag}>" if tag else line for tag, line in lines))


def diff_rows(rows: Iterable[tuple[str, str]], marker: Marker) -> Markup:
    """Each row is a sign and a line. The style shows the sign, so that copied code does not hold it."""
    tags = {"+": "ins", "-": "del", "@": "i"}
    return Markup("".join(f"<{(tag := tags.get(sign, 'span'))}>{marker(line)}\n</{tag}>" for sign, line in rows))
