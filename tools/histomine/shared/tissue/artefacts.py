"""Pen, coverslip edges and dust, told from tissue by their colour.

Haematoxylin, eosin and blood all absorb green best. The rules use each channel's share of the optical
density, which does not depend on how thick or dark a thing is.
"""

from collections.abc import Sequence
from enum import IntFlag

import cv2
import numpy as np
from numpy.typing import NDArray

from histomine.shared.tissue.morphology import Mask, close, dilate, erode
from histomine.shared.tissue.options import H_AND_E
from histomine.shared.tissue.stains import optical_density, unlike_stains

_BINS = 64
# A fringe colour is ink only where ink's own colours fill this share of the square around it.
_REACH_PX, _CORE_SHARE = 51, 0.08


class _Color(IntFlag):
    """Each ink has colours that it alone has, and a fringe that tissue can have too."""

    DARK = 1
    DARK_FRINGE = 2
    RED = 4
    RED_FRINGE = 8


def _color_table(stain_vectors: Sequence[float]) -> NDArray[np.float32]:
    levels = (np.arange(_BINS) * 256 // _BINS + 2).astype(np.uint8)
    colors = np.stack(np.meshgrid(levels, levels, levels, indexing="ij"), axis=-1)
    density = optical_density(colors.reshape(1, -1, 3))[0]
    total = density @ np.ones(3, np.float32)
    red, green, blue = density.T / total
    brown = (blue > green) & (green > red + 0.05) & (green > 0.3)  # melanin, haemosiderin
    grey_or_green = (total > 0.45) & (green < 0.35) & ~brown
    black_on_tissue = (total > 2.2) & (green < 0.39) & (blue > 0.29) & ~brown
    blue_ink = (total > 0.2) & (red > 0.56) | (total > 0.45) & (red > 0.49)
    blue_on_tissue = (total > 1.2) & (red > 0.45) & (blue < 0.15)
    red_ink = (total > 1.4) & (red < 0.07) & (blue > 0.82 * green)  # blood lets more blue through
    red_on_tissue = (total > 2.6) & (red < 0.11) & (blue > 0.75 * green)
    rules = {
        _Color.DARK: grey_or_green | black_on_tissue | blue_ink | blue_on_tissue,
        _Color.DARK_FRINGE: (total > 0.2) & ((green < 0.39) | (red > green)) & ~brown,
        _Color.RED: red_ink | red_on_tissue,
        _Color.RED_FRINGE: (total > 0.2) & (red < 0.16) & (blue > 0.75 * green),
    }
    table = sum(rule * np.float32(color) for color, rule in rules.items())
    if tuple(stain_vectors) != H_AND_E:
        table *= unlike_stains(density, stain_vectors)
    return np.reshape(table, (_BINS,) * 3).astype(np.float32)


def find_artefacts(balanced: NDArray[np.uint8], stain_vectors: Sequence[float]) -> Mask:
    """`balanced` is RGB at 16 µm/px, with white glass."""
    table = cv2.Mat(_color_table(stain_vectors), wrap_channels=False)  # type: ignore[no-untyped-call]
    colors = np.asarray(cv2.calcBackProject([balanced], [0, 1, 2], table, [0, 256] * 3, 1), np.uint8)
    marks = np.zeros(colors.shape, bool)
    for core_color, fringe_color in (_Color.DARK, _Color.DARK_FRINGE), (_Color.RED, _Color.RED_FRINGE):
        core = dilate(erode(colors & np.uint8(core_color) > 0, 1), 1)
        if core.any():
            near = cv2.blur(core * np.uint8(255), (_REACH_PX, _REACH_PX)) > 255 * _CORE_SHARE
            marks |= core | dilate(erode(near & (colors & np.uint8(fringe_color) > 0), 1), 1)
    return close(marks, 3)
