import os
import sqlite3
from _thread import allocate_lock, get_ident
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress

from hindbrain.base.charsets import whole_characters
from hindbrain.base.errors import DamagedIndexError, StorageError
from hindbrain.palace.sql.database import CARRIED, Row
from hindbrain.palace.sqlite import backups, connections, failures, files, migrations, tables

_SCRUB_PATIENCE_MS = 3_000
_MANY_TOKENS = 200
_DERIVED_STORAGE = (*migrations.DERIVED_TABLES, "keywords_data", "keywords_idx", "keywords_config")


class SqliteDatabase:
    """One file in WAL mode. Threads share a pool, and a transaction keeps its connection until it ends."""

    def __init__(self, path: str, patience: float, create: bool = True) -> None:
        self.location = path
        self.after_reopening: Callable[[], None] = lambda: None
        self._file = os.path.realpath(path) if create or os.path.exists(path) else ":memory:"
        self._patience = patience
        self._idle: list[sqlite3.Connection] = []
        self._in_transaction: dict[int, sqlite3.Connection] = {}
        self._closed = False
        self._reopening = allocate_lock()
        self._identity = self._open()

    def _open(self) -> files.Identity:
        if self._file != ":memory:":
            files.create_if_missing(self._file)
            files.note_lost_log(self._file)
        with ExitStack() as on_failure:
            try:
                connection = on_failure.enter_context(closing(connections.connect(self._file, self._patience)))
                connections.migrate(connection, self.location, self._patience)
            except sqlite3.Error as error:
                raise failures.explain(error, self.location) from error
            on_failure.pop_all()
        self._idle = [connection]
        return files.identity(self._file)

    def _follow_file(self) -> None:
        """Leave a file that was removed, emptied or replaced, for the one that now has its name."""
        if files.identity(self._file) == self._identity:
            return
        with self._reopening:
            if (found := files.identity(self._file)) == self._identity:
                return
            stale, self._idle = self._idle, []
            if not found.database:
                # First, since closing would write the log's pages into an emptied file.
                files.create_if_missing(self._file)
            for connection in stale:
                if found.database == self._identity.database:
                    # Only the log was removed, and this connection can still read it.
                    with suppress(sqlite3.Error):
                        connection.execute("PRAGMA wal_checkpoint(PASSIVE)")
                connection.close()
            if stale and found.database and found.log and found.log == self._identity.log:
                # The old file's log would be played into the new one.
                with files.folder_locked(self._file):
                    if files.identity(self._file) == found:
                        files.remove_log(self._file)
            self._identity = files.Identity(-1, -1)  # Should opening fail, no later file is taken for the old one.
            self._identity = self._open()
        self.after_reopening()

    @contextmanager
    def _connection(self, sql: str = "") -> Iterator[sqlite3.Connection]:
        held = self._in_transaction.get(get_ident())
        if not held and not self._closed:
            self._follow_file()
        connection, pool = None, self._idle
        try:
            connection = held or self._idle_or_new(pool)
            yield connection
        except sqlite3.Error as error:
            raise failures.explain(error, self.location, sql) from error
        finally:
            if connection and not held:
                pool.append(connection)
                if self._closed or pool is not self._idle:
                    _close_all(pool)

    def _idle_or_new(self, pool: list[sqlite3.Connection]) -> sqlite3.Connection:
        try:
            return pool.pop()
        except IndexError:
            connection = connections.connect(self._file, self._patience)
            if self._file == ":memory:":  # Each connection has a database of its own.
                connections.migrate(connection, self.location, self._patience)
            return connection

    @contextmanager
    def writing(self, durable: bool = True) -> Iterator[None]:
        if get_ident() in self._in_transaction:
            yield
            return
        with self._connection() as connection:
            opened = self._identity
            connection.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            # Ids are hashes, so every write touches pages all over their indexes. This allows 32 MB in place of 2.
            connection.execute("PRAGMA cache_size = -32000")
            connection.execute("BEGIN IMMEDIATE")
            self._in_transaction[get_ident()] = connection
            try:
                # A newer release may have migrated the file since it was opened.
                if connection.execute("PRAGMA user_version").fetchone()[0] != len(migrations.MIGRATIONS):
                    connections.format_of(connection, self.location)
                yield
                connection.commit()
                if files.identity(self._file) != opened:
                    raise StorageError(f"{self.location} was replaced or removed during this write. Repeat it.")
            finally:
                del self._in_transaction[get_ident()]
                connection.rollback()

    def rows(self, sql: str, parameters: Sequence[object] = ()) -> list[Row]:
        with self._connection(sql) as connection:
            try:
                return connection.execute(sql, parameters).fetchall()
            except UnicodeEncodeError:
                # Stored text has U+FFFD for lone surrogates, so that is also what to look for.
                return connection.execute(
                    sql, [whole_characters(v) if isinstance(v, str) else v for v in parameters]
                ).fetchall()

    def run_many(self, sql: str, rows: Sequence[Sequence[object]]) -> None:
        with self._connection(sql) as connection:
            connection.executemany(sql, rows)

    def joined_bytes(self, select: str, parameters: Sequence[object]) -> tuple[int, bytes]:
        ((count, joined),) = self.rows(
            f"SELECT count(*), CAST(group_concat(data, '') AS BLOB) FROM ({select})", parameters
        )
        return count, joined or b""

    def has_table(self, name: str) -> bool:
        return bool(self.rows("SELECT 1 FROM sqlite_master WHERE name = ?", [name]))

    def add_keywords(self, entries: Sequence[tuple[int, str]]) -> None:
        self.run_many("INSERT INTO keywords (rowid, tokens) VALUES (?, ?)", entries)

    def remove_keywords(self, entries: Sequence[tuple[int, str]]) -> None:
        self.run_many("INSERT INTO keywords (keywords, rowid, tokens) VALUES ('delete', ?, ?)", entries)

    def postings(self, tokens: Sequence[str], after: int) -> str:
        sql = "SELECT group_concat(rowid) FROM keywords WHERE keywords MATCH ? AND rowid > ?"
        if len(tokens) > _MANY_TOKENS:
            tokens = self._indexed(sorted(tokens)) or [""]
        return self.rows(sql, [" OR ".join(map(_quoted, tokens)), after])[0][0] or ""

    def _indexed(self, tokens: Sequence[str]) -> list[str]:
        """Those of these sorted tokens that the index has. Seeking the next that it has passes over many at once."""
        found, at, sql = [], 0, "SELECT term FROM temp.keywords_in_order WHERE term >= ? LIMIT 1"
        with self._connection(sql) as connection:
            connection.execute(connections.TOKENS_IN_ORDER)
            while at < len(tokens) and (rows := connection.execute(sql, [tokens[at]]).fetchall()):
                if rows[0][0] == tokens[at]:
                    found.append(tokens[at])
                at = bisect_left(tokens, rows[0][0], at + 1)
        return found

    def check_keywords(self) -> None:
        with self.writing(durable=False):
            self.rows("INSERT INTO keywords (keywords) VALUES ('integrity-check')")
            for table in migrations.DERIVED_TABLES:
                if table != "keywords" and self.rows(f"PRAGMA integrity_check({table})") != [("ok",)]:
                    raise DamagedIndexError(f"The {table} table is damaged. The text is safe: run `hindbrain reindex`.")
            if self.rows("SELECT 1 FROM passages LIMIT 1") and self.rows("SELECT count(*) FROM keywords_data") < [(3,)]:
                raise DamagedIndexError("The keyword index is empty. The text is safe: run `hindbrain reindex`.")

    def index_sketches(self, slots: range, width: int) -> None:
        """SQLite has no such index: the reader scans the sketches."""

    def nearest_sketches(self, slots: range, bits: bytes, count: int) -> list[int]:
        return []

    @contextmanager
    def embedding_turn(self) -> Iterator[bool]:
        yield True

    def recreate_derived(self) -> None:
        with self.writing(), self._connection() as connection:
            # A damaged FTS5 table cannot be dropped, as dropping opens it. Striking it from the schema
            # leaves its storage behind as plain tables, which can.
            if connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'keywords'").fetchall():
                _strike_from_schema(connection, ["keywords"])
            for table in _DERIVED_STORAGE:
                self.rows(f"DROP TABLE IF EXISTS {table}")
            connections.run_script(connection, migrations.DERIVED_SCHEMA)

    def discard_derived(self) -> None:
        with self.writing(), self._connection() as connection:
            _strike_from_schema(connection, [*_DERIVED_STORAGE, CARRIED])
        # Their pages now belong to nothing, so forgetting would never overwrite the words in them.
        self.rows("VACUUM")

    def scrub(self) -> bool:
        # FTS5 only marks removed terms until its segments are merged, and the log keeps old pages until it is cut.
        with self.writing():
            backups.remove_backup(self.location)
            self.rows("INSERT INTO keywords (keywords) VALUES ('optimize')")
        with self._connection() as connection:
            connection.execute(f"PRAGMA busy_timeout = {min(_SCRUB_PATIENCE_MS, int(self._patience * 1000))}")
            try:
                return not connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
            finally:
                connection.execute(f"PRAGMA busy_timeout = {int(self._patience * 1000)}")

    def check(self) -> None:
        with self._connection() as connection:
            tables.check(connection, self.location)

    def close(self) -> None:
        self._closed = True
        _close_all(self._idle)


def _close_all(pool: list[sqlite3.Connection]) -> None:
    while pool:
        pool.pop().close()


def _strike_from_schema(connection: sqlite3.Connection, names: Sequence[str]) -> None:
    version = connection.execute("PRAGMA schema_version").fetchone()[0]
    connection.execute("PRAGMA writable_schema = ON")
    connection.executemany("DELETE FROM sqlite_master WHERE tbl_name = ?", [(table,) for table in names])
    connection.execute(f"PRAGMA schema_version = {version + 1}")
    connection.execute("PRAGMA writable_schema = RESET")


def _quoted(token: str) -> str:
    """The one place where a term enters FTS5's query language, as a string that can hold no operator."""
    return '"' + token.replace('"', '""') + '"'
