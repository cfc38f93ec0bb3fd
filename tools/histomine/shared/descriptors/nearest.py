"""The nearest centre of each descriptor."""

import numpy as np
from numpy.typing import NDArray

_BLOCK_VALUES = 1 << 18


def nearest_centers(
    points: NDArray[np.float32], centers: NDArray[np.float32]
) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """Each point's label and squared distance, in double precision so that near ties fall the right way."""
    middle = centers.mean(axis=0, dtype=np.float64)
    shifted = centers - middle
    weights, offsets = -2 * shifted.T, (shifted**2).sum(axis=1)
    labels, squared = np.empty(len(points), np.intp), np.empty(len(points))
    size = max(_BLOCK_VALUES // max(centers.shape), 64)
    for start in range(0, len(points), size):
        span = slice(start, start + size)
        block = points[span] - middle
        scores = block @ weights
        scores += offsets
        labels[span] = scores.argmin(axis=1)
        squared[span] = scores[np.arange(len(block)), labels[span]] + np.einsum("ij,ij->i", block, block)
    return labels, np.maximum(squared, 0)
