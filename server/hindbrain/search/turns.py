"""Spends a reply's few hits well: on different turns, each with what came of it."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from hindbrain.palace.records import Filter, Passage
from hindbrain.palace.store import Store
from hindbrain.search.catalog import Catalog, Numbers, Scores
from hindbrain.search.hits import Hit, best_first


class Turns:
    def __init__(self, store: Store, catalog: Catalog, candidates: Numbers, scores: Scores) -> None:
        """The candidates are in order."""
        self._store = store
        self._catalog = catalog
        self._candidates, self._scores = candidates, scores

    def varied(self, hits: list[Hit], share: float) -> list[Hit]:
        """Each hit loses `share` for every better one from its turn, and a conclusion that one brings is left out."""
        numbers = _numbers(hits)
        turns = (self._catalog["turn"][numbers] * self._catalog.is_work(numbers)).tolist()
        is_conclusion, met = self._catalog.is_conclusion(numbers).tolist(), Counter[int]()
        kept = []
        for hit, turn, concludes in zip(hits, turns, is_conclusion, strict=True):
            if not (concludes and met[turn]):
                kept.append(hit._replace(score=hit.score * (1 - share) ** met[turn]))
            met[turn] += bool(turn)
        return best_first(kept)

    def with_conclusions(self, hits: list[Hit], where: Filter) -> Iterator[Hit]:
        """A conclusion is shown once, as its best passage. In a chat, only a question brings one."""
        catalog, numbers = self._catalog, _numbers(hits)
        firsts = catalog.conclusions(numbers) * (catalog.is_work(numbers) | (catalog["asks"][numbers] > 0))
        chosen = [self._best(range(first, first + int(catalog["siblings"][first]))) for first in firsts.tolist()]
        loaded, shown = self._store.index.passages(chosen), {hit.passage.drawer.id for hit in hits}
        for hit, found in zip(hits, map(loaded.get, chosen), strict=True):
            if found and found.drawer.id not in shown and _may_follow(found, hit.passage, where):
                shown.add(found.drawer.id)
                yield hit._replace(conclusion=found)
            else:
                yield hit

    def widened(self, hit: Hit) -> Hit:
        """With the better of the passages of prose beside it, since an answer often runs over a passage's edge."""
        catalog, passage = self._catalog, hit.passage
        if hit.conclusion or not catalog.is_work(_numbers([hit]))[0]:
            return hit
        near = np.array([passage.number - 1, passage.number + 1], np.int32)
        near = near[near < catalog.size]
        beside = near[
            (catalog["drawer"][near] == catalog["drawer"][passage.number]) & ~catalog.is_output(near)
        ].tolist()
        for other in self._store.index.passages([self._best(beside)]).values():
            passage = passage._replace(start=min(passage.start, other.start), stop=max(passage.stop, other.stop))
        return hit._replace(passage=passage)

    def _best(self, numbers: Iterable[int]) -> int:
        return max(numbers, key=self._score, default=0)

    def _score(self, number: int) -> float:
        at = self._candidates.searchsorted(np.int32(number))
        return float(self._scores[at]) if at < len(self._candidates) and self._candidates[at] == number else 0


def _numbers(hits: list[Hit]) -> Numbers:
    return np.array([hit.passage.number for hit in hits], np.int32)


def _may_follow(conclusion: Passage, hit: Passage, where: Filter) -> bool:
    return where.admits(conclusion.drawer.wing) and conclusion.drawer.is_rewound == hit.drawer.is_rewound
