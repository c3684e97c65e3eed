"""Finds the best passages for a query: gathers candidates and signals, and has `ranker` score them."""

import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from hindbrain.base.names import fold
from hindbrain.palace.index.passages import PROSE_CHARS, VOICES, cut
from hindbrain.palace.records import Filter, Order, Passage
from hindbrain.palace.store import Store
from hindbrain.search import ranker, signals
from hindbrain.search.backfill import all_cores
from hindbrain.search.catalog import Catalog, Numbers, Scope, Scores, best, union
from hindbrain.search.closeness import Meaning, meaning_of
from hindbrain.search.embedder import Embedder
from hindbrain.search.hits import Hit, best_of_each_drawer
from hindbrain.search.keywords import Keywords, KeywordScores
from hindbrain.search.query import Query
from hindbrain.search.spelling import mendings
from hindbrain.search.turns import Turns
from hindbrain.search.vector_scan import VectorScan
from hindbrain.search.weakness import is_weak

SEEDS = 500  # Candidates from each of keywords, vectors and dates.
READ = 40  # The best candidates are read, to look for exact text and for repeats.
_DAY = 86_400
# What happened on a day is often told a little later, and time zones shift the day itself.
_DAYS_OF_GRACE = (1, 7)
_FULL_MATCH_SHARE = 0.5
# A query this long is probably a question, whose answer may be in the message next to a match.
_TERMS_OF_A_QUESTION = 3
_CONCLUSION_PASSAGES = 4
_LEADERS = 100  # The best by keywords and by meaning, whose neighbours are candidates too.
# In the order of time, a match holds this share of what is rare in the query, and nearly as much as the best one.
_ENOUGH_OF_THE_QUERY = 0.7
_NEARLY_THE_BEST = 0.85
_MOST_BY_PUNCTUATION = 1_000


# A query's meaning is worked out on another thread, and asked for as late as possible.
Coming = Future[Meaning | None]


class Found(NamedTuple):
    hits: list[Hit]
    weak: bool
    query: Query  # As it was searched.
    mended: Mapping[str, str] = MappingProxyType({})  # Words of the query, and what was searched in their place.


class Candidates(NamedTuple):
    passages: Numbers
    signals: ranker.Signals
    traits: ranker.Traits


