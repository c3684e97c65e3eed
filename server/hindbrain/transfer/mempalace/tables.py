"""The rows of MemPalace's SQLite files, read without creating or changing a file beside them."""

import json
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from hindbrain.ingest.events import Unreadable
from hindbrain.ingest.tally import signature_of
from hindbrain.transfer.mempalace.places import EXACT

_COLLECTION = "mempalace_drawers"
_LOGS = ("-wal", "-journal")
# The plus signs make SQLite walk a table in order, where it would otherwise sort the whole of it.
_SEGMENTS = "(SELECT s.id FROM segments s JOIN collections c ON c.id = s.collection WHERE c.name = ?)"
_CHROMA_ALL = f"SELECT id, embedding_id FROM embeddings WHERE +segment_id IN {_SEGMENTS} ORDER BY id"
_CHROMA_CHUNKS = (
    f"SELECT id, embedding_id FROM embeddings WHERE segment_id IN {_SEGMENTS}"
    " AND embedding_id GLOB '*_chunk_*' ORDER BY embedding_id"
)
_CHROMA_METADATA = "SELECT key, coalesce(string_value, int_value, float_value) FROM embedding_metadata WHERE id = ?"
_EXACT = "SELECT id, document, metadata_json FROM documents WHERE {} IN (SELECT id FROM collections WHERE name = ?)"
_EXACT_ALL = _EXACT.format("+collection_id") + " ORDER BY rowid"
_EXACT_CHUNKS = _EXACT.format("collection_id") + " AND id GLOB '*_chunk_*' ORDER BY id"
_TRIPLES = (
    "SELECT t.*, s.name AS subject_name, o.name AS object_name FROM triples t"
    " LEFT JOIN entities s ON s.id = t.subject LEFT JOIN entities o ON o.id = t.object ORDER BY t.rowid"
)


class Row(NamedTuple):
    id: str
    text: str
    metadata: dict[str, Any] | None  # None if it is damaged.


@contextmanager
def opened(path: str) -> Iterator[sqlite3.Connection]:
    """Even a read-only connection makes files beside a database, so one with a log to replay is read from a copy."""
    name = os.path.basename(path)
    try:
        with ExitStack() as stack:
            before = signature_of(os.stat(path))
            address = Path(path).as_uri() + "?immutable=1"
            if logs := [log for log in _LOGS if os.path.isfile(path + log) and os.path.getsize(path + log)]:
                copy = Path(stack.enter_context(tempfile.TemporaryDirectory()), name)
                for suffix in ("", *logs):
                    shutil.copyfile(path + suffix, f"{copy}{suffix}")
                address = copy.as_uri()
            connection = stack.enter_context(closing(sqlite3.connect(address, uri=True)))
            connection.text_factory = lambda raw: raw.decode(errors="replace")
            yield connection
            if signature_of(os.stat(path)) != before:
                raise Unreadable(f"{name} changed while it was read; stop MemPalace and import again")
    except sqlite3.Error as error:
        raise Unreadable(f"{name} is damaged, or is not MemPalace's ({error})") from None
    except OSError as error:
        raise Unreadable(f"{name} cannot be read ({error.strerror})") from None


def drawer_rows(connection: sqlite3.Connection, path: str, only_chunks: bool) -> Iterator[Row]:
    """All rows in the order of their filing, or those named like chunks in the order of their ids."""
    if not connection.execute("SELECT 1 FROM collections WHERE name = ?", [_COLLECTION]).fetchall():
        raise Unreadable(f"{os.path.basename(path)} has no collection named {_COLLECTION}")
    if os.path.basename(path) == EXACT:
        for key, text, encoded in connection.execute(_EXACT_CHUNKS if only_chunks else _EXACT_ALL, [_COLLECTION]):
            yield Row(str(key), _as_text(text), _decoded(encoded))
        return
    for number, key in connection.execute(_CHROMA_CHUNKS if only_chunks else _CHROMA_ALL, [_COLLECTION]):
        metadata = dict(connection.execute(_CHROMA_METADATA, [number]))
        yield Row(str(key), _as_text(metadata.pop("chroma:document", None)), metadata)


def count_rows(connection: sqlite3.Connection, path: str) -> int:
    rows = _EXACT_ALL if os.path.basename(path) == EXACT else _CHROMA_ALL
    try:
        return int(connection.execute(f"SELECT count(*) FROM ({rows})", [_COLLECTION]).fetchone()[0])
    except sqlite3.DatabaseError:
        return 0  # The rows that lie before the damage can still be read.


def triples(connection: sqlite3.Connection) -> Iterator[dict[str, str]]:
    """By column name, because older graphs have fewer columns."""
    if connection.execute("SELECT 1 FROM sqlite_master").fetchall():
        cursor = connection.execute(_TRIPLES)
        columns = [column[0] for column in cursor.description]
        yield from (dict(zip(columns, map(_as_text, row), strict=True)) for row in cursor)


def _as_text(value: object) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else "" if value is None else str(value)


def _decoded(encoded: str | None) -> dict[str, Any] | None:
    try:
        metadata = json.loads(encoded or "{}")
    except (ValueError, TypeError):
        return None
    return metadata if isinstance(metadata, dict) else None
