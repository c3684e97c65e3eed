"""Every passage's card, as arrays indexed by passage number, kept level with the store."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hindbrain.base import times
from hindbrain.base.errors import DamagedIndexError
from hindbrain.base.names import fold
from hindbrain.palace.index.passages import CARD_FIELDS, OUTPUT_VOICES, VOICES, room_code
from hindbrain.palace.records import KINDS, Filter
from hindbrain.palace.store import Store

Numbers = NDArray[np.signedinteger[Any]]
Scores = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]

_CARD = np.dtype([(name, "<" + code) for name, code in CARD_FIELDS])
_LINKS = {
    "alive": np.bool_,
    "previous": np.int32,
    "next": np.int32,
    "depth": np.uint8,  # How many passages of its drawer stand before it.
    "precedes_call": np.bool_,
    "turn": np.int32,  # The passage that opened its turn.
    "conclusion": np.int32,  # At the passage that opened a turn: the first passage of the last reply.
}
_MESSAGE, _TOOL = KINDS.index("message"), KINDS.index("tool")
_IS_PROMPT_VOICE = np.isin(VOICES, ("person", "document"))
_IS_OUTPUT_VOICE = np.isin(VOICES, OUTPUT_VOICES)
_REMARK_TERMS = 20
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
        self._has_calls: Mask = np.zeros(1, np.bool_)  # By thread.
        self._dropped_to = 0
        self._scopes: dict[Filter, Scope] = {}

    def __getitem__(self, column: str) -> NDArray[Any]:
        return self._columns[column][: self.size]

    def refresh(self, alone: Callable[[], AbstractContextManager[None]] = nullcontext) -> None:
        """Any change is made inside `alone`."""
        # In this order, a passage that goes between the two reads is caught by the next refresh.
        dropped = self._store.index.dropped(self._dropped_to)
        packed = self._store.index.cards(self.size - 1)
        if dropped or packed:
            with alone():
                self._apply(packed, dropped)

    def _apply(self, packed: bytes, dropped: Sequence[tuple[int, int]]) -> None:
        if len(packed) % _CARD.itemsize:
            raise DamagedIndexError("The search index is damaged. The text is safe: run `hindbrain reindex`.")
        changed = self._take(np.frombuffer(packed, _CARD)) if packed else np.zeros(0, np.intp)
        if dropped:
            self._dropped_to = dropped[-1][0]
            gone = np.array([passage for _, passage in dropped if passage < self.size], np.intp)
            self["alive"][gone] = False
            changed = np.append(changed, gone)
        if len(changed):
            self._link(self["thread"][changed])
            self._scopes.clear()

    def scope(self, where: Filter) -> Scope:
        if where not in self._scopes:
            if len(self._scopes) >= _SCOPES_KEPT:
                del self._scopes[next(iter(self._scopes))]
            allowed = self._allowed(where)
            lengths = self["length"][allowed]
            by_thread = np.bincount(self["thread"][allowed], lengths, len(self._has_calls)).astype(np.float32)
            mean = float(lengths.mean()) if len(lengths) else 0.0
            self._scopes[where] = Scope(allowed, len(lengths), mean or 1.0, by_thread, int(np.count_nonzero(by_thread)))
        return self._scopes[where]

    def wing_numbers(self, wings: tuple[str, ...]) -> list[int]:
        wanted = {fold(self._store.wings.find(wing) or wing) for wing in wings}
        return [number for name, number in self._store.wings.numbers().items() if fold(name) in wanted]

    def is_work(self, passages: Numbers) -> Mask:
        """Which are from a conversation in which tools were called. In any other, a turn is only two messages."""
        return np.asarray(self._has_calls[self["thread"][passages]])

    def is_request(self, passages: Numbers) -> Mask:
        return np.asarray((self["kind"][passages] == _MESSAGE) & _IS_PROMPT_VOICE[self["voice"][passages]])

    def is_output(self, passages: Numbers) -> Mask:
        """Which are a tool's call or output, and so no prose."""
        return np.asarray(_IS_OUTPUT_VOICE[self["voice"][passages]])

    def is_pasted_plan(self, passages: Numbers) -> Mask:
        """An agent's own text opens a conversation only where a host began it with an earlier plan."""
        opens = self["drawer"][self["turn"][passages]] == self["drawer"][passages]
        return np.asarray(opens & (self["voice"][passages] == VOICES.index("assistant")) & self.is_work(passages))

    def conclusions(self, passages: Numbers) -> Numbers:
        """The first passage of the conclusion of each one's turn, or 0."""
        last = self["conclusion"][self["turn"][passages]]
        # A turn that was cut off ends in a remark such as "Let me run the tests", and then the call.
        return np.where(self["precedes_call"][last] & (self["distinct"][last] < _REMARK_TERMS), 0, last)

    def is_conclusion(self, passages: Numbers) -> Mask:
        return np.asarray(self["drawer"][self.conclusions(passages)] == self["drawer"][passages])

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

    def _take(self, cards: NDArray[Any]) -> NDArray[np.intp]:
        numbers = cards["number"].astype(np.intp)
        self.size = max(self.size, int(numbers.max()) + 1)
        for name, column in self._columns.items():
            column = self._columns[name] = grown(column, self.size)
            if name not in _LINKS:
                column[numbers] = cards[name]
        self["alive"][numbers] = True
        self._has_calls = grown(self._has_calls, int(cards["thread"].max()) + 1)
        numbers = np.sort(numbers)
        starts_drawer = self["drawer"][numbers] != np.append(0, self["drawer"][numbers[:-1]])
        self["depth"][numbers] = np.minimum(np.arange(len(numbers)) - _latest(starts_drawer), 255)
        return numbers

    def _link(self, threads: Numbers) -> None:
        """Chains these conversations' messages and divides them into turns, all over again."""
        is_changed = np.zeros(len(self._has_calls), np.bool_)
        is_changed[threads] = True
        is_said = (self["kind"] == _MESSAGE) | (self["kind"] == _TOOL)
        passages = np.flatnonzero(is_changed[self["thread"]] & self["alive"] & is_said).astype(np.int32)
        # A rewritten drawer gets new numbers, so time comes first.
        passages = passages[np.lexsort((self["said"][passages], self["thread"][passages]))]
        is_call, before = self["kind"][passages] == _TOOL, self._before(passages)
        self._has_calls[threads] = False
        self._has_calls[self["thread"][passages[is_call]]] = True
        for column in ("next", "precedes_call", "conclusion"):
            self[column][passages] = 0
        messages = passages[~is_call]
        self["previous"][messages] = self._before(messages)
        self["next"][self["previous"][messages]] = messages
        self["next"][0] = 0
        self["precedes_call"][before[is_call]] = True
        is_request = self.is_request(passages)
        self["turn"][passages] = passages[_latest((before == 0) | (is_request & ~self.is_request(before)))]
        replies = passages[~is_call & ~is_request & (self["depth"][passages] == 0)]
        turns = self["turn"][replies]
        is_last = turns != np.append(turns[1:], 0)[: len(turns)]
        self["conclusion"][turns[is_last]] = replies[is_last]

    def _before(self, passages: Numbers) -> Numbers:
        """Of passages in the order of their threads, the one before each in its thread, or 0."""
        before = np.append(np.int32(0), passages)[:-1]
        return np.asarray(before * (self["thread"][before] == self["thread"][passages]))


def _latest(marks: Mask) -> NDArray[np.intp]:
    """For each place, the last marked one up to it."""
    return np.maximum.accumulate(np.arange(len(marks)) * marks)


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
