"""Stain unmixing, after Ruifrok and Johnston. Densities are base-10 logarithms."""

from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from histomine.shared.tissue.options import H_AND_E


@lru_cache
def _unmixing_matrix(stain_vectors: tuple[float, ...]) -> NDArray[np.float64]:
    """Rows that turn an RGB density into the first stain, the second, and what neither explains."""
    first, second = np.reshape(stain_vectors, (2, 3))
    stains = np.array([first, second, np.cross(first, second)])
    return np.linalg.inv(stains / np.linalg.norm(stains, axis=1, keepdims=True)).T


_DENSITY = np.log10(255 / np.arange(256).clip(1)).astype(np.float32)


def optical_density(rgb: NDArray[np.uint8]) -> NDArray[np.float32]:
    """Relative to pure white."""
    return np.asarray(cv2.LUT(rgb, _DENSITY))


def unmix(
    rgb: NDArray[np.uint8], stain_vectors: Sequence[float] = H_AND_E, glass: ArrayLike = (255, 255, 255)
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Haematoxylin and eosin densities of a rows x columns x 3 image: 0 on `glass`, and not clipped."""
    matrix = _unmixing_matrix(tuple(stain_vectors))
    affine = np.column_stack([matrix, matrix @ np.log10(np.divide(glass, 255))])
    hematoxylin, eosin, _ = cv2.split(cv2.transform(optical_density(rgb), affine))
    return np.asarray(hematoxylin), np.asarray(eosin)


def unlike_stains(density: NDArray[np.float32], stain_vectors: Sequence[float]) -> NDArray[np.bool_]:
    """Which rows of RGB density are more than 25 degrees from every mixture of the two stains."""
    stains = np.reshape(stain_vectors, (2, 3))
    first, second = stains / np.linalg.norm(stains, axis=1, keepdims=True)
    mixtures = np.linspace(first, second, 8)
    mixtures /= np.linalg.norm(mixtures, axis=1, keepdims=True)
    nearest = (mixtures @ density.T).max(axis=0)
    return np.asarray(nearest < np.cos(np.radians(25)) * np.linalg.norm(density, axis=1))
