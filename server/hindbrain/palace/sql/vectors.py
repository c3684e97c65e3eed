import struct
from collections.abc import Sequence
from contextlib import AbstractContextManager

from hindbrain.palace.records import Passage
from hindbrain.palace.slots import INDEX_BUILT_TO, first_without_vector
from hindbrain.palace.sql.database import CARRIED, Database, Row, one, rows_for
from hindbrain.palace.sql.drawer_rows import COLUMNS, JOINS, drawer_of
from hindbrain.palace.sql.ledger import LedgerTables

SELECT_PASSAGES = f"SELECT {COLUMNS}, p.num, p.start, p.stop FROM passages p JOIN drawers d ON d.num = p.drawer {JOINS}"

# A vector's key is its model's number times this, plus its passage. One integer key gives the most
# compact table, and keeps each model's vectors together and in order.
_SLOTS = 1 << 32
_CHECKED_VECTORS = 1_000
_PENDING = "p.wants_vector = 1 AND p.num > ? AND NOT EXISTS (SELECT 1 FROM sketches s WHERE s.slot = ? + p.num)"


def passage_of(row: Row) -> Passage:
    return Passage(row[-3], drawer_of(row), row[-2], row[-1])


def _agree(slot: int, vector: object, sketch: object) -> bool:
    if not isinstance(vector, bytes) or not isinstance(sketch, bytes):
        return False
    bits = "".join(f"{byte:08b}" for byte in sketch[4:])
    if sketch[:4] != struct.pack("<I", slot % _SLOTS) or not 0 <= len(bits) - len(vector) < 64:
        return False
    # A value that was rounded to zero may have had either sign.
    return all(value == 0 or (value < 128) == (bit == "1") for value, bit in zip(vector, bits, strict=False))


