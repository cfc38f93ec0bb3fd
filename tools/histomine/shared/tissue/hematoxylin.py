"""The haematoxylin image.

JPEG keeps brightness at full resolution and colour at half or less, so unmixing pixel by pixel gives a
texture that depends on which pyramid level was read. Here a pixel's darkness is divided between the stains
in the proportions of the 4 x 4 pixels around it. Where the hue is even, that is the pixel's own unmixing.
"""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from histomine.shared.command.threads import thread_map
from histomine.shared.slides.resample import shrink
from histomine.shared.tissue.clahe import Image, equalize
from histomine.shared.tissue.glass import USUAL_GLASS, sample
from histomine.shared.tissue.mask import OVERVIEW_SHRINK as STEP
from histomine.shared.tissue.stains import unmix

_STRIP_ROWS = 16 * STEP
_BLUR_PX = 0.5  # damps the finest detail, on which scanners, codecs and resampling disagree
_FAINT_DENSITY, _USUAL_RATIO = 0.02, 1.2  # near glass, hue is noise, and the ratio tends to the usual one
_WHITE_PERCENTILE, _HEADROOM, _LEAST_WHITE = 99.5, 1.25, 0.05


def _darkness_table(glass_rgb: ArrayLike) -> NDArray[np.float32]:
    """From a grey level to its optical density."""
    glass = cv2.cvtColor(np.array([[glass_rgb]], np.float32), cv2.COLOR_RGB2GRAY).item()
    return np.asarray(np.log10(glass / np.arange(256).clip(1)).clip(0), np.float32)


def _white_density(
    overview: Image, mask: Image, stain_vectors: Sequence[float], glass_rgb: ArrayLike
) -> float:
    """The density that becomes 255: a little over that of this slide's densest tissue, specks aside."""
    colors = sample(overview, mask[STEP - 1 :: STEP, STEP - 1 :: STEP] > 0)
    if not len(colors):
        return 1.0
    density, _ = unmix(colors[None], stain_vectors, glass_rgb)
    return max(_HEADROOM * float(np.percentile(density, _WHITE_PERCENTILE)), _LEAST_WHITE)


def equalized_hematoxylin(
    rgb: Image,
    mask: Image,
    stain_vectors: Sequence[float],
    tile_px: int,
    clip: float,
    glass_rgb: ArrayLike = USUAL_GLASS,
    overview: Image | None = None,
) -> Image:
    """`mask` is 1 on tissue; the result is 0 elsewhere. `overview` is `rgb` already shrunk, if at hand."""
    small = shrink(rgb, STEP) if overview is None else overview
    scale = 255 / _white_density(small, mask, stain_vectors, glass_rgb)
    darkness = _darkness_table(glass_rgb)
    image = np.zeros(mask.shape, np.uint8)

    def stain_ratio(colors: Image) -> NDArray[np.float32]:
        density, _ = unmix(colors, stain_vectors, glass_rgb)
        dark = cv2.LUT(cv2.cvtColor(colors, cv2.COLOR_RGB2GRAY), darkness)
        ratio = (density + _FAINT_DENSITY * _USUAL_RATIO).clip(0) / (dark + _FAINT_DENSITY)
        ratio = cv2.copyMakeBorder(ratio, 0, 1, 0, 1, cv2.BORDER_REPLICATE)  # for the pixels left over
        return np.asarray(cv2.resize(ratio, None, fx=STEP, fy=STEP))

    def fill(top: int) -> None:
        rows = slice(top, top + _STRIP_ROWS)
        left, _, width, _ = cv2.boundingRect(mask[rows])
        if not width:
            return
        y, x = max(top // STEP - 1, 0), max(left // STEP - 1, 0)
        stop_y, stop_x = rows.stop // STEP + 1, (left + width) // STEP + 2
        grey = cv2.cvtColor(rgb[y * STEP : stop_y * STEP, x * STEP : stop_x * STEP], cv2.COLOR_RGB2GRAY)
        dark = cv2.LUT(cv2.GaussianBlur(grey, (3, 3), _BLUR_PX), darkness)
        density = dark * stain_ratio(small[y:stop_y, x:stop_x])[: dark.shape[0], : dark.shape[1]]
        scaled = cv2.convertScaleAbs(density[top - y * STEP :][:_STRIP_ROWS], alpha=scale)
        block = rows, slice(x * STEP, stop_x * STEP)
        np.multiply(scaled, mask[block], image[block])

    list(thread_map(fill, range(0, len(mask), _STRIP_ROWS)))
    equalize(image, mask, tile_px, clip)
    return image
