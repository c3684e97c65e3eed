"""BM25 over passages and over whole conversations, from a store's postings."""

import math
import threading
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from hindbrain.palace.index.analyser import COUNT_MARKS
from hindbrain.palace.records import KINDS
from hindbrain.palace.store import Store
from hindbrain.search.catalog import Catalog, Numbers, Scope, Scores, union

# BM25's k1 and b, both set low: repeating a word adds little, and a long passage loses little.
SATURATION = 0.9
LENGTH_EFFECT = 0.4
THREAD_SATURATION = 0.8
THREAD_LENGTH_EFFECT = 0.75
_THREAD_RARITY_SHARE = 0.5
_THREAD_RARITY_SCALE = 1.5  # There are fewer conversations than passages, so their rarities run lower.

_COUNTS = np.array(list(COUNT_MARKS.values()), np.float32)
_CACHED_FOR_A_PASSAGE = 12
_MOST_CACHED = 12_000_000
_WORTH_CACHING = 200


class Postings(NamedTuple):
    covered: int  # The last passage that was looked at.
    by_mark: list[Numbers]

    @property
    def size(self) -> int:
        return sum(map(len, self.by_mark))


_NONE_YET = Postings(0, [np.zeros(0, np.int32)] * len(COUNT_MARKS))


class KeywordScores(NamedTuple):
    matched: Numbers
    by_passage: Scores
    by_thread: Scores
    rarity: dict[str, float]  # Of each term, in the scope.
    matches: list[tuple[Numbers, Scores]]  # For each term, the passages that hold it and their scores.
    unsaid: list[str]  # The terms that stand nowhere, or only in what tools printed.

    def holding_all(self, terms: Sequence[str]) -> Numbers:
        holders = dict(zip(self.rarity, (passages for passages, _ in self.matches), strict=True))
        found = sorted((holders[term] for term in terms if term in holders), key=len)
        common = np.sort(found[0]) if found else np.zeros(0, np.int32)
        for others in found[1:]:
            common = common[np.isin(common, others, kind="table")]
        return common.astype(np.int32)

    def by_term(self, groups: Sequence[Numbers]) -> list[Scores]:
        """For each group of passages, their scores with a row for each term."""
        wanted = union(groups)
        is_wanted = np.zeros(len(self.by_passage), np.bool_)
        is_wanted[wanted] = True
        table = np.zeros((len(self.matches), len(wanted)), np.float32)
        for row, (passages, scores) in zip(table, self.matches, strict=True):
            found = np.flatnonzero(is_wanted.take(passages))
            row[np.searchsorted(wanted, passages[found])] = scores[found]
        return [table[:, np.searchsorted(wanted, group)] for group in groups]


def rarity(total: int, holding: int) -> float:
    return math.log(1 + (total - holding + 0.5) / (holding + 0.5))


class Keywords:
    def __init__(self, store: Store, catalog: Catalog) -> None:
        self._store = store
        self._catalog = catalog
        # Common terms are slow to read and few, so they are kept.
        self._cache: dict[str, Postings] = {}
        self._cached = 0
        self._lock = threading.Lock()

    def score(self, terms: Mapping[str, float], scope: Scope) -> KeywordScores:
        """`terms` gives each term's weight."""
        catalog = self._catalog
        by_passage = np.zeros(catalog.size, np.float32)
        by_thread = np.zeros(len(scope.thread_lengths), np.float32)
        mean_thread = float(scope.thread_lengths.sum()) / (scope.thread_count or 1) or 1.0
        rarities, matches, unsaid = {}, [], []
        for term, weight in terms.items():
            passages, counts = self._postings(term)
            if not (inside := scope.allowed.take(passages)).all():
                passages, counts = passages[inside], counts[inside]
            if catalog.is_output(passages).all():
                unsaid.append(term)
            spoken = counts * (catalog["kind"][passages] == KINDS.index("message"))
            in_thread = np.bincount(catalog["thread"][passages], spoken).astype(np.float32)
            threads = np.flatnonzero(in_thread)
            thread_rarity = weight * rarity(scope.thread_count, len(threads))
            relative_length = scope.thread_lengths[threads] / mean_thread
            by_thread[threads] += thread_rarity * _saturated(
                in_thread[threads], relative_length, THREAD_SATURATION, THREAD_LENGTH_EFFECT
            )
            rarities[term] = weight * rarity(scope.size, len(passages))
            if len(threads):
                # Blend in the rarity among conversations, or one long talk about a word would make it common.
                rarities[term] += _THREAD_RARITY_SHARE * (thread_rarity * _THREAD_RARITY_SCALE - rarities[term])
            relative_length = catalog["length"][passages] * np.float32(1 / scope.mean_length)
            matches.append((passages, rarities[term] * _saturated(counts, relative_length, SATURATION, LENGTH_EFFECT)))
            by_passage[passages] += matches[-1][1]
        matched = np.flatnonzero(by_passage > 0).astype(np.int32)
        return KeywordScores(matched, by_passage, by_thread, rarities, matches, unsaid)

    def _postings(self, term: str) -> tuple[Numbers, Scores]:
        """The passages that hold the term, and how often each does."""
        last = self._catalog.size - 1
        postings = self._cache.get(term, _NONE_YET)
        if postings.covered < last:
            read = (self._store.index.postings(term + mark, postings.covered) for mark in COUNT_MARKS)
            pairs = zip(postings.by_mark, (np.fromstring(each, np.int32, sep=",") for each in read), strict=True)
            postings = Postings(last, [np.concatenate((old, new[new <= last])) for old, new in pairs])
        if postings.size >= _WORTH_CACHING:
            self._keep(term, postings)
        return np.concatenate(postings.by_mark, dtype=np.intp), _COUNTS.repeat(list(map(len, postings.by_mark)))

    def _keep(self, term: str, postings: Postings) -> None:
        with self._lock:
            self._cached += postings.size - self._cache.pop(term, _NONE_YET).size
            self._cache[term] = postings
            while self._cached > min(_CACHED_FOR_A_PASSAGE * self._catalog.size, _MOST_CACHED):
                self._cached -= self._cache.pop(next(iter(self._cache))).size


def _saturated(counts: Scores, relative_length: Scores, saturation: float, length_effect: float) -> Scores:
    return counts * (saturation + 1) / (counts + saturation * (1 - length_effect + length_effect * relative_length))
