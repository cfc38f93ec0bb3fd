"""Bringing a bluish, browned or faded slide to the colours that the mask's rules expect."""

import cv2
import numpy as np
from numpy.typing import NDArray

from histomine.shared.tissue.glass import sample
from histomine.shared.tissue.morphology import Mask, dilate, erode
from histomine.shared.tissue.stains import optical_density

_LEAST_SHARE = 0.002
_FAINT_DENSITY, _MAX_GAIN = 0.07, 4


def _gains(density: NDArray[np.float32]) -> NDArray[np.float64]:
    """By channel. Hues beyond these ranges are those of ink or of other stains, and stay as they are."""
    red, blue = np.median(density[:, ::2] / density[:, 1:2], axis=0)
    gains = np.ones(3)
    if 0.9 < red < 1.5 and blue < 0.7:
        gains[0] = 0.75 / red
    elif 0.75 < blue < 1.1 and red < 0.8:
        gains[2] = 0.6 / blue
    return np.asarray(gains * np.clip(_FAINT_DENSITY / np.percentile(density[:, 1], 90), 1, _MAX_GAIN))


def restored(balanced: NDArray[np.uint8], flat: Mask) -> NDArray[np.uint8] | None:
    """`balanced` has white glass. None for a slide that needs nothing."""
    step = max(balanced.shape) // 512 + 1
    small = np.asarray(cv2.blur(balanced[::step, ::step], (3, 3)), np.uint8)
    red, green, blue = cv2.split(small)
    colored = erode((green < 253) & (cv2.subtract(cv2.max(red, blue), green) > 1), 1)
    colored &= ~dilate(erode(flat[::step, ::step] & (green < 225), 1), 4)  # ink would outvote a faint stain
    if colored.mean() < _LEAST_SHARE:
        return None
    gains = _gains(optical_density(sample(small, colored)[None])[0])
    if (gains == 1).all():
        return None
    table = 255 * (np.arange(256)[:, None, None] / 255) ** gains
    return np.asarray(cv2.LUT(balanced, table.round().astype(np.uint8)))
