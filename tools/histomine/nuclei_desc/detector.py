"""Nucleus centres, as the peaks of a five-layer convolutional filter.

The repository's `training/` fitted its weights to tiles of BRCA-M2C, labelled for Abousamra et al., ICCV 2021
(BSD-3 licence), and to simulated tiles.
"""

from functools import cache
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

DETECTOR_MPP = 0.5
WEIGHTS = Path(__file__).with_name("detector.npz")
CHANNELS = 12
DILATIONS = (1, 2, 4, 2, 1)
_SURROUNDINGS_PX = (101, 101)
_LEAST_CONTRAST = 0.06
_PEAK_FOOTPRINT = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))
_STRIP_PX = 4096

Plane = NDArray[np.float32]
Layers = list[NDArray[np.float32]]
"""Each is outputs x (inputs + 1), with the bias last. The final one gives the log odds."""


def detector_input(hematoxylin: Plane, eosin: Plane) -> Plane:
    """CHANNELS x rows/2 x columns/2. Both densities are set against their surroundings, which evens out
    the strength of staining; haematoxylin also goes in as it is. Each 2 x 2 block becomes four channels."""
    stains = [np.log(1 + np.float32(np.log(10)) * np.maximum(density, 0)) for density in (hematoxylin, eosin)]
    local = [stain - cv2.blur(stain, _SURROUNDINGS_PX) for stain in stains]
    contrast = np.sqrt(cv2.blur(local[0] ** 2, _SURROUNDINGS_PX) + np.float32(_LEAST_CONTRAST**2))
    planes = np.array([local[0] / contrast, local[1] / contrast, 3 * stains[0] - 1])
    rows, columns = (side // 2 for side in hematoxylin.shape)
    blocks = planes[:, : 2 * rows, : 2 * columns].reshape(3, rows, 2, columns, 2)
    return blocks.transpose(0, 2, 4, 1, 3).reshape(CHANNELS, rows, columns)


def activations(layers: Layers, planes: Plane) -> list[Plane]:
    """The input, then each layer's output: its input plus its rectified response. Outside is zero.

    With a frame round the rows laid end to end, each of a pixel's neighbours is a fixed step away.
    """
    frame, (_, rows, columns) = max(DILATIONS), planes.shape
    width = columns + frame
    framed = np.zeros((len(layers), CHANNELS, rows + 2 * frame + 2, width), planes.dtype)
    inside = np.s_[..., frame + 1 : frame + 1 + rows, :columns]
    framed[0][inside] = planes
    flat, end = framed.reshape(len(layers), CHANNELS, -1), (frame + 1 + rows) * width
    for depth, (layer, step) in enumerate(zip(layers[:-1], DILATIONS, strict=True)):
        # One product takes three rows to the sums for the left, middle and right column of each window.
        weights = layer[:, :-1].reshape(CHANNELS, CHANNELS, 3, 3).transpose(3, 0, 2, 1)
        by_column = weights.reshape(3 * CHANNELS, -1)
        for start in range((frame + 1) * width, end, _STRIP_PX):  # a strip's copy stays in the CPU's cache
            stop = min(start + _STRIP_PX, end)
            lines = [
                flat[depth, :, start - step + at : stop + step + at]
                for at in (-step * width, 0, step * width)
            ]
            left, middle, right = (by_column @ np.concatenate(lines)).reshape(3, CHANNELS, -1)
            response = left[:, : -2 * step] + middle[:, step:-step]
            response += right[:, 2 * step :]
            response += layer[:, -1:]
            np.maximum(response, 0, out=response)
            np.add(flat[depth, :, start:stop], response, out=flat[depth + 1, :, start:stop])
        framed[depth + 1, ..., columns:] = 0
    return list(framed[inside])


def log_odds(layers: Layers, last_state: Plane) -> Plane:
    return np.asarray(np.einsum("c,cyx->yx", layers[-1][0, :-1], last_state) + layers[-1][0, -1])


@cache
def fitted_layers() -> Layers:
    with np.load(WEIGHTS) as stored:
        return list(stored.values())


def find_centers(hematoxylin: Plane, eosin: Plane, mpp: float, min_score: float) -> NDArray[np.float64]:
    """Column and row of each nucleus, from stain densities. A score is between 0 and 1."""
    zoom, layers = mpp / DETECTOR_MPP, fitted_layers()
    stains = [
        np.asarray(cv2.resize(density, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA), np.float32)
        for density in (hematoxylin, eosin)
    ]
    odds = cv2.GaussianBlur(log_odds(layers, activations(layers, detector_input(*stains))[-1]), (0, 0), 0.8)
    odds = odds + 1e-13 * np.arange(odds.size).reshape(odds.shape)  # so that a plateau is one peak
    peaks = (odds == cv2.dilate(odds, _PEAK_FOOTPRINT)) & (odds > np.log(min_score / (1 - min_score)))
    return np.asarray((2 * np.argwhere(peaks)[:, ::-1] + 1) / zoom - 0.5, np.float64, order="C")