class Vectors:
    def __init__(self, database: Database, ledger: LedgerTables) -> None:
        self._database = database
        self._ledger = ledger

    def pending(self, model: str, limit: int) -> list[Passage]:
        """The first passages that have no vector of this model yet."""
        sql = f"{SELECT_PASSAGES} WHERE {_PENDING} ORDER BY p.num LIMIT ?"
        return [passage_of(row) for row in self._database.rows(sql, [*self._pending_range(model), limit])]

    def newest_pending(self, model: str, limit: int) -> list[int]:
        """The numbers of those that were said last. Unlike `pending`, it goes through the whole backlog."""
        sql = (
            f"SELECT p.num FROM passages p CROSS JOIN drawers d WHERE d.num = p.drawer AND {_PENDING}"
            " ORDER BY d.said_at DESC, p.num LIMIT ?"
        )
        return [number for (number,) in self._database.rows(sql, [*self._pending_range(model), limit])]

    def still_pending(self, model: str, passages: Sequence[int]) -> list[int]:
        sql = f"SELECT p.num FROM passages p WHERE {_PENDING} AND p.num IN ({{}}) ORDER BY p.num"
        return [number for (number,) in rows_for(self._database, sql, passages, self._pending_range(model))]

    def count_pending(self, model: str) -> int:
        return int(one(self._database, f"SELECT count(*) FROM passages p WHERE {_PENDING}", self._pending_range(model)))

    def whole_to(self, model: str) -> int:
        """No passage up to this one is pending. Later ones get their vectors in any order."""
        first = self._first_slot(model)
        last = one(self._database, "SELECT max(slot) FROM vectors WHERE slot > ? AND slot < ?", [first, first + _SLOTS])
        # Read second, so that a batch which opens a gap between the two reads is noticed.
        gap = self._ledger.value(first_without_vector(model))
        return min(int(last) - first, (gap or _SLOTS) - 1) if last else 0

    def put(self, model: str, vectors: Sequence[tuple[int, bytes, bytes]]) -> None:
        """Rows of passage, int8 vector and sign bits."""
        with self._database.writing(durable=False):
            if vectors and not self._first_slot(model):
                self._database.rows(
                    "INSERT INTO vector_models (num, name) SELECT coalesce(max(num), 0) + 1, ? FROM vector_models",
                    [model],
                )
                self._database.index_sketches(self._slots(model), len(vectors[0][2]))
            was_whole_to, first = self._pending_range(model)
            # A passage that was forgotten while its vector was being computed must not leave one behind.
            sql = "SELECT num FROM passages WHERE num IN ({})"
            alive = {number for (number,) in rows_for(self._database, sql, [row[0] for row in vectors])}
            kept = [row for row in vectors if row[0] in alive]
            self._database.run_many(
                "INSERT INTO vectors (slot, data) VALUES (?, ?) ON CONFLICT DO NOTHING",
                [(first + passage, vector) for passage, vector, _ in kept],
            )
            self._database.run_many(
                "INSERT INTO sketches (slot, data) VALUES (?, ?) ON CONFLICT DO NOTHING",
                [(first + passage, struct.pack("<I", passage) + bits) for passage, _, bits in kept],
            )
            sql = f"SELECT p.num FROM passages p WHERE {_PENDING} ORDER BY p.num LIMIT 1"
            gap = one(self._database, sql, [was_whole_to, first])
            self._ledger.set_value(first_without_vector(model), gap)
            if not gap and self._is_carrying() and self._ledger.value(INDEX_BUILT_TO) < 0:
                self.drop_carried()

    def carry(self) -> None:
        """Set the vectors aside by drawer and span, before a reset takes their passages' numbers away."""
        select = (
            "SELECT p.drawer, p.start, p.stop, m.name AS model, v.data, s.data AS sketch FROM vectors v"
            f" JOIN sketches s ON s.slot = v.slot JOIN passages p ON p.num = v.slot - v.slot / {_SLOTS} * {_SLOTS}"
            f" JOIN vector_models m ON m.num = v.slot / {_SLOTS}"
        )
        if self._is_carrying():
            self._database.rows(f"INSERT INTO {CARRIED} {select}")
        elif self._database.has_table("vectors") and self._database.rows("SELECT 1 FROM vectors LIMIT 1"):
            self._database.rows(f"CREATE TABLE {CARRIED} AS {select}")
            self._database.rows(f"CREATE INDEX {CARRIED}_by_drawer ON {CARRIED} (drawer, start)")

    def carried(self, model: str, passages: Sequence[int]) -> list[tuple[int, bytes, bytes]]:
        """Rows for `put`, for those passages that had a vector before the last upgrade."""
        if not self._is_carrying():
            return []
        sql = (
            f"SELECT p.num, c.data, c.sketch FROM passages p JOIN {CARRIED} c"
            " ON c.drawer = p.drawer AND c.start = p.start AND c.stop = p.stop WHERE c.model = ? AND p.num IN ({})"
        )
        with self._database.writing(durable=False):  # Or another process could drop the table in between.
            rows = rows_for(self._database, sql, passages, [model]) if self._is_carrying() else []
        return [(passage, vector, sketch[4:]) for passage, vector, sketch in rows]

    def drop_carried(self) -> None:
        self._database.rows(f"DROP TABLE IF EXISTS {CARRIED}")

    def get(self, model: str, passages: Sequence[int]) -> list[tuple[int, bytes]]:
        first = self._first_slot(model)
        sql = "SELECT slot - ?, data FROM vectors WHERE slot IN ({})"
        return rows_for(self._database, sql, [first + passage for passage in passages], [first])

    def sketches(self, model: str, after: int) -> tuple[int, bytes]:
        """How many, and for each passage its number (uint32) and sign bits, end to end."""
        first = self._first_slot(model)
        sql = "SELECT data FROM sketches WHERE slot > ? AND slot < ?"
        return self._database.joined_bytes(sql, [first + after, first + _SLOTS])

    def nearest(self, model: str, bits: bytes, count: int) -> list[int]:
        """Up to `count` passages whose sign bits are about the closest. Empty if the store has no index for that."""
        slots = self._slots(model)
        return [slot - slots.start for slot in self._database.nearest_sketches(slots, bits, count)]

    def turn(self) -> AbstractContextManager[bool]:
        """False while another machine holds the turn to embed. Ignoring it wastes work, and harms nothing."""
        return self._database.embedding_turn()

    def remove(self, passages: Sequence[int], drawers: Sequence[int]) -> None:
        if self._is_carrying():
            rows_for(self._database, f"DELETE FROM {CARRIED} WHERE drawer IN ({{}})", drawers)
        models = self._database.rows("SELECT num FROM vector_models")
        slots = [number * _SLOTS + passage for (number,) in models for passage in passages]
        for table in ("vectors", "sketches"):
            rows_for(self._database, f"DELETE FROM {table} WHERE slot IN ({{}})", slots)

    def are_sound(self) -> bool:
        """Every vector has its model and its sketch, none is missing from a run, and a sample agree in their signs."""
        with self._database.writing(durable=False):
            wanted = one(self._database, "SELECT count(*) FROM passages WHERE wants_vector = 1")
            models = self._database.rows("SELECT name FROM vector_models")
            total = sum(wanted - self.count_pending(model) for (model,) in models)
            if any(one(self._database, f"SELECT count(*) FROM {table}") != total for table in ("vectors", "sketches")):
                return False
        sql = "SELECT s.slot, v.data, s.data FROM sketches s JOIN vectors v ON v.slot = s.slot WHERE s.slot % ? = 0"
        return all(_agree(*row) for row in self._database.rows(sql, [total // _CHECKED_VECTORS + 1]))

    def _is_carrying(self) -> bool:
        return self._database.has_table(CARRIED)

    def _slots(self, model: str) -> range:
        first = self._first_slot(model)
        return range(first, first + _SLOTS)

    def _first_slot(self, model: str) -> int:
        """0 for a model that has no vectors, whose range is then empty."""
        return int(one(self._database, "SELECT num FROM vector_models WHERE name = ?", [model]) or 0) * _SLOTS

    def _pending_range(self, model: str) -> list[int]:
        """The parameters of `_PENDING`."""
        return [self.whole_to(model), self._first_slot(model)]
