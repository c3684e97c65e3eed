import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import TypeVar

import psycopg
from psycopg.pq import TransactionStatus

from hindbrain.base.errors import DamagedIndexError, StorageError, locked
from hindbrain.palace.postgres import dialect, failures, migrations, schema
from hindbrain.palace.postgres.address import Address, parse
from hindbrain.palace.postgres.connections import Connection, Connections, connect
from hindbrain.palace.sql.database import CARRIED, Database, Row, one
from hindbrain.palace.sqlite.database import SqliteDatabase

T = TypeVar("T")

_WIDEST_SEARCH = 1_000  # pgvector's limit for hnsw.ef_search.


def open_database(url: str, patience: float, create: bool) -> Database:
    address = parse(url)
    try:
        with closing(connect(address, patience)) as connection:
            found = schema.format_of(connection, address.shown)
            if not found and not create:
                # No file has this name, so it is an empty palace in memory.
                return SqliteDatabase(address.shown, patience, create=False)
            if found < len(migrations.MIGRATIONS):
                schema.migrate(connection, address.shown)
            return PostgresDatabase(address, patience, schema.pgvector_schema(connection, address.shown))
    except psycopg.Error as error:
        raise failures.explain(error, address.shown) from None


class PostgresDatabase:
    """One schema of a database. Threads share a pool, and a transaction keeps its connection until it ends."""

    def __init__(self, address: Address, patience: float, pgvector: str) -> None:
        self.location = address.shown
        self._patience = patience
        self._pgvector = pgvector
        self._connections = Connections(address, patience)
        self._in_transaction: dict[int, Connection] = {}
        # Writers queue here first. Waiting on the server, they would take every connection from the readers.
        self._one_writer = threading.Lock()

    def _run(self, step: Callable[[Connection], T], sql: str = "") -> T:
        """Outside a transaction a step is repeated if its connection is dead, so every write must be inside one."""
        held = self._in_transaction.get(threading.get_ident())
        try:
            if held:
                return step(held)
            with self._connections.opened_with(step) as (_, result):
                return result
        except psycopg.Error as error:
            if held and held.closed:
                raise failures.lost(self.location) from None
            raise failures.explain(error, self.location, sql) from None

    @contextmanager
    def writing(self, durable: bool = True) -> Iterator[None]:
        """Always durable: other machines remember the numbers they have read, so a crash must not take any back."""
        if threading.get_ident() in self._in_transaction:
            yield
            return
        if not self._one_writer.acquire(timeout=self._patience):
            raise locked(self.location)
        try:
            begin = f"{schema.BEGIN}; {schema.TAKE_WRITE_LOCK}; {schema.SELECT_FORMAT}"
            with self._connections.opened_with(lambda c: _last_rows(c, begin)) as (connection, found):
                # A newer release may have migrated the palace since it was opened.
                schema.known_format(found, self.location)
                self._in_transaction[threading.get_ident()] = connection
                yield
                self._commit(connection)
        except psycopg.Error as error:
            raise failures.explain(error, self.location) from None
        finally:
            self._in_transaction.pop(threading.get_ident(), None)
            self._one_writer.release()

    def _commit(self, connection: Connection) -> None:
        if connection.closed:
            raise failures.lost(self.location)
        # After an error that the caller swallowed, COMMIT would roll back without a word.
        if connection.info.transaction_status != TransactionStatus.INTRANS:
            raise StorageError(f"A write to {self.location} failed part-way, and was undone. Try again.")
        try:
            connection.execute("COMMIT")
        except psycopg.Error:
            if connection.closed:
                raise failures.lost_in_commit(self.location) from None
            raise

    def rows(self, sql: str, parameters: Sequence[object] = ()) -> list[Row]:
        def fetch(connection: Connection) -> list[Row]:
            cursor = connection.execute(dialect.statement(sql), dialect.values(sql, parameters), binary=True)
            return [] if cursor.rownumber is None else cursor.fetchall()

        if sql.startswith("SELECT"):
            return self._run(fetch, sql)
        with self.writing():
            return self._run(fetch, sql)

    def run_many(self, sql: str, rows: Sequence[Sequence[object]]) -> None:
        if len(rows) == 1:
            self.rows(sql, rows[0])
        elif rows:
            # psycopg sends these down a pipeline, without waiting for each.
            values = [dialect.values(sql, row) for row in rows]
            with self.writing():
                self._run(lambda connection: connection.cursor().executemany(dialect.statement(sql), values), sql)

    def joined_bytes(self, select: str, parameters: Sequence[object]) -> tuple[int, bytes]:
        ((count, joined),) = self.rows(f"SELECT count(*), string_agg(data, ''::bytea) FROM ({select}) q", parameters)
        return count, joined or b""

    def has_table(self, name: str) -> bool:
        return bool(self.rows("SELECT 1 FROM pg_class WHERE relname = ? AND pg_table_is_visible(oid)", [name]))

    def add_keywords(self, entries: Sequence[tuple[int, str]]) -> None:
        # The tokens go in as they are: PostgreSQL's own parser and stemmer never see them.
        self.rows(
            "INSERT INTO keywords SELECT passage, array_to_tsvector(array_remove(string_to_array(tokens, ' '), ''))"
            " FROM unnest(?::bigint[], ?::text[]) AS given (passage, tokens)",
            [[passage for passage, _ in entries], [tokens for _, tokens in entries]],
        )

    def remove_keywords(self, entries: Sequence[tuple[int, str]]) -> None:
        self.rows("DELETE FROM keywords WHERE passage = ANY(?::bigint[])", [[passage for passage, _ in entries]])

    def postings(self, tokens: Sequence[str], after: int) -> str:
        # The subquery hides the tokens from the planner. Given a misspelling's many variants, it would scan the table.
        sql = "SELECT string_agg(passage::text, ',') FROM keywords WHERE tokens @@ (SELECT ?::tsquery) AND passage > ?"
        return (any(tokens) and one(self, sql, [" | ".join(map(_quoted, tokens)), after])) or ""

    def check_keywords(self) -> None:
        for table in migrations.DERIVED_TABLES:
            self.rows(f"SELECT 1 FROM {table} LIMIT 1")
        sql = "SELECT 1 FROM passages p FULL JOIN keywords k ON k.passage = p.num WHERE p.num + k.passage IS NULL"
        if self.rows(f"{sql} LIMIT 1") or not one(self, "SELECT to_regclass('keywords_by_token') IS NOT NULL"):
            raise DamagedIndexError("The keyword index is damaged. The text is safe: run `hindbrain reindex`.")

    def index_sketches(self, slots: range, width: int) -> None:
        self.rows(
            f"CREATE INDEX sketches_from_{slots.start} ON sketches"
            f" USING hnsw (({_bits(width)}) {self._pgvector}.bit_hamming_ops) WHERE {_within(slots)}"
        )

    def nearest_sketches(self, slots: range, bits: bytes, count: int) -> list[int]:
        # With sorting off, the planner cannot prefer to decode and compare every row.
        sql = (
            f"SET LOCAL enable_sort = off; SET LOCAL hnsw.ef_search = {min(max(count, 1), _WIDEST_SEARCH)};"
            f" SELECT slot FROM sketches WHERE {_within(slots)}"
            f" ORDER BY {_bits(len(bits))} OPERATOR({self._pgvector}.<~>) X'{bits.hex()}' LIMIT {count:d}"
        )
        return [slot for (slot,) in self._run(lambda connection: _last_rows(connection, sql), sql)]

    @contextmanager
    def embedding_turn(self) -> Iterator[bool]:
        # The lock ends with its transaction or its connection, so a killed server leaves none behind.
        sql = f"{schema.BEGIN}; {schema.TRY_EMBEDDING_LOCK}"
        try:
            with self._connections.opened_with(lambda connection: _last_rows(connection, sql)) as (_, rows):
                yield rows[0][0]
        except psycopg.Error as error:
            raise failures.explain(error, self.location) from None

    def recreate_derived(self) -> None:
        script = f"DROP TABLE IF EXISTS {', '.join(migrations.DERIVED_TABLES)}; {migrations.DERIVED_SCHEMA}"
        with self.writing():
            self._run(lambda connection: connection.execute(script))

    discard_derived = recreate_derived  # Dropping reads none of a table's pages, so there is no further resort.

    def scrub(self) -> bool:
        """Frees the space of removed rows for reuse. PostgreSQL has no way to overwrite it at once."""
        # `sketches` holds no text, and mending its graph is slow, so it is left to autovacuum.
        derived = ["keywords", "vectors", "clues", "tags", *filter(self.has_table, [CARRIED])]
        tables = ", ".join([*migrations.KEPT_TABLES, *derived])
        self._run(lambda connection: connection.execute(f"VACUUM (SKIP_LOCKED, TRUNCATE false) {tables}"))
        return True

    def check(self) -> None:
        schema.known_format(self.rows(schema.SELECT_FORMAT), self.location)
        for table in migrations.KEPT_TABLES:
            self.rows(f"SELECT count(*) FROM {table}")

    def close(self) -> None:
        self._connections.close()


def _last_rows(connection: Connection, script: str) -> list[Row]:
    """Several statements in one round trip."""
    return connection.execute(script).set_result(-1).fetchall()


def _bits(width: int) -> str:
    """A sketch's `width` bytes of sign bits, which follow its passage number, as the type that pgvector indexes."""
    return f"('x' || encode(substr(data, 5), 'hex'))::bit({8 * width})"


def _within(slots: range) -> str:
    return f"slot >= {slots.start} AND slot < {slots.stop}"


def _quoted(token: str) -> str:
    """The one place where a term enters the tsquery language, as a string that can hold no operator."""
    return "'" + token.replace("\\", "\\\\").replace("'", "''") + "'"
