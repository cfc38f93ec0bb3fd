"""k-means by scikit-learn: a search on mini-batches, then a few steps on all the points.

Points are float32 with their mean removed, so that distances by dot product keep their precision.
"""

import warnings

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigh
from sklearn.cluster import KMeans, MiniBatchKMeans, kmeans_plusplus
from sklearn.exceptions import ConvergenceWarning

Points = NDArray[np.float32]

_TRIALS = 16
_BATCH, _FEW_BATCHES = 4096, 6
_FULL_STEPS, _WIDE_STEPS = 10, 3
_SEARCH_WIDTH = 128
_SAMPLE = 10_000


def sample_rows(count: int) -> NDArray[np.int64]:
    """Evenly spaced, and enough for a covariance or a mean."""
    return np.arange(0, count, -(-count // _SAMPLE))


def principal_axes(points: Points, count: int) -> Points:
    """As rows, the strongest first."""
    width = points.shape[1]
    scatter = (points.T @ points).astype(np.float64)
    return eigh(scatter, subset_by_index=(max(width - count, 0), width - 1))[1].T[::-1].astype(np.float32)


def search_axes(points: Points) -> Points | None:
    """The leading principal axes of wide descriptors, on which to search; None for narrow ones."""
    if points.shape[1] <= 2 * _SEARCH_WIDTH:
        return None
    return principal_axes(points[sample_rows(len(points))], _SEARCH_WIDTH)


def _lloyd(points: Points, centers: Points, steps: int) -> tuple[Points, float]:
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # of too few distinct points
        # No tolerance, since scikit-learn would copy the points to work it out.
        found = KMeans(len(centers), init=centers, max_iter=steps, tol=0).fit(points)
    return found.cluster_centers_, float(found.inertia_)


def kmeans(points: Points, k: int, rng: np.random.Generator) -> tuple[Points, float]:
    """Centres, and the points' total squared distance to them."""
    if (axes := search_axes(points)) is not None:
        return _lloyd(points, kmeans(points @ axes.T, k, rng)[0] @ axes, _WIDE_STEPS)
    sample = points[rng.permutation(len(points))[: max(_SAMPLE // 2, 10 * k)]].astype(np.float64)
    seed = rng.integers(2**32)
    # With the usual few trials a centre, one start in five leaves two clear classes under one centre.
    centers, _ = kmeans_plusplus(sample, k, n_local_trials=_TRIALS, random_state=seed)
    if len(points) <= _FEW_BATCHES * _BATCH:
        return _lloyd(points, centers, 2 * _FULL_STEPS)
    # No reassignment: it would move the centres of rare patterns to common ones.
    search = MiniBatchKMeans(
        k, init=centers, batch_size=_BATCH, reassignment_ratio=0, compute_labels=False, random_state=seed
    )
    return _lloyd(points, search.fit(points).cluster_centers_, _FULL_STEPS)
