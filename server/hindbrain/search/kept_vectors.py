"""Passages' vectors. A search compares thousands, so the first that are read stay in memory."""

import threading

import numpy as np
from numpy.typing import NDArray

from hindbrain.base.errors import DamagedIndexError
from hindbrain.palace.store import Store
from hindbrain.search.catalog import Numbers, grown

DAMAGED = "The vectors are damaged. The text is safe: run `hindbrain reindex`."
_MOST_BYTES = 12_000_000


class KeptVectors:
    """For one generation of the index, in which a passage's vector never changes."""

    def __init__(self, store: Store, model: str) -> None:
        self._store = store
        self._model = model
        self._lock = threading.Lock()
        self._vectors = np.zeros((0, 0), np.int8)
        self._rows: Numbers = np.zeros(0, np.int32)  # By passage. Row 0 stands for none.
        self._count = 1

    def get(self, passages: Numbers, width: int) -> tuple[Numbers, NDArray[np.int8]]:
        """Those of `passages` that have a vector, in order, and their vectors."""
        passages = np.sort(passages)
        with self._lock:
            if not len(self._vectors):
                self._vectors = np.zeros((_MOST_BYTES // width, width), np.int8)
            self._rows = grown(self._rows, int(passages.max(initial=0)) + 1)
            rows = self._rows.take(passages)
        vectors, is_known = self._vectors.take(rows, axis=0), rows > 0
        if not is_known.all():
            read, fresh = self._read(passages[~is_known], width)
            places = np.searchsorted(passages, read)
            vectors[places], is_known[places] = fresh, True
            self._keep(read, fresh)
        return (passages, vectors) if is_known.all() else (passages[is_known], vectors[is_known])

    def _read(self, passages: Numbers, width: int) -> tuple[Numbers, NDArray[np.int8]]:
        rows = self._store.vectors.get(self._model, passages.tolist())
        packed = np.frombuffer(b"".join([data for _, data in rows]), np.int8)
        if len(packed) != len(rows) * width:
            raise DamagedIndexError(DAMAGED)
        return np.array([number for number, _ in rows], np.int32), packed.reshape(len(rows), width)

    def _keep(self, passages: Numbers, vectors: NDArray[np.int8]) -> None:
        with self._lock:
            new = np.flatnonzero(self._rows[passages] == 0)[: len(self._vectors) - self._count]
            rows = np.arange(self._count, self._count + len(new))
            self._vectors[rows], self._rows[passages[new]] = vectors[new], rows
            self._count += len(new)
