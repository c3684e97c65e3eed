import os
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from hindbrain.base.errors import DamagedIndexError, ReadOnlyError, StorageError
from hindbrain.palace.index import analyser
from hindbrain.palace.records import Drawer, Filter, Passage
from hindbrain.palace.slots import ANALYSER_VERSION, INDEX_BUILT_TO, INDEX_GENERATION, LAST_PASSAGE
from hindbrain.palace.sql.database import Database, marks, one, rows_for
from hindbrain.palace.sql.drawer_rows import COLUMNS, JOINS, condition, drawer_of
from hindbrain.palace.sql.fix_tags import derive_fixes, stretches_of
from hindbrain.palace.sql.ledger import LedgerTables
from hindbrain.palace.sql.vectors import SELECT_PASSAGES, Vectors, passage_of

if TYPE_CHECKING:
    from hindbrain.palace.index.passages import IndexEntry

_BUILD_BATCH = 500
_CHECKED_DRAWERS = 200
_UNINDEXED = "NOT EXISTS (SELECT 1 FROM passages p WHERE p.drawer = d.num)"


class Placed(NamedTuple):
    drawer: int
    wing: int
    thread: int
    entries: list["IndexEntry"]


def _entries_of(drawer: Drawer) -> list["IndexEntry"]:
    from hindbrain.palace.index.passages import index_entries  # Reading a palace needs none of what analyses text.

    return index_entries(drawer)


