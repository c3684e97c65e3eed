"""BM25 over passages and over whole conversations, from a store's postings."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from hindbrain.palace.analyser import COUNT_MARKS
from hindbrain.palace.records import KINDS
from hindbrain.palace.store import Store
from hindbrain.recall.catalog import Catalog, Numbers, Scope, Scores

# A word said again adds little, and a long passage is not much less about its words than a short one.
SATURATION = 0.9
LENGTH_EFFECT = 0.4
THREAD_SATURATION = 1.5
THREAD_LENGTH_EFFECT = 0.75

_MOST_CACHED_POSTINGS = 8_000_000
_WORTH_CACHING = 200


class Postings(NamedTuple):
    passages: Numbers
    counts: Scores


class KeywordScores(NamedTuple):
    matched: Numbers
    by_passage: Scores
    by_thread: Scores
    rarity: dict[str, float]  # Of each term, in the scope.


def rarity(total: int, holding: int) -> float:
    return math.log(1 + (total - holding + 0.5) / (holding + 0.5))


class Keywords:
    def __init__(self, store: Store, catalog: Catalog) -> None:
        self._store = store
        self._catalog = catalog
        # Common terms are slow to read and few, so they are kept, with the last passage that each covers.
        self._cache: dict[str, tuple[int, Postings]] = {}
        self._cached = 0

    def score(self, terms: Mapping[str, float], scope: Scope) -> KeywordScores:
        """`terms` gives each term's weight."""
        catalog = self._catalog
        by_passage = np.zeros(catalog.size, np.float32)
        by_thread = np.zeros(len(scope.thread_lengths), np.float32)
        mean_thread = float(scope.thread_lengths.sum()) / (scope.thread_count or 1) or 1.0
        rarities = {}
        for term, weight in terms.items():
            passages, counts = self._postings(term)
            if not (inside := scope.allowed.take(passages)).all():
                passages, counts = passages[inside], counts[inside]
            passages = passages.astype(np.intp)
            rarities[term] = weight * rarity(scope.size, len(passages))
            relative_length = catalog["length"][passages] * np.float32(1 / scope.mean_length)
            by_passage[passages] += rarities[term] * _saturated(counts, relative_length, SATURATION, LENGTH_EFFECT)
            spoken = counts * (catalog["kind"][passages] == KINDS.index("message"))
            in_thread = np.bincount(catalog["thread"][passages], spoken).astype(np.float32)
            threads = np.flatnonzero(in_thread)
            by_thread[threads] += (
                weight
                * rarity(scope.thread_count, len(threads))
                * _saturated(
                    in_thread[threads],
                    scope.thread_lengths[threads] / mean_thread,
                    THREAD_SATURATION,
                    THREAD_LENGTH_EFFECT,
                )
            )
        return KeywordScores(np.flatnonzero(by_passage > 0).astype(np.int32), by_passage, by_thread, rarities)

    def _postings(self, term: str) -> Postings:
        last = self._catalog.size - 1
        covered, postings = self._cache.pop(term, (0, Postings(np.zeros(0, np.int32), np.zeros(0, np.float32))))
        self._cached -= len(postings.passages)
        if covered < last:
            parts = [postings]
            for mark, count in COUNT_MARKS.items():
                found = np.fromstring(self._store.index.postings(term + mark, covered), np.int32, sep=",")
                found = found[found <= last]
                parts.append(Postings(found, np.full(len(found), count, np.float32)))
            postings = Postings(*(np.concatenate(column) for column in zip(*parts, strict=True)))
        if len(postings.passages) >= _WORTH_CACHING:
            self._cache[term] = (last, postings)
            self._cached += len(postings.passages)
            while self._cached > _MOST_CACHED_POSTINGS:
                self._cached -= len(self._cache.pop(next(iter(self._cache)))[1].passages)
        return postings


def _saturated(counts: Scores, relative_length: Scores, saturation: float, length_effect: float) -> Scores:
    return counts * (saturation + 1) / (counts + saturation * (1 - length_effect + length_effect * relative_length))
