"""Finds the best passages for a query: gathers candidates and signals, and has `ranking` score them."""

import threading
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from hindbrain.palace.names import fold
from hindbrain.palace.passages import PROSE_CHARS, VOICES, cut
from hindbrain.palace.records import Filter, Passage
from hindbrain.palace.store import Store
from hindbrain.recall import ranking
from hindbrain.recall.catalog import Catalog, Numbers, Scope, Scores, best, union
from hindbrain.recall.confidence import CLOSE_COSINE, is_weak
from hindbrain.recall.embedder import Embedder, Vector
from hindbrain.recall.keywords import Keywords, KeywordScores
from hindbrain.recall.query import Query, plain
from hindbrain.recall.vector_scan import VectorScan

SEEDS = 400  # Candidates from each of keywords, vectors and dates.
READ = 40  # The best candidates are read, to look for exact text and for repeats.
_DAY = 86_400
# What happened on a day is often told a little later, and time zones shift the day itself.
_DAYS_OF_GRACE = (1, 7)
# Unrelated texts reach about this cosine, so it is where the scale of meaning starts.
_CHANCE_COSINE = 0.15
_FULL_MATCH_SHARE = 0.5
# A date in a query is mostly about when; its digits are also in every log.
_DATE_TERM_WEIGHT = 0.3


class Hit(NamedTuple):
    passage: Passage
    score: float


class Found(NamedTuple):
    hits: list[Hit]
    weak: bool


