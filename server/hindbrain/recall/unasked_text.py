"""Words what is recalled unasked, within a fixed size. Light."""

from collections.abc import Sequence

from hindbrain.palace.records import Drawer
from hindbrain.recall.brief import clipped
from hindbrain.recall.quoting import HISTORY_NOTICE, Quote, marked_block

MAX_CHARS = 1_200
_QUESTION_CHARS = 70
_LEAST_ROOM = 20


def quoted_block(heading: str, quotes: Sequence[Quote]) -> str:
    labels = [_label(quote) for quote in quotes]
    texts = [" ".join(quote.text[: 2 * MAX_CHARS].split()) for quote in quotes]
    room = MAX_CHARS - len(_block(heading, labels))
    while True:
        lines, left = list(labels), room
        # The short ones go first, so that what they leave of their share goes to the long ones.
        for done, index in enumerate(sorted(range(len(texts)), key=lambda index: len(texts[index]))):
            text = _excerpt(texts[index], quotes[index], max(_LEAST_ROOM, left // (len(texts) - done)))
            lines[index] += text
            left -= len(text)
        block = _block(heading, lines)
        if len(block) <= MAX_CHARS:
            return block
        if room <= 0:
            return quoted_block(heading, quotes[:-1])
        room = room * 4 // 5  # Escaping made it longer.


def origin(drawer: Drawer, is_own: bool) -> str:
    wing = "" if is_own else f", wing {clipped(drawer.wing, 30)}"
    return f"{drawer.said_at[:10]}{wing}, drawer {clipped(drawer.id, 40)}"


def _block(heading: str, lines: list[str]) -> str:
    return marked_block("\n".join([f"{heading} {HISTORY_NOTICE}", *lines]))


def _label(quote: Quote) -> str:
    drawer = quote.drawer
    speaker = drawer.kind if drawer.kind == "note" else clipped(drawer.speaker or drawer.kind, 24)
    answering = f', answering "{clipped(quote.question, _QUESTION_CHARS)}"' if quote.question else ""
    return f"- {speaker} ({origin(drawer, quote.is_own)}){answering}: "


def _excerpt(text: str, quote: Quote, size: int) -> str:
    if len(text) <= size or not quote.terms:
        return clipped(text, size)
    from hindbrain.recall.excerpt import best_window

    start, _ = best_window(text, quote.terms, size - 2)
    return clipped(f"…{text[start:]}" if start else text, size)
