"""Giving every slide the same two stains, by one linear map of optical density.

The map is fixed by two things that any H&E section has, however little: dark nuclei, and cytoplasm or fibres
rich in eosin. A slide's mean colour and overall percentiles would follow how much of each it has.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from histomine.shared.tissue.stains import optical_density

METHOD = "nuclei-and-eosin"
Densities = NDArray[np.floating]

_NUCLEI, _EOSIN = np.array([[0.62, 0.88, 0.52], [0.18, 0.42, 0.24]])
_REFERENCE_GLASS = 245
_NUCLEUS_SHARE, _EOSIN_SHARE = 0.005, 0.25  # of a square of 64 µm; the first is about one nucleus
_HUE_NOISE, _HUE_KEPT = 0.12, 0.6
_LUMA = np.array([0.3, 0.59, 0.11])
_MAX_GAIN = 4.0


def _landmark(density: Densities, strength: Densities, share: float) -> Densities:
    """The colour of each square's strongest pixels, averaged over the squares in which they are strong.

    The very strongest squares are left out, since folds, pigment and ink are among them.
    """
    count = max(round(share * strength.shape[1]), 1)
    strongest = np.argpartition(strength, -count, axis=1)[:, -count:]
    colors = np.take_along_axis(density, strongest[..., None], axis=1).mean(axis=1)
    peaks = np.take_along_axis(strength, strongest, axis=1).mean(axis=1).clip(1e-3)
    weights = peaks**6 * (peaks <= np.quantile(peaks, 0.97, method="lower"))
    return np.asarray(np.average(colors, axis=0, weights=weights))


def landmarks(sample: NDArray[np.uint8], glass_rgb: NDArray[np.float64]) -> Densities:
    """Red, green and blue density of nuclei, then of eosin-rich tissue, from squares x rows x columns x 3."""
    density = optical_density(sample.reshape(len(sample), -1, 3)) - np.log10(255 / glass_rgb)
    red, green = density[..., 0], density[..., 1]
    nuclei = _landmark(density, red, _NUCLEUS_SHARE)  # eosin lets nearly all red through
    return np.array([nuclei, _landmark(density, green * nuclei[0] - red * nuclei[1], _EOSIN_SHARE)])


def _onto_reference_stains() -> Densities:
    """Keeps darkness, and part of the hue from nuclei to eosin. Other hue is mostly scanner and JPEG."""
    colors = np.column_stack([_NUCLEI + _EOSIN, _NUCLEI / (_NUCLEI @ _LUMA) - _EOSIN / (_EOSIN @ _LUMA)])
    measures = np.array([_LUMA, colors[:, 1]])
    return np.asarray(colors * [1, _HUE_KEPT] @ np.linalg.solve(measures @ colors, measures))


def fit(sample: NDArray[np.uint8], glass_rgb: NDArray[np.float64]) -> Densities:
    """The 3 x 4 affine map of density: a gain for each channel, then a shear that leaves nuclei alone."""
    nuclei, eosin = landmarks(sample, glass_rgb)
    gains = _NUCLEI / np.maximum(nuclei, _NUCLEI / _MAX_GAIN)
    eosin = eosin * gains
    hue = eosin - _NUCLEI * (eosin @ _NUCLEI) / (_NUCLEI @ _NUCLEI)
    shear = np.eye(3) + np.outer(_EOSIN - eosin, hue) / (hue @ hue + _HUE_NOISE**2)
    matrix = _onto_reference_stains() @ shear * gains
    return np.column_stack([matrix, matrix @ np.log10(glass_rgb / 255)])


def apply(transform: Densities, windows: NDArray[np.uint8]) -> NDArray[np.uint8]:
    exponent, normalized = -np.log(10) * transform, np.empty_like(windows)
    for window, out in zip(windows, normalized, strict=True):
        light = cv2.exp(cv2.transform(optical_density(window), exponent))
        cv2.convertScaleAbs(light, out, _REFERENCE_GLASS)
    return normalized
