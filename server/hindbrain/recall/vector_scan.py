"""Nearest passages by meaning: a scan of sign bits picks candidates, and their int8 vectors decide."""

import numpy as np
from numpy.typing import NDArray

from hindbrain.palace.errors import DamagedIndexError
from hindbrain.palace.store import Store
from hindbrain.recall.catalog import Mask, Numbers, Scores, grown
from hindbrain.recall.embedder import Vector, sign_bits

CANDIDATES = 1_000
_SCAN_BLOCK = 32_768  # Small enough for the working arrays to stay in the processor's cache.


class VectorScan:
    def __init__(self, store: Store, model: str) -> None:
        self._store = store
        self.model = model
        self._count = 0
        self._passages: Numbers = np.zeros(0, np.int32)
        self._words: NDArray[np.uint64] | None = None  # One row for each 64 bits of a sketch.

    def candidates(self, query: Vector, allowed: Mask) -> Numbers:
        wanted = np.frombuffer(sign_bits(query), np.uint64)
        self._refresh(len(wanted))
        passages = self._passages[: self._count]
        passages = passages[: np.searchsorted(passages, len(allowed))]
        inside = allowed[passages]
        if self._words is None or np.count_nonzero(inside) <= CANDIDATES:
            return passages[inside]
        words = self._words[:, : len(passages)]
        if np.count_nonzero(inside) < len(passages) // 4:
            words, passages = words[:, inside], passages[inside]
            inside = inside[inside]
        distances = _hamming(words, wanted)
        distances[~inside] = 64 * len(wanted) + 1
        # Distances are small whole numbers, so counting finds the cut faster than partitioning.
        cut = np.searchsorted(np.cumsum(np.bincount(distances)), CANDIDATES)
        near = np.flatnonzero(distances <= cut)
        return passages[near[np.argsort(distances[near], kind="stable")[:CANDIDATES]]]

    def cosines(self, query: Vector, passages: Numbers) -> tuple[Numbers, Scores]:
        """For those of `passages` that have a vector."""
        rows = self._store.vectors.get(self.model, passages.tolist())
        packed = np.frombuffer(b"".join([data for _, data in rows]), np.int8)
        if len(packed) != len(rows) * len(query):
            raise _damaged()
        vectors = packed.reshape(len(rows), len(query)).astype(np.float32)
        norms = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
        # einsum stays on one core, where a matrix product would wake BLAS's thread pool.
        cosines = np.einsum("ij,j->i", vectors, query) / np.maximum(norms, 1)
        return np.array([number for number, _ in rows], np.int32), cosines

    def _refresh(self, width: int) -> None:
        last = int(self._passages[self._count - 1]) if self._count else 0
        count, packed = self._store.vectors.sketches(self.model, last)
        if not count:
            return
        record = np.dtype([("passage", "<u4"), ("words", "<u8", (width,))])
        if len(packed) != count * record.itemsize:
            raise _damaged()
        records = np.frombuffer(packed, record)
        if np.any(records["passage"][1:] < records["passage"][:-1]):
            records = records[np.argsort(records["passage"])]
        start, self._count = self._count, self._count + count
        self._passages = grown(self._passages, self._count)
        self._words = grown(np.zeros((width, 0), np.uint64) if self._words is None else self._words, self._count)
        self._passages[start : self._count] = records["passage"]
        self._words[:, start : self._count] = records["words"].T


def _hamming(words: NDArray[np.uint64], wanted: NDArray[np.uint64]) -> NDArray[np.uint16]:
    distances = np.zeros(words.shape[1], np.uint16)
    for start in range(0, len(distances), _SCAN_BLOCK):
        block = distances[start : start + _SCAN_BLOCK]
        for row, word in zip(words[:, start : start + _SCAN_BLOCK], wanted, strict=True):
            block += np.bitwise_count(row ^ word)
    return distances


def _damaged() -> DamagedIndexError:
    return DamagedIndexError("The vectors are damaged. The text is safe: run `hindbrain reindex`.")
