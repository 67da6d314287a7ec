"""knn: exact Euclidean neighbours."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np
from measurement import Array, Inputs, Measurement, Peer, repeat
from sklearn.neighbors import NearestNeighbors


def knn_inputs() -> Inputs:
    """Return 2,000 queries and 50,000 points; the time is linear in the number of queries."""
    rng = np.random.default_rng(0)
    points, queries = (rng.random((n, 1000), np.float32) for n in (50_000, 2000))
    return {"points": points, "queries": queries, "k": np.array([100])}


def knn_peers(inputs: Inputs) -> Iterator[Peer]:
    """Yield brute-force searches; quality is the recall of 100 queries against float64."""
    points, queries, k = inputs["points"], inputs["queries"], inputs["k"].item()

    def by_sklearn(points: Array, queries: Array) -> Array:
        model = NearestNeighbors(n_neighbors=k, algorithm="brute").fit(points)
        return np.asarray(model.kneighbors(queries, return_distance=False))

    def by_numpy(points: Array, queries: Array) -> Array:
        half_norms = np.einsum("ij,ij->i", points, points) / 2
        scores = np.empty((1000, len(points)), points.dtype)
        found = []
        for start in range(0, len(queries), len(scores)):
            block = queries[start : start + len(scores)]
            for row in np.matmul(block, points.T, out=scores[: len(block)]):
                nearest = np.subtract(half_norms, row, out=row).argpartition(k)[:k]
                found.append(nearest[row[nearest].argsort()])
        return np.array(found)

    def measure(search: Callable[[Array, Array], Array]) -> Measurement:
        seconds, found = repeat(lambda: search(points, queries), 3, 6)
        exact = by_numpy(points.astype(float), queries[:100].astype(float))
        recall = np.mean([np.isin(a, b) for a, b in zip(exact, found, strict=False)])
        return seconds, {"queries": len(queries), "recall": float(recall)}

    yield Peer("sklearn/brute", "sklearn", lambda: measure(by_sklearn))
    yield Peer("numpy/sgemm-argpartition", "numpy", lambda: measure(by_numpy))
