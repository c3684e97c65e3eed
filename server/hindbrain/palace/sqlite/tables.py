"""The tables that hold a palace's records, as the migrations define them, and what a sound row of each looks like."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import groupby
from typing import NamedTuple

from hindbrain.base.errors import damaged
from hindbrain.palace.sql.database import Row, marks
from hindbrain.palace.sqlite import connections, failures, migrations

_KINDS = {"INTEGER": int, "TEXT": str, "REAL": float, "BLOB": bytes}


class Column(NamedTuple):
    name: str
    kind: type
    is_optional: bool  # A row from before the column was added ends without it.
    is_key: bool


class Table(NamedTuple):
    name: str
    columns: tuple[Column, ...]

    @property
    def key(self) -> str:
        """The column by which a person would know a row."""
        return next((c.name for c in self.columns if c.name in ("id", "key")), self.columns[0].name)

    def read(self, connection: sqlite3.Connection, path: str) -> Iterator[Row]:
        """Raises DamagedPalaceError at the first sign of damage."""
        names = ", ".join(column.name for column in self.columns)
        try:
            _check_pages(connection, self.name, path)
            for row in connection.execute(f"SELECT {names} FROM {self.name} NOT INDEXED"):
                if not self._is_sound(row):
                    raise damaged(path, f"a row of {self.name} is garbled")
                yield row
        except sqlite3.Error as error:
            raise failures.explain(error, path) from error

    def fitted(self, loose: Row) -> Row | None:
        """A row of unknown origin, led by its rowid, as a row of this table; None if it does not have the shape."""
        rowid, *row = loose
        while row and row[-1] is None:
            row.pop()
        if row and row[0] is None and self.columns[0].is_key:
            row[0] = rowid
        is_whole = len(row) <= len(self.columns) and all(column.is_optional for column in self.columns[len(row) :])
        return tuple(row) if is_whole and self._is_sound(tuple(row)) else None

    def insert(self, connection: sqlite3.Connection, rows: Iterable[Row]) -> None:
        for width, alike in groupby(rows, len):
            names = [column.name for column in self.columns[:width]]
            sql = f"INSERT OR IGNORE INTO {self.name} ({', '.join(names)}) VALUES ({marks(names)})"
            connection.executemany(sql, alike)

    def _is_sound(self, row: Row) -> bool:
        # No stored text has a NUL. SQLite does not notice when the last page of a long text is zeroed.
        for value, (_, kind, is_optional, _) in zip(row, self.columns, strict=False):
            if type(value) is not kind:
                if value is not None or not is_optional:
                    return False
            elif type(value) is str and "\0" in value:
                return False
        return True


def create_tables(connection: sqlite3.Connection, version: int) -> None:
    for script in migrations.MIGRATIONS[:version]:
        connections.run_script(connection, script)
    for table in migrations.DERIVED_TABLES:
        connection.execute(f"DROP TABLE IF EXISTS {table}")
    connection.execute(f"PRAGMA application_id = {migrations.APPLICATION_ID}")
    connection.execute(f"PRAGMA user_version = {version}")


def tables_of(connection: sqlite3.Connection) -> list[Table]:
    """Those of a database that has only what `create_tables` made."""
    described = 'SELECT name, type, NOT ("notnull" OR pk) OR dflt_value IS NOT NULL, pk FROM pragma_table_info(?)'
    tables = []
    for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
        rows = connection.execute(described, [name])
        columns = tuple(Column(column, _KINDS[kind], bool(optional), bool(key)) for column, kind, optional, key in rows)
        tables.append(Table(name, columns))
    return tables


def check(connection: sqlite3.Connection, path: str) -> None:
    """Reads every record."""
    with closing(sqlite3.connect(":memory:")) as model:
        create_tables(model, len(migrations.MIGRATIONS))
        tables = tables_of(model)
    for table in tables:
        for _ in table.read(connection, path):
            pass


def _check_pages(connection: sqlite3.Connection, table: str, path: str) -> None:
    ((verdict,), *_) = connection.execute(f"PRAGMA quick_check({table})").fetchall()
    if verdict != "ok":
        raise damaged(path, f"some pages of {table} cannot be read")
