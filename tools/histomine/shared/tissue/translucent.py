"""Thin marker ink, whose colour tissue can have too. Images are RGB at 16 µm/px, with white glass."""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from histomine.shared.tissue.morphology import Mask, close, dilate, erode
from histomine.shared.tissue.stains import optical_density

_SQUARE = np.ones((7, 7), np.uint8)  # about 0.1 mm; a marker's line is wider
_RIM_PX = 4
_LEAST_PIXELS = 200
_VEIL_LEVELS = 160, 125, 90
_LEAST_STEP, _MOST_TINT = 0.15, 1.42
_MOST_ROUGHNESS = 0.1  # change of density between neighbours, over density; tissue has 0.2 to 2

Box = tuple[slice, slice]


def _pieces(mask: Mask) -> Iterator[tuple[Box, Mask, Mask]]:
    """For each large piece: a box around it, and in that box the piece and a band just outside it."""
    if not mask.any():
        return
    _, labels, sizes, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    for label in np.flatnonzero(sizes[1:, cv2.CC_STAT_AREA] >= _LEAST_PIXELS) + 1:
        left, top, width, height, _ = sizes[label]
        box = np.s_[
            max(top - _RIM_PX, 0) : top + height + _RIM_PX, max(left - _RIM_PX, 0) : left + width + _RIM_PX
        ]
        piece = labels[box] == label
        yield box, piece, dilate(piece, _RIM_PX) & ~dilate(piece, 1)


def find_veils(balanced: NDArray[np.uint8], stained: Mask) -> Mask:
    """Black ink over tissue leaves no bright spot, and at its edge all three channels step down alike.

    Dense tissue differs from the tissue beside it by the colour of a stain.
    """
    brightest = cv2.max(cv2.extractChannel(balanced, 0), cv2.extractChannel(balanced, 2))
    ceiling = cv2.morphologyEx(brightest, cv2.MORPH_CLOSE, _SQUARE)
    veils = np.zeros(stained.shape, bool)
    for level in _VEIL_LEVELS:
        for box, piece, band in _pieces(ceiling < level):
            beside = band & stained[box]
            within = piece & stained[box] & dilate(beside, _RIM_PX + 1)
            if np.count_nonzero(beside) > 0.3 * np.count_nonzero(band) and within.any():
                inner, outer = (optical_density(balanced[box][side][None])[0] for side in (within, beside))
                step = np.median(inner, axis=0) - np.median(outer, axis=0)
                if step.min() > max(_LEAST_STEP, step.max() / _MOST_TINT):
                    veils[box] |= close(piece, 3)
    return veils


def find_smears(balanced: NDArray[np.uint8], stained: Mask) -> Mask:
    """Ink on bare glass is colour without structure. So is colloid, but that has tissue around it."""
    green, levels = cv2.extractChannel(balanced, 1), np.arange(256)
    roughness = cv2.blur(cv2.morphologyEx(green, cv2.MORPH_GRADIENT, _SQUARE[:3, :3]), (5, 5))
    allowed = (_MOST_ROUGHNESS * levels * np.log(255 / levels.clip(1))).round().astype(np.uint8)
    smooth = erode(stained & (roughness < cv2.LUT(green, allowed * (levels < 225))), 1)
    smears = np.zeros(stained.shape, bool)
    if smooth.any():
        solid = close(stained, 4)
        for box, piece, band in _pieces(dilate(smooth, 4) & stained):
            if np.count_nonzero(band & ~solid[box]) > 0.4 * np.count_nonzero(band):
                smears[box] |= piece
    has_tissue = smears.any() and erode(stained & ~dilate(smears, 2), 3).any()
    return smears & has_tissue
