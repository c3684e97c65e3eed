"""Nearest passages by meaning: a scan of sign bits picks candidates, and their int8 vectors decide."""

import threading

import numpy as np
from numpy.typing import NDArray

from hindbrain.base.errors import DamagedIndexError
from hindbrain.palace.store import Store
from hindbrain.search.catalog import Mask, Numbers, Scores, best, grown
from hindbrain.search.embedder import Vector, sign_bits
from hindbrain.search.kept_vectors import DAMAGED, KeptVectors

CANDIDATES = 1_600
_FROM_AN_INDEX = 1_000  # The most that pgvector gives.
_SHORTLIST = 28_000
_SAMPLE_STEP = 13
INDEXED_ABOVE = 12_000  # Passages in scope. Fewer are scanned even where the store has an index.
_SIGNS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1).astype(np.float32) * 2 - 1  # By byte.
_SCAN_BLOCK = 32_768  # Small enough for the working arrays to stay in the processor's cache.


class VectorScan:
    def __init__(self, store: Store, model: str) -> None:
        self._store = store
        self._vectors = KeptVectors(store, model)
        self._scanning = threading.Lock()  # A refresh moves sketches.
        self.model = model
        self._count = 0
        self._whole_to = 0
        self._passages: Numbers = np.zeros(0, np.int32)
        self._words: NDArray[np.uint64] | None = None  # One row for each 64 bits of a sketch.
        self._last_filter: tuple[Mask, Mask] | None = None  # By passage, and by sketch.

    def candidates(self, query: Vector, allowed: Mask) -> Numbers:
        if (near := self._from_index(query, allowed)) is not None:
            return near
        with self._scanning:
            return self._scanned(query, allowed)

    def _scanned(self, query: Vector, allowed: Mask) -> Numbers:
        wanted = np.frombuffer(sign_bits(query), np.uint64)
        self._refresh(len(wanted))
        passages = self._passages[: self._count]
        passages = passages[: np.searchsorted(passages, np.int32(len(allowed)))]
        if self._last_filter is None or self._last_filter[0] is not allowed:
            self._last_filter = allowed, allowed.take(passages)
        inside = self._last_filter[1]
        count = int(np.count_nonzero(inside))
        if self._words is None or count <= CANDIDATES:
            return passages[inside]
        rows = _shortlist(self._words[:, : len(passages)], wanted, inside, count)
        return best(passages[rows], _agreement(self._words.take(rows, axis=1), query), CANDIDATES)

    def cosines(self, query: Vector, passages: Numbers) -> tuple[Numbers, Scores]:
        """For those of `passages` that have a vector."""
        known, vectors = self.unit_vectors(passages, len(query))
        # einsum stays on one core, where a matrix product would wake BLAS's thread pool.
        return known, np.einsum("ij,j->i", vectors, query)

    def unit_vectors(self, passages: Numbers, width: int) -> tuple[Numbers, Scores]:
        known, packed = self._vectors.get(passages, width)
        vectors = packed.astype(np.float32)
        vectors /= np.maximum(np.sqrt(np.einsum("ij,ij->i", vectors, vectors)), 1)[:, None]
        return known, vectors

    def _from_index(self, query: Vector, allowed: Mask) -> Numbers | None:
        """Candidates from the store's vector index. It cannot filter, so None if the filter would drop many."""
        if np.count_nonzero(allowed) <= max(INDEXED_ABOVE, len(allowed) // 2):
            return None
        near = np.array(self._store.vectors.nearest(self.model, sign_bits(query), _FROM_AN_INDEX), np.int32)
        near = near[near < len(allowed)]
        near = near[allowed[near]]
        return near if len(near) > _FROM_AN_INDEX * 3 // 4 else None

    def _refresh(self, width: int) -> None:
        # While a backlog is worked through, sketches arrive in any order, so that stretch is read again.
        whole_to = self._store.vectors.whole_to(self.model)
        start = int(np.searchsorted(self._passages[: self._count], np.int32(self._whole_to), "right"))
        count, packed = self._store.vectors.sketches(self.model, self._whole_to)
        if not count:
            return
        record = np.dtype([("passage", "<u4"), ("words", "<u8", (width,))])
        if len(packed) != count * record.itemsize:
            raise DamagedIndexError(DAMAGED)
        records = np.frombuffer(packed, record)
        if np.any(records["passage"][1:] < records["passage"][:-1]):
            records = records[np.argsort(records["passage"])]
        self._count, self._whole_to, self._last_filter = start + count, whole_to, None
        self._passages = grown(self._passages, self._count)
        self._words = grown(np.zeros((width, 0), np.uint64) if self._words is None else self._words, self._count)
        self._passages[start : self._count] = records["passage"]
        self._words[:, start : self._count] = records["words"].T


def _shortlist(words: NDArray[np.uint64], wanted: NDArray[np.uint64], inside: Mask, count: int) -> NDArray[np.intp]:
    """About `_SHORTLIST` of the `count` rows inside: those with the fewest bits that differ from the query's."""
    if count <= _SHORTLIST:
        return np.flatnonzero(inside)
    if count < len(inside) // 8:
        rows = np.flatnonzero(inside)
        return rows[_shortlist(words.take(rows, axis=1), wanted, np.ones(count, np.bool_), count)]
    distances = _hamming(words, wanted)
    # Counting a sample finds the cut many times faster than partitioning all.
    sample = distances[::_SAMPLE_STEP][inside[::_SAMPLE_STEP]]
    within = np.cumsum(np.bincount(sample, minlength=64 * len(wanted) + 1))
    return np.flatnonzero((distances <= int(np.searchsorted(within, _SHORTLIST // _SAMPLE_STEP))) & inside)


def _agreement(words: NDArray[np.uint64], query: Vector) -> Scores:
    """The query's product with each sketch's signs. Unlike a count of bits, it knows which dimensions matter."""
    by_byte = np.einsum("ij,kj->ik", np.pad(query, (0, -len(query) % 64)).reshape(-1, 8), _SIGNS)
    sketches = words.view(np.uint8).reshape(len(words), -1, 8)
    total = np.zeros(words.shape[1], np.float32)
    for place, products in enumerate(by_byte):
        total += products.take(sketches[place // 8, :, place % 8])
    return total


def _hamming(words: NDArray[np.uint64], wanted: NDArray[np.uint64]) -> NDArray[np.uint16]:
    distances = np.zeros(words.shape[1], np.uint16)
    for start in range(0, len(distances), _SCAN_BLOCK):
        block = distances[start : start + _SCAN_BLOCK]
        for row, word in zip(words[:, start : start + _SCAN_BLOCK], wanted, strict=True):
            block += np.bitwise_count(row ^ word)
    return distances
