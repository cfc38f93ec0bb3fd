"""Changes of scale that all end with the same blur: that of averaging over the final pixel."""

import cv2
import numpy as np
from numpy.typing import NDArray

_STRIP_ROWS = 128


def shrink(image: NDArray[np.uint8], factor: int) -> NDArray[np.uint8]:
    """Average over squares of `factor` pixels. Partial squares at the right and bottom are dropped."""
    out = np.empty((image.shape[0] // factor, image.shape[1] // factor, *image.shape[2:]), np.uint8)
    for top in range(0, len(out), _STRIP_ROWS):
        target = out[top : top + _STRIP_ROWS]
        strip, left = image[top * factor : (top + len(target)) * factor, : out.shape[1] * factor], factor
        while left > 1:
            step = left if left % 2 else 2  # OpenCV halves four times faster than it quarters
            size = strip.shape[1] // step, strip.shape[0] // step
            strip, left = np.asarray(cv2.resize(strip, size, interpolation=cv2.INTER_AREA)), left // step
        target[:] = strip
    return out


def rescale(image: NDArray[np.uint8], ratio: float) -> NDArray[np.uint8]:
    """Make pixels `ratio` times as wide, which is under 2. `image` is overwritten."""
    if ratio > 1:
        side = (ratio**2 - 1) / 24  # adds the variance by which the new pixel's box exceeds the old one's
        taps = np.array([side, 1 - 2 * side, side])
        cv2.sepFilter2D(image, -1, taps, taps, image)
    return np.asarray(cv2.resize(image, None, fx=1 / ratio, fy=1 / ratio, interpolation=cv2.INTER_CUBIC))
