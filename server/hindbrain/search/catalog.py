"""Every passage's card, as arrays indexed by passage number, kept level with the store."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hindbrain.base import times
from hindbrain.base.errors import DamagedIndexError
from hindbrain.base.names import fold
from hindbrain.palace.index.passages import CARD_FIELDS, room_code
from hindbrain.palace.records import KINDS, Filter
from hindbrain.palace.store import Store

Numbers = NDArray[np.int32]
Scores = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]

_CARD = np.dtype([(name, "<" + code) for name, code in CARD_FIELDS])
_LINKS = {"alive": np.bool_, "previous": np.int32, "next": np.int32}
_SCOPES_KEPT = 8


class Scope(NamedTuple):
    """The passages that a filter lets through. Term statistics come from these alone."""

    allowed: Mask
    size: int
    mean_length: float
    thread_lengths: Scores
    thread_count: int


class Catalog:
    """Passage 0 does not exist: it is what a missing neighbour points to."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.size = 1
        types = {name: _CARD[name] for name, _ in CARD_FIELDS if name != "number"} | _LINKS
        self._columns: dict[str, NDArray[Any]] = {name: np.zeros(1, kind) for name, kind in types.items()}
        self._last_message: Numbers = np.zeros(1, np.int32)  # By thread.
        self._dropped_to = 0
        self._scopes: dict[Filter, Scope] = {}

    def __getitem__(self, column: str) -> NDArray[Any]:
        return self._columns[column][: self.size]

    def refresh(self) -> None:
        # In this order, a passage that goes between the two reads is caught by the next refresh.
        dropped = self._store.index.dropped(self._dropped_to)
        packed = self._store.index.cards(self.size - 1)
        if len(packed) % _CARD.itemsize:
            raise DamagedIndexError("The search index is damaged. The text is safe: run `hindbrain reindex`.")
        if packed:
            self._take(np.frombuffer(packed, _CARD))
        if dropped:
            self._dropped_to = dropped[-1][0]
            self["alive"][[passage for _, passage in dropped if passage < self.size]] = False
        if packed or dropped:
            self._scopes.clear()

    def scope(self, where: Filter) -> Scope:
        if where not in self._scopes:
            if len(self._scopes) >= _SCOPES_KEPT:
                del self._scopes[next(iter(self._scopes))]
            allowed = self._allowed(where)
            lengths = self["length"][allowed]
            by_thread = np.bincount(self["thread"][allowed], lengths, len(self._last_message)).astype(np.float32)
            mean = float(lengths.mean()) if len(lengths) else 0.0
            self._scopes[where] = Scope(allowed, len(lengths), mean or 1.0, by_thread, int(np.count_nonzero(by_thread)))
        return self._scopes[where]

    def wing_numbers(self, wings: tuple[str, ...]) -> list[int]:
        wanted = {fold(self._store.wings.find(wing) or wing) for wing in wings}
        return [number for name, number in self._store.wings.numbers().items() if fold(name) in wanted]

    def _allowed(self, where: Filter) -> Mask:
        allowed: Mask = self["alive"].copy()
        if where.wings is not None:
            allowed &= np.isin(self["wing"], self.wing_numbers(where.wings))
        if where.room:
            allowed &= self["room"] == room_code(where.room)
        if where.kinds:
            allowed &= np.isin(self["kind"], [KINDS.index(kind) for kind in where.kinds])
        if where.since:
            allowed &= self["said"] >= times.epoch_seconds(where.since)
        if where.before:
            allowed &= self["said"] < times.epoch_seconds(where.before)
        if where.source or where.speaker or where.conversation or where.host or where.branch:  # No card holds these.
            matching = np.zeros(self.size, np.bool_)
            matching[[n for n in self._store.index.passages_in(where) if n < self.size]] = True
            allowed &= matching
        return allowed

    def _take(self, cards: NDArray[Any]) -> None:
        numbers = cards["number"].astype(np.intp)
        self.size = max(self.size, int(numbers.max()) + 1)
        for name, column in self._columns.items():
            column = self._columns[name] = grown(column, self.size)
            if name not in _LINKS:
                column[numbers] = cards[name]
        self["alive"][numbers] = True
        self._last_message = grown(self._last_message, int(cards["thread"].max()) + 1)
        self._link(np.sort(numbers[cards["kind"] == KINDS.index("message")]))

    def _link(self, messages: NDArray[np.intp]) -> None:
        """Chain the passages of each conversation's messages, passing over its tool calls."""
        if not len(messages):
            return
        messages = messages[np.argsort(self["thread"][messages], kind="stable")]
        threads = self["thread"][messages]
        opens = np.concatenate(([True], threads[1:] != threads[:-1]))
        previous = np.where(opens, self._last_message[threads], np.roll(messages, 1))
        self["previous"][messages] = previous
        self["next"][previous] = messages
        self["next"][0] = 0
        closes = np.roll(opens, -1)
        self._last_message[threads[closes]] = messages[closes]


def grown(array: NDArray[Any], size: int) -> NDArray[Any]:
    """The array with room for `size` entries along its last axis, and some to spare so that growing is rare."""
    if array.shape[-1] >= size:
        return array
    larger = np.zeros((*array.shape[:-1], size + size // 16 + 64), array.dtype)
    larger[..., : array.shape[-1]] = array
    return larger


def best(numbers: Numbers, scores: NDArray[Any], count: int) -> Numbers:
    """The `count` of `numbers` with the highest scores, in no order."""
    return numbers if len(numbers) <= count else numbers[np.argpartition(scores, -count)[-count:]]


def union(parts: Sequence[Numbers]) -> Numbers:
    """In order. numpy's `unique` hashes, which is many times slower than this sort."""
    numbers = np.sort(np.concatenate(parts))
    is_first = np.ones(len(numbers), np.bool_)
    is_first[1:] = numbers[1:] != numbers[:-1]
    return numbers[is_first]
