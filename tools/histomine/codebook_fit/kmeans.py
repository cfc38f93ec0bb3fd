"""k-means by scikit-learn: a search on mini-batches, then a few steps on all the points.

Points are float32 with their mean removed, so that distances by dot product keep their precision.
"""

import warnings

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import KMeans, MiniBatchKMeans
from sklearn.exceptions import ConvergenceWarning

Points = NDArray[np.float32]

_BATCH = 4096
_FULL_STEPS = 10


def kmeans(points: Points, k: int, rng: np.random.Generator) -> tuple[Points, float]:
    """Centres, and the points' total squared distance to them."""
    # No reassignment: it would move the centres of rare patterns to common ones.
    search = MiniBatchKMeans(
        k, batch_size=_BATCH, reassignment_ratio=0, compute_labels=False, random_state=rng.integers(2**32)
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # of too few distinct points
        found = KMeans(k, init=search.fit(points).cluster_centers_, max_iter=_FULL_STEPS).fit(points)
    return found.cluster_centers_, float(found.inertia_)
