"""The product's ranking with its shortcuts off: every passage is a candidate, and every vector is compared."""

from collections.abc import Iterator, Sequence
from datetime import datetime

import numpy as np

from hindbrain.operations.session import Palace
from hindbrain.palace.records import Filter
from hindbrain.palace.store import Store
from hindbrain.search.catalog import Mask, Numbers, Scope, Scores, best
from hindbrain.search.embedder import Vector
from hindbrain.search.hits import Hit
from hindbrain.search.query import parse_query
from hindbrain.search.searcher import Searcher
from hindbrain.search.vector_scan import CANDIDATES, VectorScan

TOP = 10
_BATCH = 50_000


class FullScan(VectorScan):
    """For a palace whose passages are numbered from 1 and all have vectors."""

    def __init__(self, store: Store, model: str, size: int, width: int) -> None:
        super().__init__(store, model)
        self._all = np.zeros((size + 1, width), np.float32)
        for start in range(1, size + 1, _BATCH):
            numbers, data = zip(*store.vectors.get(model, range(start, min(start + _BATCH, size + 1))), strict=True)
            block = np.frombuffer(b"".join(data), np.int8).reshape(-1, width).astype(np.float32)
            self._all[list(numbers)] = block / np.linalg.norm(block, axis=1, keepdims=True)

    def candidates(self, query: Vector, allowed: Mask) -> Numbers:
        """The truly nearest. The searcher then asks for the cosine of every other passage that it ranks."""
        return best(*self.cosines(query, np.flatnonzero(allowed).astype(np.int32)), CANDIDATES)

    def cosines(self, query: Vector, passages: Numbers) -> tuple[Numbers, Scores]:
        is_few = len(passages) < len(self._all) // 4
        return passages, self._all[passages] @ query if is_few else (self._all @ query)[passages]


class Exhaustive(Searcher):
    def __init__(self, store: Store, scan: FullScan) -> None:
        self._full_scan = scan
        super().__init__(store)

    def _start_anew(self, generation: str) -> None:
        super()._start_anew(generation)
        self._scan = self._full_scan

    def _with_neighbours(self, passages: Numbers, scope: Scope) -> Numbers:
        return passages

    def _spread(self, passages: Numbers, scores: Scores) -> Numbers:
        return passages[:0]  # `_said_then` has them.

    def _best_of_each_drawer(self, passages: Numbers, scores: Scores, *others: object) -> list[Hit]:
        """Sorts only the head, which changes nothing where every drawer is one passage."""
        head = np.sort(best(np.arange(len(passages)), scores, 1_000))
        return super()._best_of_each_drawer(passages[head], scores[head], *others)

    def _said_then(self, query: object, scope: Scope, *others: object) -> Numbers:
        """One of the sources of candidates, here made to give them all."""
        return np.flatnonzero(scope.allowed).astype(np.int32)


def kept_shares(palace: Palace, size: int, groups: Sequence[Sequence[tuple[str, Filter]]]) -> Iterator[float]:
    """For each group of searches, the share of the exhaustive top drawers that the product also has at its top."""
    embedder, now = palace.model.embedder(), datetime.now().astimezone()
    exhaustive = Exhaustive(palace.store, FullScan(palace.store, embedder.identity, size, len(embedder.embed(""))))

    def top(searcher: Searcher, text: str, where: Filter) -> set[str]:
        return {hit.passage.drawer.id for hit in searcher.search(parse_query(text, now), where, TOP, embedder).hits}

    for searches in groups:
        pairs = [(top(exhaustive, *search), top(palace.searcher, *search)) for search in searches]
        yield sum(len(wanted & found) for wanted, found in pairs) / sum(len(wanted) for wanted, _ in pairs)