class Index:
    """Derived from the drawers; `reset` and `build_some` make it anew."""

    def __init__(self, database: Database, ledger: LedgerTables, vectors: Vectors) -> None:
        self._database = database
        self._ledger = ledger
        self._vectors = vectors

    def follow_analyser(self) -> None:
        """Start the index anew if an older analyser made it. On a read-only disk, the old one has to serve."""
        if self._ledger.value(ANALYSER_VERSION) == analyser.VERSION:
            return
        # Vectors that are too damaged to carry over are left to the plain reset below.
        with suppress(ReadOnlyError, DamagedIndexError), self._database.writing():
            if 0 < self._ledger.value(ANALYSER_VERSION) < analyser.VERSION:
                self._start_anew(carry_vectors=True)
        with suppress(ReadOnlyError), self._database.writing():
            if self._ledger.value(ANALYSER_VERSION) < analyser.VERSION:
                self.reset()
            self._refuse_newer_analyser()

    def add(self, drawers: Sequence[Placed]) -> None:
        """The caller holds the write lock, so passages are committed in the order of their numbers."""
        self._refuse_newer_analyser()
        number = self._ledger.value(LAST_PASSAGE)
        rows, keywords, tags = [], [], []
        for drawer, wing, thread, entries in drawers:
            for entry in entries:
                number += 1
                card = entry.card(number, drawer, wing, thread)
                rows.append((number, drawer, entry.start, entry.stop, int(entry.wants_vector), card))
                keywords.append((number, entry.tokens))
                tags += [(drawer, *tag) for tag in entry.tags]
        self._database.run_many(
            "INSERT INTO passages (num, drawer, start, stop, wants_vector, card) VALUES (?, ?, ?, ?, ?, ?)", rows
        )
        self._database.add_keywords(keywords)
        self._database.run_many("INSERT INTO tags (drawer, kind, key, value) VALUES (?, ?, ?, ?)", tags)
        derive_fixes(self._database, stretches_of(self._database, [placed.drawer for placed in drawers]))
        self._ledger.set_value(LAST_PASSAGE, number)

    def remove(self, drawers: dict[int, Drawer]) -> None:
        self._refuse_newer_analyser()
        sql = "SELECT num, drawer, start FROM passages WHERE drawer IN ({}) ORDER BY num"
        rows = rows_for(self._database, sql, list(drawers))
        tokens = {(number, e.start): e.tokens for number, drawer in drawers.items() for e in _entries_of(drawer)}
        self._database.remove_keywords([(number, tokens.get((drawer, start), "")) for number, drawer, start in rows])
        numbers = [row[0] for row in rows]
        self._vectors.remove(numbers, list(drawers))
        rows_for(self._database, "DELETE FROM passages WHERE num IN ({})", numbers)
        rows_for(self._database, "DELETE FROM tags WHERE drawer IN ({})", list(drawers))
        last = one(self._database, "SELECT coalesce(max(serial), 0) FROM dropped_passages")
        self._database.run_many(
            "INSERT INTO dropped_passages (serial, passage) VALUES (?, ?)", list(enumerate(numbers, last + 1))
        )

    def move(self, wings: Sequence[int], to: int) -> None:
        """Rewrite the cards of drawers that are about to change their wing. Passages keep their numbers and vectors."""
        from hindbrain.palace.index.passages import card_in_wing

        sql = "SELECT p.card, p.num FROM drawers d JOIN passages p ON p.drawer = d.num WHERE d.wing IN ({})"
        cards = [(card_in_wing(card, to), number) for card, number in rows_for(self._database, sql, wings)]
        self._database.run_many("UPDATE passages SET card = ? WHERE num = ?", cards)
        self._ledger.set_value(INDEX_GENERATION, os.urandom(8).hex())

    def generation(self) -> str:
        """Changes whenever the index is reset or wings are merged, which voids all that a reader remembers of it."""
        self._refuse_newer_analyser()
        return self._ledger.value(INDEX_GENERATION)

    def cards(self, after: int) -> bytes:
        return self._database.joined_bytes("SELECT card AS data FROM passages WHERE num > ?", [after])[1]

    def dropped(self, after: int) -> list[tuple[int, int]]:
        """Rows of a serial number and the passage that was removed."""
        sql = "SELECT serial, passage FROM dropped_passages WHERE serial > ? ORDER BY serial"
        return [(serial, passage) for serial, passage in self._database.rows(sql, [after])]

    def postings(self, token: str, after: int) -> str:
        """The passages that hold a token, as comma-separated numbers: the fastest form that databases hand over."""
        return self._database.postings([token], after)

    def holding(self, *terms: str) -> str:
        """Like `postings`, for the passages that hold any of the terms, however often."""
        return self._database.postings([term + mark for term in terms for mark in analyser.COUNT_MARKS] or [""], 0)

    def passages(self, numbers: Sequence[int]) -> dict[int, Passage]:
        rows = rows_for(self._database, SELECT_PASSAGES + " WHERE p.num IN ({})", numbers)
        return {passage.number: passage for passage in map(passage_of, rows)}

    def places(self, numbers: Sequence[int], kinds: Sequence[str]) -> dict[int, tuple[str, str]]:
        """The wing and conversation of each of these passages whose drawer is of one of `kinds`. It reads no text."""
        sql = (
            f"SELECT p.num, w.name, t.conversation FROM passages p JOIN drawers d ON d.num = p.drawer {JOINS}"
            f" WHERE d.kind IN ({marks(kinds)}) AND p.num IN ({{}})"
        )
        return {number: (wing, talk) for number, wing, talk in rows_for(self._database, sql, numbers, kinds)}

    def last_passage(self) -> int:
        """The highest number given out, which is about how many passages there are."""
        return self._ledger.value(LAST_PASSAGE)

    def passages_in(self, where: Filter) -> list[int]:
        clause, parameters = condition(where)
        sql = f"SELECT p.num FROM drawers d JOIN passages p ON p.drawer = d.num WHERE {clause}"
        return [number for (number,) in self._database.rows(sql, parameters)]

    def reset(self) -> None:
        try:
            self._start_anew()
        except DamagedIndexError:
            self._database.discard_derived()
            self._start_anew()

    def _start_anew(self, carry_vectors: bool = False) -> None:
        with self._database.writing():
            self._refuse_newer_analyser()
            if carry_vectors:
                self._vectors.carry()
            else:
                self._vectors.drop_carried()
            self._database.recreate_derived()
            self._ledger.set_value(ANALYSER_VERSION, analyser.VERSION)
            self._ledger.set_value(INDEX_GENERATION, os.urandom(8).hex())
            self._ledger.set_value(LAST_PASSAGE, 0)
            self._ledger.set_value(INDEX_BUILT_TO, 0 if self._database.rows("SELECT 1 FROM drawers LIMIT 1") else None)

    def build_some(self) -> int:
        """Index one batch of what a reset left to do, and return its size; 0 when nothing is left."""
        if self._ledger.value(INDEX_BUILT_TO) < 0:
            return 0
        with self._database.writing(durable=False):
            rows = self._database.rows(
                f"SELECT {COLUMNS}, d.num, d.wing, d.thread FROM drawers d {JOINS}"
                f" WHERE d.num > ? AND {_UNINDEXED} ORDER BY d.num LIMIT {_BUILD_BATCH}",
                [self._ledger.value(INDEX_BUILT_TO)],
            )
            self.add([Placed(row[-3], row[-2], row[-1], _entries_of(drawer_of(row))) for row in rows])
            self._ledger.set_value(INDEX_BUILT_TO, rows[-1][-3] if rows else None)
        return len(rows)

    def check(self) -> None:
        """Raise DamagedIndexError unless the index matches the drawers."""
        self._database.check_keywords()
        missing = one(self._database, f"SELECT count(*) FROM drawers d WHERE {_UNINDEXED}")
        if missing:
            raise DamagedIndexError(f"{missing:,} drawers are not in the search index. Run `hindbrain reindex`.")
        if not self._sample_matches_text():
            raise DamagedIndexError("The search index does not match the text, which is safe. Run `hindbrain reindex`.")
        if not self._vectors.are_sound():
            raise DamagedIndexError("The vectors are damaged. The text is safe: run `hindbrain reindex`.")

    def _sample_matches_text(self) -> bool:
        """Analyses drawers from all over the palace again. Doing so for every one would cost as much as a reindex."""
        step = one(self._database, "SELECT count(*) FROM drawers") // _CHECKED_DRAWERS + 1
        select = f"SELECT {COLUMNS}, d.num, d.wing, d.thread FROM drawers d {JOINS} WHERE d.num = ?"
        for (drawer,) in self._database.rows("SELECT num FROM drawers WHERE num % ? = 0", [step]):
            with self._database.writing(durable=False):
                for row in self._database.rows(select, [drawer]):
                    if not self._is_indexed(Placed(row[-3], row[-2], row[-1], _entries_of(drawer_of(row)))):
                        return False
        return True

    def _is_indexed(self, placed: Placed) -> bool:
        sql = "SELECT num, start, stop, card FROM passages WHERE drawer = ? ORDER BY num"
        rows = self._database.rows(sql, [placed.drawer])
        first = rows[0][0] if rows else 0
        if rows != [(n, e.start, e.stop, e.card(n, *placed[:3])) for n, e in enumerate(placed.entries, first)]:
            return False
        token = max(placed.entries[0].tokens.split(), key=len, default="")
        return not token or str(first) in self.postings(token, first - 1).split(",")

    def _refuse_newer_analyser(self) -> None:
        # Checked on every use, because a server may run for days beside a newer command line.
        if self._ledger.value(ANALYSER_VERSION) > analyser.VERSION:
            raise StorageError(
                f"The palace at {self._database.location} was indexed by a newer Hindbrain. Upgrade this one."
            )
