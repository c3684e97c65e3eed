"""Any stream as text, however it was saved."""

import io
from typing import IO, TextIO

from hindbrain.ingest.transcripts.records import encoding_of


class _Borrowed(io.TextIOWrapper):
    def close(self) -> None:
        """The stream stays open for whoever opened it."""


def text_of(file: IO[bytes]) -> TextIO:
    """From the top, without a byte-order mark, and with every line end as a newline."""
    file.seek(0)
    encoding, mark = encoding_of(file.read(4))
    file.seek(mark)
    # An escaped byte is replaced and reported later, and only if it is in text that is kept.
    return _Borrowed(file, encoding, "surrogateescape" if encoding == "utf-8" else "replace")
