"""A text as one line of a list. What these functions return is not yet escaped."""

import json
from collections import deque
from collections.abc import Iterable, Iterator

from hindbrain.base.text import clipped
from hindbrain.viewer.markdown import Block, Span, blocks_of, rows_of, spans_of


def plain(text: str, size: int = 400) -> str:
    """At most `size` characters, without the signs that only format it."""
    read = text[: 4 * size + 1000]
    return clipped(" ".join(map(_plain_block, blocks_of(read))) + " …" * (read != text), size)


def gist(reply: str, size: int) -> str:
    """As `plain`, but a reply in JSON, as a review may be, is told by its texts."""
    try:
        texts = list(_texts_in(json.loads(reply))) if reply.startswith("{") else []
    except (ValueError, RecursionError):
        texts = []
    return plain(" · ".join(texts) or reply, size)


def _texts_in(data: object) -> Iterator[str]:
    """The outermost first, since a verdict stands above its details."""
    waiting = deque([data])
    while waiting:
        match waiting.popleft():
            case str(text) if text:
                yield text
            case dict(fields):
                waiting.extend(fields.values())
            case list(items):
                waiting.extend(items)


def _plain_block(block: Block) -> str:
    match block.kind:
        case "code" | "diff" | "pasted":
            return block.text if block.text.strip() else block.label
        case "item":
            return " ".join([block.label or "•", *map(_plain_block, block.inner)])
        case "quote":
            return f"“{' '.join(map(_plain_block, block.inner))}”"
        case "table":
            return "; ".join(" · ".join(_words(spans_of(cell)) for cell in row if cell) for row in rows_of(block.text))
        case "heading":
            return _words(spans_of(block.text)) + ":" * (block.text[-1].isalnum() or block.text[-1] in "`)")
    return _words(spans_of(block.text))


def _words(spans: Iterable[Span]) -> str:
    return "".join(_words(span.inner) + (f" ({span.text})" if span.kind == "link" else span.text) for span in spans)
