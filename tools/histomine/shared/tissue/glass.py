"""What is not specimen: the glass, and areas that were never scanned. Images are RGB at 16 µm/px."""

from typing import TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

from histomine.shared.tissue.morphology import Mask, dilate, erode

T = TypeVar("T", bound=np.generic)

USUAL_GLASS = 245.0, 245.0, 245.0
_FLAT_LEVELS = 5
_SAMPLE_PIXELS = 200_000


def levels_between(rgb: NDArray[np.uint8], low: float, high: float) -> Mask:
    """In all three channels, ends included."""
    return np.asarray(cv2.inRange(rgb, np.full(3, float(low)), np.full(3, float(high))) > 0)


def find_padding(rgb: NDArray[np.uint8]) -> Mask:
    """The black that some scanners put where they did not look, with its blurred rim."""
    return dilate(erode(levels_between(rgb, 0, 10), 1), 3)


def find_flat(rgb: NDArray[np.uint8]) -> Mask:
    """Pixels with no texture within 40 µm. Even faint tissue has some."""
    spread = cv2.morphologyEx(cv2.extractChannel(rgb, 1), cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8))
    return np.asarray(spread <= _FLAT_LEVELS)


def sample(image: NDArray[T], where: Mask) -> NDArray[T]:
    """An even sample of the pixels in a mask, as rows. It does not change with what lies outside the mask."""
    chosen = np.flatnonzero(where)
    return image.reshape(where.size, -1)[chosen[:: len(chosen) // _SAMPLE_PIXELS + 1]]


def glass_color(rgb: NDArray[np.uint8], flat: Mask) -> NDArray[np.float64] | None:
    """The colour of the brighter flat areas, or None where no glass is in sight.

    Pure white may be padding, so it counts only where there is no other glass.
    """
    white = levels_between(rgb, 254, 255)
    candidates = flat & ~white
    colors = sample(rgb, candidates)
    tint = np.ptp(colors, axis=1)
    is_cast = colors[:, 1] >= colors.min(axis=1) + tint // 4  # yellow or blue; stains absorb green the most
    pale = (colors.min(axis=1) >= 140) & (tint <= 45) | is_cast & (colors[:, 1] >= 150) & (tint <= 110)
    if pale.any() and pale.mean() * np.count_nonzero(candidates) > 0.05 * np.count_nonzero(~white):
        colors = colors[pale]
    elif (flat & white).any():
        return np.full(3, 255.0)
    else:
        colors = colors[pale & (tint <= 10)]  # a little flat pink is colloid, not tinted glass
    if not len(colors):
        return None
    return np.asarray(np.median(colors[colors[:, 1] >= np.median(colors[:, 1])], axis=0))


def _lighting(rgb: NDArray[np.uint8], flat: Mask, glass: NDArray[np.float64]) -> NDArray[np.uint8] | None:
    """The glass's colour everywhere, or None if it is even. A quadratic is too stiff to follow tissue."""
    step = max(flat.shape) // 128 + 1
    wide = cv2.erode(flat.view(np.uint8), np.ones((11, 11), np.uint8))  # pale tissue is flat only in spots
    colors, flat = rgb[::step, ::step], wide[::step, ::step] > 0
    y, x = np.meshgrid(*(np.linspace(-1, 1, side) for side in flat.shape), indexing="ij")
    terms = np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], axis=-1)
    padded = (colors.min(axis=2) >= 254) & (glass.min() < 254)
    surface = np.broadcast_to(glass, colors.shape)
    for tolerance in (25, 12, 6):
        on_glass = flat & ~padded & (np.abs(colors - surface).max(axis=2) <= tolerance)
        if on_glass.mean() < 0.1:
            return None
        surface = terms @ np.linalg.lstsq(terms[on_glass], colors[on_glass])[0]
    low, high = np.percentile(surface[on_glass], [1, 99], axis=0)
    if (high - low).max() < _FLAT_LEVELS:
        return None
    return np.asarray(
        cv2.resize(surface.clip(low, high).round().clip(1, 255).astype(np.uint8), rgb.shape[1::-1])
    )


def white_balance(rgb: NDArray[np.uint8], flat: Mask, glass: NDArray[np.float64]) -> NDArray[np.uint8]:
    """Make the glass white, however it is tinted or lit."""
    lighting = _lighting(rgb, flat, glass)
    if lighting is None:
        return np.asarray(cv2.transform(rgb, np.diag(255 / glass)))
    return np.asarray(cv2.divide(rgb, lighting, scale=255))
