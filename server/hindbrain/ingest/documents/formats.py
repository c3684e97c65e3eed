"""The table of formats that are whole documents, which unlike JSON Lines cannot be read on from the middle."""

from collections.abc import Callable
from typing import BinaryIO, NamedTuple

from hindbrain.ingest.documents.text import text_of

_HEAD_CHARACTERS = 64 * 1024


class Document(NamedTuple):
    module: str  # In this package. It has `read(file, path) -> Iterator[Event]`, and is imported when needed.
    recognises: Callable[[str, str], bool]  # Sees the start of the text, without leading space, and the path.


# The first row that recognises a file reads it.
DOCUMENTS: tuple[Document, ...] = (
)


def detect(file: BinaryIO, path: str) -> Document | None:
    head = text_of(file).read(_HEAD_CHARACTERS).lstrip()
    return next((row for row in DOCUMENTS if row.recognises(head, path)), None)
