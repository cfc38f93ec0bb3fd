"""How the training windows spread around their centres, which soft shares and the maps' sketches rest on."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from histomine.codebook_fit.kmeans import Points, principal_axes, sample_rows
from histomine.shared.descriptors.nearest import nearest_centers

_SKETCH_AXES = 32
_LEAST_SCALE = 1e-3  # of the columns' mean: what varies less is rounding


@dataclass(frozen=True)
class WindowSpread:
    scale: Points
    soft_width: float
    axes: Points


def spread(points: Points, centers: Points, labels: NDArray[np.intp], standardise: bool) -> WindowSpread:
    deviations = np.sqrt(np.einsum("ij,ij->j", points, points, dtype=np.float64) / len(points))
    scale = (
        np.maximum(deviations, _LEAST_SCALE * deviations.mean()) if standardise else np.ones_like(deviations)
    )
    scale, rows = scale.astype(np.float32), sample_rows(len(points))
    sample, centers = points[rows] / scale, centers / scale
    width = float(nearest_centers(sample, centers)[1].mean())
    sample -= centers[labels[rows]]
    return WindowSpread(scale, width, principal_axes(sample, _SKETCH_AXES))