class Searcher:
    """Remembers the index between searches, and reads only what changed."""

    _scan: VectorScan

    def __init__(self, store: Store, weights: ranking.Weights = ranking.WEIGHTS) -> None:
        self._store = store
        self.weights = weights
        self._lock = threading.Lock()
        self._start_anew("")

    def search(self, query: Query, where: Filter, limit: int, embedder: Embedder | None, project: str = "") -> Found:
        if not query.terms and not query.periods:
            return self._by_punctuation(query.text.strip(), where, limit)
        vector = embedder.embed(query.topic) if embedder and query.topic else None
        terms = {term: _DATE_TERM_WEIGHT if term in query.date_terms else 1.0 for term in query.terms}
        with self._lock:
            if (generation := self._store.index.generation()) != self._generation:
                self._start_anew(generation)
            if embedder and embedder.identity != self._scan.model:
                self._scan = VectorScan(self._store, embedder.identity)
            self._catalog.refresh()
            scope = self._catalog.scope(where)
            keywords = self._keywords.score(terms, scope)
            passages, scores, top_cosine = self._rank(query, scope, keywords, vector, project, max(SEEDS, 3 * limit))
            ranked = self._best_of_each_drawer(passages, scores, query, limit)
        hits = [hit for hit in ranked if not where.room or fold(hit.passage.drawer.room) == fold(where.room)]
        return Found(hits, is_weak(query, [hit.passage for hit in hits], keywords.rarity, top_cosine))

    def _start_anew(self, generation: str) -> None:
        self._generation = generation
        self._catalog = Catalog(self._store)
        self._keywords = Keywords(self._store, self._catalog)
        self._scan = VectorScan(self._store, "")

    def _rank(
        self, query: Query, scope: Scope, keywords: KeywordScores, vector: Vector | None, project: str, count: int
    ) -> tuple[Numbers, Scores, float]:
        catalog, weights = self._catalog, self.weights
        matched = keywords.matched
        project_wings = catalog.wing_numbers((project,)) if project else []
        # The prior is too slow for every match of a common word, so it only sifts the better ones.
        matched = best(matched, keywords.by_passage[matched], 50 * count)
        promise = keywords.by_passage[matched] * ranking.prior(catalog, matched, weights)
        promise *= 1 + weights.project * np.isin(catalog["wing"][matched], project_wings)
        seeds = [self._spread(matched, promise, count), self._said_then(query, scope, keywords, count)]
        cosines = None
        if vector is not None:
            cosines = np.full(catalog.size, np.nan, np.float32)
            near, values = self._scan.cosines(vector, self._scan.candidates(vector, scope.allowed))
            cosines[near] = values
            related = values > _CHANCE_COSINE
            seeds.append(self._spread(near[related], values[related], count))
        passages = union(seeds)
        pool = self._with_neighbours(passages, scope)
        top_cosine = 0.0
        if vector is not None and cosines is not None:
            known, values = self._scan.cosines(vector, pool[np.isnan(cosines[pool])])
            cosines[known] = values
            top_cosine = float(np.nanmax(cosines[pool], initial=0))
            span = max(top_cosine, CLOSE_COSINE) - _CHANCE_COSINE
            cosines[pool] = np.maximum(cosines[pool] - _CHANCE_COSINE, 0) / span
        # A best match that holds little of the query is no match worth 1: meaning should decide then.
        least_best = 0.0 if vector is None else _FULL_MATCH_SHARE * sum(keywords.rarity.values())
        thread_trust = min(1.0, float(keywords.by_passage.max()) / (least_best or 1e-9))
        signals = ranking.Signals(
            keywords=keywords.by_passage / (max(float(keywords.by_passage.max()), least_best) or 1),
            meaning=cosines,
            conversation=thread_trust
            * keywords.by_thread[catalog["thread"][passages]]
            / (keywords.by_thread.max() or 1),
            in_period=self._in_period(query, passages),
            in_project=np.isin(catalog["wing"][passages], project_wings),
        )
        score = ranking.score if query.topic else ranking.score_by_time
        return passages, score(catalog, passages, signals, weights), top_cosine

    def _spread(self, passages: Numbers, scores: Scores, count: int) -> Numbers:
        """The best `count`, counting a drawer's passages as one so that a huge drawer cannot take every place."""
        passages = passages[np.argsort(-scores, kind="stable")]
        _, firsts = np.unique(self._catalog["drawer"][passages], return_index=True)
        return union([passages[np.sort(firsts)[:count]], passages[: count // 2]])

    def _with_neighbours(self, passages: Numbers, scope: Scope) -> Numbers:
        others = [numbers for _, numbers in ranking.neighbours_of(self._catalog, passages)]
        pool = union([passages, *others])
        return pool[scope.allowed[pool]]

    def _said_then(self, query: Query, scope: Scope, keywords: KeywordScores, count: int) -> Numbers:
        """Passages from a time that the query names, even if they share no word with it."""
        said, inside = self._catalog["said"], np.zeros(self._catalog.size if query.periods else 0, np.bool_)
        for period in query.periods:
            inside |= (said >= int(period.start.timestamp())) & (said < int(period.end.timestamp()))
        passages = np.flatnonzero(inside & scope.allowed[: len(inside)]).astype(np.int32)
        by_people = self._catalog["voice"][passages] <= VOICES.index("assistant")
        return best(passages, keywords.by_passage[passages] * bool(query.topic) + 0.1 * by_people, count)

    def _in_period(self, query: Query, passages: Numbers) -> Scores:
        said, closeness = self._catalog["said"][passages], np.zeros(len(passages), np.float32)
        for period in query.periods:
            early = (period.start.timestamp() - said) / (_DAYS_OF_GRACE[0] * _DAY)
            late = (said + 1 - period.end.timestamp()) / (_DAYS_OF_GRACE[1] * _DAY)
            outside = np.maximum(early, late)
            closeness = np.maximum(closeness, np.where(outside <= 0, 1, 0.6 * np.clip(1 - outside, 0, 1)))
        return closeness

    def _best_of_each_drawer(self, passages: Numbers, scores: Scores, query: Query, limit: int) -> list[Hit]:
        order = np.argsort(-scores, kind="stable")
        _, firsts = np.unique(self._catalog["drawer"][passages[order]], return_index=True)
        chosen = order[np.union1d(np.sort(firsts)[: max(limit, READ)], np.arange(min(READ, len(order))))]
        loaded = self._store.index.passages(passages[chosen].tolist())
        hits: dict[str, Hit] = {}
        for number, score in zip(passages[chosen].tolist(), scores[chosen].tolist(), strict=True):
            if passage := loaded.get(number):
                score *= 1 + self.weights.literal * _literal_share(query, passage)
                if passage.drawer.id not in hits or score > hits[passage.drawer.id].score:
                    hits[passage.drawer.id] = Hit(passage, score)
        shown: set[str] = set()
        for passage, score in _best_first(hits.values()):
            if passage.text in shown:
                hits[passage.drawer.id] = Hit(passage, score * self.weights.repeat)
            shown.add(passage.text)
        return _best_first(hits.values())[:limit]

    def _by_punctuation(self, text: str, where: Filter, limit: int) -> Found:
        hits = []
        for drawer in self._store.drawers.containing(text.replace("\0", "\ufffd"), where, limit) if text else ():
            at = max(drawer.text.find(text), 0)
            start, stop = next(span for span in cut(drawer.text, PROSE_CHARS) if at < span[1])
            hits.append(Hit(Passage(0, drawer, start, stop), 1.0))
        return Found(hits, weak=not hits)


def _best_first(hits: Iterable[Hit]) -> list[Hit]:
    # Of equal matches, the later one is likelier to be what still holds.
    return sorted(hits, key=lambda hit: (hit.score, hit.passage.drawer.said_at), reverse=True)


def _literal_share(query: Query, passage: Passage) -> float:
    if not query.literals:
        return 0.0
    text = plain(passage.text)
    return sum(literal in text for literal in query.literals) / len(query.literals)
