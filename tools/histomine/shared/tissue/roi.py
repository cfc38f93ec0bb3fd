"""Cutting a tissue mask down to a user's annotations, read as QuPath means them."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from histomine.shared.annotations import Region, rasterize, read_regions
from histomine.shared.command.messages import say
from histomine.shared.slides.reader import Slide
from histomine.shared.tissue.options import TissueOptions
from histomine_schemas.errors import InputError


def _lineage(class_name: str | None) -> list[str]:
    """`Tumor: Invasive` derives from `Tumor`."""
    return [part.strip() for part in (class_name or "unclassified").casefold().split(":")]


def _kept_and_cut(roi: Path, classes: tuple[str, ...]) -> tuple[list[Region], list[Region]]:
    """QuPath ignores the classes that end in a star. Of these, `Region*` only marks an area."""
    regions, wanted = read_regions(roi), [_lineage(name) for name in classes]
    kept, cut = [], []
    for region in regions:
        lineage = _lineage(region.class_name)
        matches = [name for name in wanted if lineage[: len(name)] == name]
        stars = {part for part in lineage if part.endswith("*")} - {"region*"}
        if stars.difference(*matches):
            cut.append(region)
        elif matches or not wanted:
            kept.append(region)
    if wanted and not kept:
        found = ", ".join(sorted({region.class_name or "unclassified" for region in regions}))
        raise InputError(roi, f"has no region to keep (its classes: {found})", "name one with --roi-class")
    return kept, cut


def _likely_origin(roi: Path, slide: Slide, mask: NDArray[np.uint8], mpp: float, drawn: list[Region]) -> str:
    """An origin is ruled out when the drawing misses the tissue, or leaves both it and the scanned area."""
    assert slide.sparse_bounds
    pixel = mpp / slide.mpp_level0
    left, top, right, bottom = (round(edge / pixel) for edge in slide.sparse_bounds)
    inside = rasterize(drawn, mask.shape, pixel)
    scanned = mask[top:bottom, left:right] > 0
    parts = {"image": inside[top:bottom, left:right], "tiles": inside[: len(scanned), : scanned.shape[1]]}
    on_tissue = {origin: np.count_nonzero(part & scanned) for origin, part in parts.items()}
    likely = [
        origin
        for origin, part in parts.items()
        if on_tissue[origin] >= 0.8 * max(on_tissue.values())
        or (on_tissue[origin] and np.count_nonzero(part) >= 0.9 * np.count_nonzero(inside))
    ]
    if len(likely) > 1 and any(on_tissue.values()):
        cause = (
            f"fits {slide.path.name} in two places: that TIFF has absent tiles, and programs count either "
            "from the image's corner or from that of the tiles present"
        )
        remedy = "give wsi-prep --roi-origin image (QuPath up to 0.7) or --roi-origin tiles (later versions)"
        raise InputError(roi, cause, remedy)
    say(f"{slide.path.name} has absent tiles; {roi.name} is read with --roi-origin {likely[0]}.")
    return likely[0]


def within_roi(
    mask: NDArray[np.uint8], mpp: float, slide: Slide, roi: Path, options: TissueOptions
) -> NDArray[np.uint8]:
    """`mask` covers the slide at `mpp`. A file of ignored regions alone keeps all the other tissue."""
    kept, cut = _kept_and_cut(roi, options.roi_class)
    corner, pixel = (0, 0), mpp / slide.mpp_level0
    if slide.sparse_bounds:
        origin = options.roi_origin or _likely_origin(roi, slide, mask, mpp, kept or cut)
        if origin == "tiles":
            corner = -slide.sparse_bounds[0], -slide.sparse_bounds[1]
    inside = ~rasterize(cut, mask.shape, pixel, corner)
    if kept:
        inside &= rasterize(kept, mask.shape, pixel, corner)
    left = mask * inside
    if not left.any():
        remedy = "give this slide's annotations, in level-0 pixels as QuPath exports them"
        raise InputError(roi, f"covers none of the tissue of {slide.path.name}", remedy)
    return left