class Searcher:
    """Keeps the index in memory between searches, and reads only what changed. Threads may search side by side."""

    _scan: VectorScan

    def __init__(self, store: Store, weights: ranker.Weights = ranker.WEIGHTS) -> None:
        self._store = store
        self.weights = weights
        self._entering = threading.Lock()
        # More searches than cores would only take more memory.
        self._seat_count = all_cores()
        self._seats = threading.Semaphore(self._seat_count)
        self._seated_now: set[int] = set()  # Their threads.
        self._helpers = ThreadPoolExecutor(self._seat_count)
        self._start_anew("")

    def search(
        self,
        query: Query,
        where: Filter,
        limit: int,
        embedder: Embedder | None,
        project: str = "",
        order: Order = "relevance",
    ) -> Found:
        if not query.terms and not query.periods:
            found = self._by_punctuation(query, where, limit if order == "relevance" else _MOST_BY_PUNCTUATION)
            return found._replace(hits=_in_order(found.hits, order)[:limit])
        with self._seated(where, embedder) as scope:
            query, mended, keywords, coming = self._match(query, scope, embedder)
            if order == "relevance":
                ranked, turns = self._by_relevance(query, scope, keywords, coming, project, limit)
            else:
                ranked, turns = self._by_time(query, scope, keywords, coming, project, order, limit)
            hits = [hit for hit in ranked if not where.room or fold(hit.passage.drawer.room) == fold(where.room)]
            top_cosine = meaning.top_cosine if (meaning := coming.result()) else 0
            weak = is_weak(query, [hit.passage for hit in hits], keywords, top_cosine, scope.size)
            hits = list(turns.with_conclusions(_in_order(hits, order)[:limit], where))
            return Found([*map(turns.widened, hits[:1]), *hits[1:]], weak, query, mended)

    @contextmanager
    def reading_ahead(self) -> Iterator[None]:
        """Reads the catalog meanwhile, if no search has yet. Any failure is left for the search to meet."""

        def read() -> None:
            with self._seated(Filter(), None):
                pass

        with ExitStack() as stack:
            if self._catalog.size == 1:  # Not on a helper, since `read` may wait for a search that needs one.
                stack.enter_context(ThreadPoolExecutor(1)).submit(read)
            yield

    def candidates(self, query: Query, where: Filter, embedder: Embedder | None) -> Candidates:
        """What `search` would score. It is for fitting the weights."""
        with self._seated(where, embedder) as scope:
            query, _, keywords, coming = self._match(query, scope, embedder)
            return self._gather(query, scope, keywords, coming, "", np.zeros(0, np.int32))

    @contextmanager
    def _seated(self, where: Filter, embedder: Embedder | None) -> Iterator[Scope]:
        """Brings the index level with the store. It then stays as it is for as long as any search holds a seat."""
        with self._entering:
            if (generation := self._store.index.generation()) != self._generation:
                with self._alone():
                    self._start_anew(generation)
            if embedder and embedder.identity != self._scan.model:
                with self._alone():
                    self._scan = VectorScan(self._store, embedder.identity)
            self._catalog.refresh(self._alone)
            scope = self._catalog.scope(where)
            self._seats.acquire()
        self._seated_now.add(threading.get_ident())
        try:
            yield scope
        finally:
            self._seated_now.remove(threading.get_ident())
            self._seats.release()

    @contextmanager
    def _alone(self) -> Iterator[None]:
        for _ in range(self._seat_count):
            self._seats.acquire()
        try:
            yield
        finally:
            self._seats.release(self._seat_count)

    def _by_relevance(
        self, query: Query, scope: Scope, keywords: KeywordScores, coming: Coming, project: str, limit: int
    ) -> tuple[list[Hit], Turns]:
        holders = keywords.holding_all(query.sole_word_terms or query.pasted_terms)
        found = self._gather(query, scope, keywords, coming, project, holders[-SEEDS:])
        scores, holds = self._scores(query, found), np.isin(found.passages, holders)
        # Someone who asks for one word wants the text that holds it, whoever said it. Of a pasted line, one will do.
        if not query.sole_word_terms:
            holds &= scores == scores[holds].max(initial=0)
        scores = scores + holds * scores.max(initial=0) * (1 + self.weights.literal)
        turns = Turns(self._store, self._catalog, found.passages, scores)
        kept = holds if query.is_a_number else slice(None)  # Another ticket or hash is no near match.
        # Twice the limit leaves enough once conclusions have joined their hits.
        hits = self._best_of_each_drawer(found.passages[kept], scores[kept], query, 2 * limit)
        return turns.varied(hits, self.weights.same_turn), turns

    def _by_time(
        self,
        query: Query,
        scope: Scope,
        keywords: KeywordScores,
        coming: Coming,
        project: str,
        order: Order,
        limit: int,
    ) -> tuple[list[Hit], Turns]:
        timely = self._first_in_time(query, scope, keywords, order, limit)
        found = self._gather(query, scope, keywords, coming, project, timely)
        passages, scores = found.passages, self._scores(query, found)
        # If no text holds the query's words, as with a paraphrase, the best-scored stand in.
        is_match = np.isin(passages, timely) if len(timely) else scores >= _NEARLY_THE_BEST * scores.max(initial=0)
        hits = self._best_of_each_drawer(passages[is_match], scores[is_match], query, len(passages))
        return hits, Turns(self._store, self._catalog, passages, scores)

    def _start_anew(self, generation: str) -> None:
        self._generation = generation
        self._catalog = Catalog(self._store)
        self._keywords = Keywords(self._store, self._catalog)
        self._scan = VectorScan(self._store, "")

    def _match(
        self, query: Query, scope: Scope, embedder: Embedder | None
    ) -> tuple[Query, dict[str, str], KeywordScores, Coming]:
        """The query as it was matched and its mended words, then the matches."""
        scan = self._scan

        def by_words(query: Query) -> KeywordScores:
            return self._keywords.score({term: query.weight_of(term) for term in query.terms}, scope)

        def by_meaning(topic: str) -> Meaning | None:
            return (
                meaning_of(topic, embedder, scan, scope.allowed, self.weights.feedback) if embedder and topic else None
            )

        # Both halves spend their time in libraries that let other threads run. Few queries are misspelt, so the
        # search by meaning does not wait for the spelling, and is abandoned if that changes.
        meaning = self._begun(by_meaning, query.topic)
        keywords = by_words(query)
        if mended := mendings(self._store, query, scope, keywords):
            query = query.respelt(mended)
            abandoned, meaning = meaning, self._begun(by_meaning, query.topic)
            keywords = by_words(query)
            abandoned.result()  # Or it could outlive the palace's connections.
        return query, mended, keywords, meaning

    def _begun(self, by_meaning: Callable[[str], Meaning | None], topic: str) -> Coming:
        if len(self._seated_now) <= max(1, self._seat_count // 2):
            return self._helpers.submit(by_meaning, topic)
        # With no core to spare, another thread would only compete for Python's lock.
        done = Coming()
        done.set_result(by_meaning(topic))
        return done

    def _first_in_time(self, query: Query, scope: Scope, keywords: KeywordScores, order: Order, limit: int) -> Numbers:
        """Of all passages that hold the query's words, those of the `limit` newest or oldest drawers."""
        subject = [term for term in query.terms if query.weight_of(term) == 1] or query.terms
        wanted = {term: keywords.rarity[term] for term in subject if query.topic}
        held = np.zeros(self._catalog.size)
        for term, (holders, _) in zip(keywords.rarity, keywords.matches, strict=True):
            held[holders] += wanted.get(term, 0)
        enough = max(_ENOUGH_OF_THE_QUERY * sum(wanted.values()), _NEARLY_THE_BEST * held.max())
        passages = np.flatnonzero((held >= enough) & scope.allowed).astype(np.int32)
        if query.periods:
            passages = passages[self._in_period(query, passages) == 1]
        # Listings and logs repeat the words of everything, so they stand in only for what nobody spoke of.
        if len(np.unique(self._catalog["drawer"][prose := passages[~self._catalog.is_output(passages)]])) >= limit:
            passages = prose
        passages = passages[np.argsort(self._catalog["said"][passages], kind="stable")][
            :: -1 if order == "newest" else 1
        ]
        drawers = self._catalog["drawer"][passages]
        _, firsts = np.unique(drawers, return_index=True)
        return passages[np.isin(drawers, drawers[np.sort(firsts)[:limit]])]

    def _gather(
        self, query: Query, scope: Scope, keywords: KeywordScores, coming: Coming, project: str, also: Numbers
    ) -> Candidates:
        catalog, weights = self._catalog, self.weights
        project_wings = catalog.wing_numbers((project,)) if project else []

        def traits(passages: Numbers) -> ranker.Traits:
            passages = passages.astype(np.intp)  # numpy would convert them again for each column.
            in_project = np.isin(catalog["wing"][passages], project_wings)
            return signals.traits_of(catalog, passages, in_project, query.is_personal)

        def worth(passages: Numbers) -> Scores:
            return ranker.worth(traits(passages), weights)

        # A common word matches too many passages to compute the worth of each, so the best are taken first.
        matched = best(keywords.matched, keywords.by_passage[keywords.matched], 20 * SEEDS)
        by_words = keywords.by_passage[matched]
        promise = by_words * worth(matched) * (1 + weights.date * self._in_period(query, matched))
        seeds = [self._spread(matched, promise), self._said_then(query, scope, keywords), also]
        leaders = [best(matched, by_words, _LEADERS)]
        if meaning := coming.result():
            seeds.append(self._spread(meaning.related, meaning.closeness * worth(meaning.related)))
            leaders.append(best(meaning.related, meaning.closeness, _LEADERS))
        if meaning or len(query.terms) >= _TERMS_OF_A_QUESTION:
            seeds += [self._with_neighbours(union(leaders), scope), self._conclusions_of(union(leaders), scope)]
        passages = union(seeds)
        return Candidates(passages, self._signals(query, scope, keywords, meaning, passages), traits(passages))

    def _signals(
        self, query: Query, scope: Scope, keywords: KeywordScores, meaning: Meaning | None, passages: Numbers
    ) -> ranker.Signals:
        catalog, groups = self._catalog, [passages, *signals.neighbours_of(self._catalog, passages)]
        # Keyword scores are scaled by the best one. If even that holds little of the query, all stay low.
        least_best = _FULL_MATCH_SHARE * sum(keywords.rarity.values()) if meaning else 0.0
        top = float(keywords.by_passage.max())
        by_words = keywords.by_passage / (max(top, least_best) or 1)
        closeness = by_words
        if meaning:
            around = self._with_neighbours(passages, scope)
            closeness = meaning.scores(union([around[~catalog.is_output(around)], meaning.related]))
        own = [
            by_words[each] + self.weights.meaning * np.nan_to_num(closeness[each] - by_words[each]) for each in groups
        ]
        by_term, *beside = keywords.by_term(groups)
        exchange = signals.in_exchange(by_term, beside)
        conversation = keywords.by_thread[catalog["thread"][passages]] / (keywords.by_thread.max() or 1)
        conversation = conversation * min(1.0, top / (least_best or 1e-9))
        conversation += signals.dwelling(catalog, passages, meaning.related if meaning else passages, closeness)
        return ranker.Signals(
            own[0],
            signals.from_neighbours(catalog, passages, own),
            exchange / (max(float(exchange.max(initial=0)), least_best) or 1),
            np.where(catalog["turn"][passages], conversation, 2 * own[0]),
            *signals.from_turn(catalog, passages, own[0]),
            self._in_period(query, passages),
        )

    def _scores(self, query: Query, found: Candidates) -> Scores:
        if query.topic:
            return ranker.score(found.signals, found.traits, self.weights)
        by_time = signals.by_time(self._catalog, found.passages, found.signals.in_period, found.signals.own)
        return np.asarray(by_time * ranker.worth(found.traits, self.weights))

    def _conclusions_of(self, passages: Numbers, scope: Scope) -> Numbers:
        """The opening passages of their turns' conclusions."""
        catalog = self._catalog
        firsts = catalog.conclusions(passages)
        found = union([firsts[catalog["siblings"][firsts] > depth] + depth for depth in range(_CONCLUSION_PASSAGES)])
        return found[scope.allowed[found]]

    def _spread(self, passages: Numbers, scores: Scores) -> Numbers:
        """The best `SEEDS`, counting a drawer's passages as one so that a huge drawer cannot take every place."""
        order, firsts = self._leading(passages, scores, SEEDS)
        return union([passages[order[firsts]], passages[order[: SEEDS // 2]]])

    def _leading(self, passages: Numbers, scores: Scores, drawers: int) -> tuple[Numbers, Numbers]:
        """The places of the best passages, best first, and where among them each of the best `drawers` begins."""
        count = 2 * drawers
        while True:  # Sorting them all would take several times as long.
            least = np.partition(scores, -count)[-count] if count < len(scores) else -np.inf
            order = np.flatnonzero(scores >= least)
            order = order[np.argsort(-scores[order], kind="stable")]
            _, firsts = np.unique(self._catalog["drawer"][passages[order]], return_index=True)
            if len(firsts) >= drawers or count >= len(scores):
                return order, np.sort(firsts)[:drawers]
            count *= 4

    def _with_neighbours(self, passages: Numbers, scope: Scope) -> Numbers:
        pool = union([passages, *signals.neighbours_of(self._catalog, passages)])
        return pool[scope.allowed[pool]]

    def _said_then(self, query: Query, scope: Scope, keywords: KeywordScores) -> Numbers:
        """Passages from a time that the query names, even if they share no word with it."""
        said, inside = self._catalog["said"], np.zeros(self._catalog.size if query.periods else 0, np.bool_)
        for period in query.periods:
            inside |= (said >= int(period.start.timestamp())) & (said < int(period.end.timestamp()))
        passages = np.flatnonzero(inside & scope.allowed[: len(inside)]).astype(np.int32)
        by_people = self._catalog["voice"][passages] <= VOICES.index("assistant")
        return best(passages, keywords.by_passage[passages] * bool(query.topic) + 0.1 * by_people, SEEDS)

    def _in_period(self, query: Query, passages: Numbers) -> Scores:
        said, closeness = self._catalog["said"][passages], np.zeros(len(passages), np.float32)
        for period in query.periods:
            early = (period.start.timestamp() - said) / (_DAYS_OF_GRACE[0] * _DAY)
            late = (said + 1 - period.end.timestamp()) / (_DAYS_OF_GRACE[1] * _DAY)
            outside = np.maximum(early, late)
            closeness = np.maximum(closeness, np.where(outside <= 0, 1, 0.6 * np.clip(1 - outside, 0, 1)))
        return closeness

    def _best_of_each_drawer(self, passages: Numbers, scores: Scores, query: Query, limit: int) -> list[Hit]:
        order, firsts = self._leading(passages, scores, max(limit, READ))
        chosen = order[union([firsts, np.arange(min(READ, len(order)))])]
        loaded = self._store.index.passages(passages[chosen].tolist())
        pairs = zip(passages[chosen].tolist(), scores[chosen].tolist(), strict=True)
        candidates = (Hit(loaded[number], score) for number, score in pairs if number in loaded)
        return best_of_each_drawer(candidates, query, self.weights)

    def _by_punctuation(self, query: Query, where: Filter, limit: int) -> Found:
        text, hits = query.text.strip(), []
        for drawer in self._store.drawers.containing(text.replace("\0", "\ufffd"), where, limit) if text else ():
            at = max(drawer.text.find(text), 0)
            start, stop = next(span for span in cut(drawer.text, PROSE_CHARS) if at < span[1])
            hits.append(Hit(Passage(0, drawer, start, stop), 1.0))
        return Found(hits, not hits, query)


def _in_order(hits: list[Hit], order: Order) -> list[Hit]:
    if order == "relevance":
        return hits
    return sorted(hits, key=lambda hit: (hit.passage.drawer.said_at, hit.passage.number), reverse=order == "newest")
