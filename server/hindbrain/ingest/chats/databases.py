"""Reads a host's SQLite database beside the host: read-only, in short statements, and only what has changed."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from types import ModuleType
from typing import Any

from hindbrain.ingest.chats import injected, registry, resume_points
from hindbrain.ingest.chats.fields import Malformed, Record, guarded, placed
from hindbrain.ingest.chats.reader import digest
from hindbrain.ingest.events import Checkpoint, Event, LeftOut, Problem, Unreadable
from hindbrain.palace.sqlite.connections import uri_of

_LOCK_WAIT_SECONDS = 1
_EVENTS_BETWEEN_CHECKPOINTS = 300
_MARK_LENGTH = 12


class Database:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        connection.text_factory = lambda data: data.decode(errors="replace")
        connection.row_factory = sqlite3.Row

    def rows(self, query: str, *values: object) -> list[Record]:
        """All at once, since a statement that stays open can hold up the host's writes."""
        return [dict(row) for row in self._connection.execute(query, values)]

    def reader(self) -> ModuleType:
        tables = {row["name"] for row in self.rows("SELECT name FROM sqlite_master WHERE type = 'table'")}
        for reader in map(registry.load, registry.DATABASE_READERS):
            if all(name in tables and self._has(name, columns) for name, columns in reader.TABLES.items()):
                return reader
        raise Unreadable("a database of no known chat format")

    def _has(self, table: str, columns: str) -> bool:
        return {row["name"] for row in self.rows("SELECT name FROM pragma_table_info(?)", table)} >= {*columns.split()}


@contextmanager
def opened(path: str) -> Iterator[Database]:
    try:
        with closing(sqlite3.connect(uri_of(path, "mode=ro"), timeout=_LOCK_WAIT_SECONDS, uri=True)) as connection:
            yield Database(connection)
    except sqlite3.Error as error:
        raise Unreadable(_reason(error)) from None


def read(path: str, size: int, resume: str | None) -> Iterator[Event]:
    """The bookmark holds a mark for each conversation that was read to its end, as it then was."""
    with opened(path) as database:
        reader, done = database.reader(), resume_points.load_marks(resume)
        versions = reader.versions(database)
        marks = {digest(f"{name} {version}")[:_MARK_LENGTH]: name for name, version in versions.items()}
        done &= marks.keys()
        unsaved, is_whole = 0, True
        for mark in [mark for mark in marks if mark not in done]:
            place, is_finished = f"conversation {marks[mark]}", True
            try:
                for event in placed(guarded(reader.read(database, marks[mark])), place):
                    is_finished &= event != LeftOut(injected.UNFINISHED)
                    unsaved += 1
                    yield event
            except sqlite3.OperationalError:
                raise  # Such as a lock, which every other conversation would wait for too.
            except sqlite3.DatabaseError as error:
                is_finished = is_whole = False
                yield Problem(place, _reason(error))
            if is_finished:
                done.add(mark)
            if unsaved >= _EVENTS_BETWEEN_CHECKPOINTS:
                unsaved = 0
                yield Checkpoint(resume_points.save_marks(done), (size - 1) * len(done) // len(marks))
        yield Checkpoint(resume_points.save_marks(done), size if is_whole else size - 1)


def json_value(value: str | bytes) -> Any:
    try:
        return json.loads(value)
    except ValueError:
        raise Malformed("a row is not JSON") from None


def _reason(error: sqlite3.Error) -> str:
    return f"a database that cannot be read: {error}"
