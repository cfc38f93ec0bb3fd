"""Thin marker ink, whose colour tissue can have too. Images are RGB at 16 µm/px, with white glass."""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from histomine.shared.tissue.morphology import Mask, close, dilate, erode
from histomine.shared.tissue.stains import optical_density

_SQUARE = np.ones((7, 7), np.uint8)  # about 0.1 mm; a marker's line is wider
_RIM_PX = 4
_SOFT_EDGE_PX = 7  # ink lies on the coverslip, out of focus
_LEAST_PIXELS, _CORE_SHARE = 200, 0.1
_VEIL_LEVELS = 160, 125, 90
_LEAST_STEP, _MOST_TINT = 0.15, 1.42
_OPAQUE_LEVEL, _STEP_TOLERANCE = 40, 0.35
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


def _step(balanced: NDArray[np.uint8], stained: Mask, piece: Mask, band: Mask) -> NDArray[np.floating]:
    """The rise in density from the tissue beside a piece to its rim. Zero with little tissue beside it."""
    beside = band & stained
    within = piece & stained & dilate(beside, _RIM_PX + 1)
    if np.count_nonzero(beside) <= 0.3 * np.count_nonzero(band) or not within.any():
        return np.zeros(3)
    inner, outer = (optical_density(balanced[side][None])[0] for side in (within, beside))
    return np.asarray(np.median(inner, axis=0) - np.median(outer, axis=0))


def _find_veils(balanced: NDArray[np.uint8], stained: Mask) -> Mask:
    """Black ink over tissue leaves no bright spot, and at its edge all three channels step down alike.

    Dense tissue differs from the tissue beside it by the colour of a stain.
    """
    brightest = cv2.max(cv2.extractChannel(balanced, 0), cv2.extractChannel(balanced, 2))
    ceiling = cv2.morphologyEx(brightest, cv2.MORPH_CLOSE, _SQUARE)
    veils = np.zeros(stained.shape, bool)
    for level in _VEIL_LEVELS:
        for box, piece, band in _pieces(ceiling < level):
            step = _step(balanced[box], stained[box], piece, band)
            if step.min() > max(_LEAST_STEP, step.max() / _MOST_TINT):
                veils[box] |= close(piece, 3)
    return veils


def _find_smooth(balanced: NDArray[np.uint8]) -> Mask:
    green, levels = cv2.extractChannel(balanced, 1), np.arange(256)
    roughness = cv2.blur(cv2.morphologyEx(green, cv2.MORPH_GRADIENT, _SQUARE[:3, :3]), (5, 5))
    allowed = (_MOST_ROUGHNESS * levels * np.log(255 / levels.clip(1))).round().astype(np.uint8)
    return np.asarray(roughness < cv2.LUT(green, allowed * (levels < 225)))


def _find_smears(smooth: Mask, stained: Mask) -> Mask:
    """Ink on bare glass is colour without structure. So is colloid, but that has tissue around it."""
    cores = erode(stained & smooth, 1)
    smears = np.zeros(stained.shape, bool)
    if np.count_nonzero(cores) <= _CORE_SHARE * _LEAST_PIXELS:
        return smears
    wide = [
        (box, piece, band)
        for box, piece, band in _pieces(dilate(dilate(cores, 3), _SOFT_EDGE_PX - 3) & stained)
        if np.count_nonzero(cores[box] & piece) > _CORE_SHARE * np.count_nonzero(piece)
    ]
    if wide:
        solid = erode(close(stained, 4), 3)  # less the last, faint part of a soft edge
        for box, piece, band in wide:
            if np.count_nonzero(band & ~solid[box]) > 0.4 * np.count_nonzero(band):
                smears[box] |= piece
    has_tissue = smears.any() and erode(stained & ~dilate(smears, 2), 3).any()
    return smears & has_tissue


def _half_width(piece: Mask) -> float:
    return float(cv2.distanceTransform(np.pad(piece, 1).view(np.uint8), cv2.DIST_L2, 3).max())


def _follow_strokes(balanced: NDArray[np.uint8], stained: Mask, ink: Mask, smooth: Mask) -> Mask:
    """A stroke shows its colour on glass. Where it runs on, it darkens the tissue by that colour."""
    followed = np.zeros(stained.shape, bool)
    bare = erode(ink & smooth, 1)
    if np.count_nonzero(bare) < _LEAST_PIXELS:
        return followed
    ceiling = cv2.morphologyEx(balanced, cv2.MORPH_CLOSE, _SQUARE)
    strokes = sorted(_pieces(bare), key=lambda found: -np.count_nonzero(found[1]))
    colors: list[NDArray[np.float64]] = []
    for at, stroke, _ in strokes:
        color = np.median(balanced[at][stroke], axis=0)
        if color.min() < _OPAQUE_LEVEL or any(np.abs(color - seen).max() < 20 for seen in colors):
            continue
        colors.append(color)
        density, widest = np.log10(255 / color), 1.5 * (_half_width(stroke) + _SOFT_EDGE_PX)
        darker = cv2.inRange(ceiling, np.zeros(3), 1.05 * color + 5) > 0
        for box, piece, band in _pieces(darker & ~dilate(bare, 3)):
            if (dilate(piece, 5) & bare[box]).any() and _half_width(piece) < widest:
                step = _step(balanced[box], stained[box], piece, band & ~darker[box] & ~ink[box])
                if np.abs(step - density).max() < _STEP_TOLERANCE * density.max():
                    followed[box] |= dilate(piece, 1)
    return followed


def find_thin_ink(balanced: NDArray[np.uint8], stained: Mask, marks: Mask) -> Mask:
    """`marks` is the ink that its colour gave away, and `stained` is without it."""
    smooth = _find_smooth(balanced)
    smears = _find_smears(smooth, stained)
    return (
        smears | _find_veils(balanced, stained) | _follow_strokes(balanced, stained, marks | smears, smooth)
    )
