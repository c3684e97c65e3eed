"""Keyword search for a process that lives a few milliseconds, and so loads no catalog."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from hindbrain.base.names import fold
from hindbrain.palace.records import Passage
from hindbrain.palace.store import Store

# Rarity is computed over at least this many passages, or no word could be rare in a new palace.
_LEAST_PASSAGES = 1_000
_MOST_SIFTED = 3_000
_MOST_SIFTED_FOR_NOTES = 900
_SIFTED_AT_ONCE = 300
_MOST_LOADED = 24


class Place(NamedTuple):
    """Where the agent is."""

    wings: tuple[str, ...]  # Those that count as the current project.
    conversation: str

    def owns(self, wing: str) -> bool:
        return fold(wing) in map(fold, self.wings)


class Match(NamedTuple):
    passage: Passage
    terms: frozenset[str]  # Those that it holds.
    share: float  # Of the query's weight.
    is_own: bool


class LightSearch:
    def __init__(self, store: Store, terms: Mapping[str, float], evenness: float = 0.0) -> None:
        """`evenness` is added to each term's rarity, so that a common one still counts."""
        self._store = store
        # Passage numbers stay strings, since most are only compared and converting them is slow.
        self._postings = {term: store.index.holding(term) for term in terms}
        total = max(store.index.last_passage(), _LEAST_PASSAGES)
        self.rarities = {term: math.log(1 + total / (self._postings[term].count(",") + 2)) for term in terms}
        self._weights = {term: weight * (evenness + self.rarities[term]) for term, weight in terms.items()}

    def matches(self, least_share: float, kinds: Sequence[str], place: Place, cues: Sequence[str] = ()) -> list[Match]:
        """The best passages of other conversations: the project's own first, and the newest among equals.

        Where there are too many to read, notes and those that hold one of the terms in `cues` go first.
        """
        total = sum(self._weights.values())
        scores, holders = self._scores(least_share * total)
        is_crowded = bool(cues) and len(scores) > _MOST_LOADED
        cued = (
            set(scores).intersection(",".join(map(self._store.index.holding, cues)).split(",")) if is_crowded else set()
        )
        order = sorted(((number in cued, score, int(number)) for number, score in scores.items()), reverse=True)
        ranked = [number for _, _, number in order[:_MOST_SIFTED]]
        own, foreign = self._sifted(ranked, kinds, place)
        if is_crowded:
            own = list(dict.fromkeys(own + self._sifted(ranked[:_MOST_SIFTED_FOR_NOTES], ("note",), place)[0]))
        passages = self._store.index.passages(own + foreign)
        return [
            Match(passages[n], frozenset(t for t in holders if str(n) in holders[t]), scores[str(n)] / total, n in own)
            for n in own + foreign
            if n in passages and not passages[n].drawer.is_rewound
        ]

    def weight_of(self, terms: Iterable[str]) -> float:
        return sum(self._weights[term] for term in terms)

    def held_by(self, passages: Iterable[int]) -> set[str]:
        """The terms that stand in any of the passages."""
        numbers = set(map(str, passages))
        if not numbers:
            return set()
        return {term for term, postings in self._postings.items() if not numbers.isdisjoint(postings.split(","))}

    def _scores(self, least: float) -> tuple[dict[str, float], dict[str, set[str]]]:
        """The weightiest terms go first. A passage is dropped as soon as those left cannot lift it to `least`."""
        scores: dict[str, float] = {}
        holders: dict[str, set[str]] = {}
        left, least = sum(self._weights.values()), least - 1e-6
        for term, weight in sorted(self._weights.items(), key=lambda item: -item[1]):
            is_open = left >= least
            numbers = self._postings[term].split(",") if self._postings[term] and (is_open or scores) else []
            holders[term] = set(numbers) if is_open else set(scores).intersection(numbers)
            scores.update({number: scores.get(number, 0.0) + weight for number in holders[term]})
            left -= weight
            if left < least:
                scores = {number: score for number, score in scores.items() if score + left >= least}
        return scores, holders

    def _sifted(self, numbers: list[int], kinds: Sequence[str], place: Place) -> tuple[list[int], list[int]]:
        own: list[int] = []
        foreign: list[int] = []
        for start in range(0, len(numbers), _SIFTED_AT_ONCE):
            batch = numbers[start : start + _SIFTED_AT_ONCE]
            found = self._store.index.places(batch, kinds)
            own_wings = set(filter(place.owns, {wing for wing, _ in found.values()}))
            for number in filter(found.__contains__, batch):
                wing, conversation = found[number]
                if not conversation or conversation != place.conversation:
                    (own if wing in own_wings else foreign).append(number)
            if len(own) >= _MOST_LOADED:
                break
        return own[:_MOST_LOADED], foreign[:_MOST_LOADED]
