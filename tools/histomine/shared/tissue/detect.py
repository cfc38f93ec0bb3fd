"""A slide's tissue, in one call."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from histomine.shared.slides.reader import Slide
from histomine.shared.slides.resample import shrink
from histomine.shared.tissue.mask import OVERVIEW_SHRINK, UnfitImageError, segment
from histomine.shared.tissue.morphology import Mask
from histomine.shared.tissue.options import TissueOptions
from histomine.shared.tissue.roi import within_roi
from histomine_schemas.errors import InputError

WORKING_MPP = 4.0


@dataclass(frozen=True)
class SlideTissue:
    """`rgb` and `mask` (1 is tissue) cover the slide's bounds at `mpp`. `overview` is `rgb` shrunk."""

    mpp: float
    rgb: NDArray[np.uint8]
    mask: NDArray[np.uint8]
    overview: NDArray[np.uint8]
    glass_rgb: NDArray[np.float64]
    artefact_share: float


def _enlarge(mask: Mask, shape: tuple[int, ...]) -> NDArray[np.uint8]:
    rows, columns = (np.arange(side) // OVERVIEW_SHRINK for side in shape[:2])
    return mask.view(np.uint8).take(columns, axis=1, mode="clip").take(rows, axis=0, mode="clip")


def find_tissue(
    slide: Slide, options: TissueOptions | None = None, roi: Path | None = None, mpp: float = WORKING_MPP
) -> SlideTissue:
    """Refuses a slide that is blank or not H&E, and a `roi` (GeoJSON) that misses the tissue."""
    options = options or TissueOptions()
    width, height = slide.size_at(mpp)
    if min(width, height) < OVERVIEW_SHRINK:
        raise InputError(
            slide.path, f"is under {mpp * OVERVIEW_SHRINK:g} µm across", "check its scale (--mpp)"
        )
    rgb = slide.read_whole(mpp)
    overview = shrink(rgb, OVERVIEW_SHRINK)
    try:
        found = segment(overview, mpp * OVERVIEW_SHRINK, options)
    except UnfitImageError as error:
        raise InputError(slide.path, *error.args) from error
    mask = _enlarge(found.tissue, rgb.shape)
    if roi:
        mask = within_roi(mask, mpp, slide, roi, options)
    share = np.count_nonzero(found.artefacts) / np.count_nonzero(found.artefacts | found.tissue)
    return SlideTissue(mpp, rgb, mask, overview, found.glass_rgb, share)
