"""How close passages are to a query in meaning. Whatever the model, cosines are on the default one's scale."""

import math

import numpy as np

from hindbrain.search.catalog import Mask, Numbers, Scores, best
from hindbrain.search.cosine_scale import Scale
from hindbrain.search.embedder import Embedder, Vector
from hindbrain.search.vector_scan import VectorScan

# Unrelated texts reach about this cosine, so it is where the scale of meaning starts.
_CHANCE_COSINE = 0.15
_CLOSE_COSINE = 0.42  # A best match below this gets less than the full score.
_MANY = 500
_CHANCE_PER_DECADE = 0.08
_EXAMPLES = 4
_MERELY_NEAR = 500
_FEWEST_FOR_FEEDBACK = 100


class Meaning:
    """One query's closeness to the nearest passages, and to any others that are asked about."""

    def __init__(self, scan: VectorScan, query: Vector, allowed: Mask, feedback: float, scale: Scale) -> None:
        self._scan, self._scale = scan, scale
        near, vectors = scan.unit_vectors(scan.candidates(query, allowed), len(query))
        cosines = scale.of(_products(vectors, query))
        self.top_cosine = _as_if_among_many(float(cosines.max()), len(near)) if len(near) else 0.0
        self._query, self._offset = query, np.float32(0)
        if len(near) >= _FEWEST_FOR_FEEDBACK:
            # Move the query towards the nearest few passages. The offset keeps the cosines on the same scale.
            rows = np.arange(len(near), dtype=np.int32)
            examples, average = (
                vectors[best(rows, cosines, count)].mean(axis=0) for count in (_EXAMPLES, _MERELY_NEAR)
            )
            step = (feedback * (examples - average)).astype(np.float32)
            self._query, self._offset = query + step, (step * average).sum()
        self._cosines = np.full(len(allowed), np.nan, np.float32)
        self._cosines[near] = scale.of(_products(vectors, self._query) - self._offset)
        self.related = near[cosines > _CHANCE_COSINE]
        self.closeness = self._cosines[self.related]

    def scores(self, passages: Numbers) -> Scores:
        """By passage number, from 0 to 1 for `passages`; NaN for those without a vector. To be called once."""
        known, values = self._scan.cosines(self._query, passages[np.isnan(self._cosines[passages])])
        self._cosines[known] = self._scale.of(values - self._offset)
        span = float(np.nanmax(self._cosines[passages], initial=_CLOSE_COSINE)) - _CHANCE_COSINE
        self._cosines[passages] = np.maximum(self._cosines[passages] - _CHANCE_COSINE, 0) / span
        return self._cosines


def meaning_of(query: str, embedder: Embedder, scan: VectorScan, allowed: Mask, feedback: float) -> Meaning | None:
    """None if the model does not know the query's language: keywords alone then rank, and decide what is weak."""
    if not embedder.languages.knows(query):
        return None
    return Meaning(scan, embedder.embed_query(query), allowed, feedback, embedder.scale)


def _products(vectors: Scores, query: Vector) -> Scores:
    return np.asarray(np.einsum("ij,j->i", vectors, query))


def _as_if_among_many(top_cosine: float, passages: int) -> float:
    """Raises the cosine in a small palace, where a close match by chance is less likely. Never 0."""
    return max(top_cosine + _CHANCE_PER_DECADE * max(0.0, math.log10(_MANY / passages)), 0.01)
