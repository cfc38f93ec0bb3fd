"""A slide's tissue, in one call."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from histomine.shared.annotations import rasterize, read_regions
from histomine.shared.slides.reader import Slide
from histomine.shared.slides.resample import shrink
from histomine.shared.tissue.mask import OVERVIEW_SHRINK, UnfitImageError, segment
from histomine.shared.tissue.morphology import Mask
from histomine.shared.tissue.options import TissueOptions
from histomine_schemas.errors import InputError

WORKING_MPP = 4.0
_IGNORED_CLASS = "ignore*"


@dataclass(frozen=True)
class SlideTissue:
    """`rgb` and `mask` (1 is tissue) cover the slide's bounds at `mpp`. `overview` is `rgb` shrunk."""

    mpp: float
    rgb: NDArray[np.uint8]
    mask: NDArray[np.uint8]
    overview: NDArray[np.uint8]
    glass_rgb: NDArray[np.float64]
    artefact_share: float


def roi_mask(roi: Path, shape: tuple[int, int], pixel_level0: float, classes: tuple[str, ...] = ()) -> Mask:
    """The annotations of the given classes (default: all), less those of QuPath's class `Ignore*`."""
    regions = read_regions(roi)
    names = [(region.class_name or "").casefold() for region in regions]
    wanted = {name.casefold() for name in classes} or set(names) - {_IGNORED_CLASS}
    if not wanted & set(names):
        found = ", ".join(sorted({region.class_name or "unclassified" for region in regions}))
        raise InputError(roi, f"has no region to keep (its classes: {found})", "name one with --roi-class")
    inside, ignored = (
        rasterize(
            [region for region, name in zip(regions, names, strict=True) if name in chosen],
            shape,
            pixel_level0,
        )
        for chosen in (wanted, {_IGNORED_CLASS} - wanted)
    )
    return inside & ~ignored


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
        mask &= roi_mask(roi, (height, width), mpp / slide.mpp_level0, options.roi_class)
        if not mask.any():
            remedy = "give this slide's annotations, in level-0 pixels as QuPath exports them"
            raise InputError(roi, f"covers none of the tissue of {slide.path.name}", remedy)
    share = np.count_nonzero(found.artefacts) / np.count_nonzero(found.artefacts | found.tissue)
    return SlideTissue(mpp, rgb, mask, overview, found.glass_rgb, share)
