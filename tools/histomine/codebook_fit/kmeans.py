"""k-means by scikit-learn: a search on a sample, then a few steps on all the points.

Points are float32 with their mean removed, so that distances by dot product keep their precision.
"""

import warnings

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigh
from sklearn.cluster import KMeans, kmeans_plusplus
from sklearn.exceptions import ConvergenceWarning

Points = NDArray[np.float32]

_START_POINTS, _TRIALS = 5000, 16
_SEARCH_POINTS, _SEARCH_STEPS = 40_000, 100
_SMALL_STEPS, _FULL_STEPS, _WIDE_STEPS = 30, 10, 3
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
    # It is of too few distinct points, which a resample may have. Catching it would not be thread-safe.
    warnings.filterwarnings("ignore", category=ConvergenceWarning)
    found = KMeans(len(centers), init=centers, max_iter=steps, tol=0).fit(points)
    return found.cluster_centers_, float(found.inertia_)


def kmeans(points: Points, k: int, rng: np.random.Generator) -> tuple[Points, float]:
    """Centres, and the points' total squared distance to them."""
    if (axes := search_axes(points)) is not None:
        return _lloyd(points, kmeans(points @ axes.T, k, rng)[0] @ axes, _WIDE_STEPS)
    sample = points[rng.permutation(len(points))[:_SEARCH_POINTS]]
    # With the usual few trials a centre, one start in five leaves two clear classes under one centre.
    centers, _ = kmeans_plusplus(
        sample[: max(_START_POINTS, 10 * k)].astype(np.float64),
        k,
        n_local_trials=_TRIALS,
        random_state=rng.integers(2**32),
    )
    if len(sample) == len(points):
        return _lloyd(sample, centers, _SMALL_STEPS)
    return _lloyd(points, _lloyd(sample, centers, _SEARCH_STEPS)[0], _FULL_STEPS)
