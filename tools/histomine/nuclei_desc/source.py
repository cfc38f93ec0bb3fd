"""An open slide with its tissue mask, taken from a prep file or found afresh."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from histomine.nuclei_desc.options import COARSEST_MPP
from histomine.shared.slides.files import default_slide_id, slide_files
from histomine.shared.slides.reader import Slide, open_slide
from histomine.shared.tissue.detect import find_tissue
from histomine.shared.tissue.options import H_AND_E, TissueOptions
from histomine.shared.tissue.prepared import options_of_prep, require_own_prep
from histomine.shared.tissue.roi import within_roi
from histomine_schemas.errors import InputError
from histomine_schemas.hdf5 import read_hdf5
from histomine_schemas.header import InputIdentity
from histomine_schemas.identity import identify, identify_by_sample
from histomine_schemas.prep import PrepHeader

_FIELD_UM = 1000


@dataclass(frozen=True)
class Source:
    """`mask` is non-zero on tissue and covers the slide's bounds; `annotated` if an ROI has cut it down."""

    slide: Slide
    slide_id: str
    mask: NDArray[np.uint8]
    mask_mpp: float
    annotated: bool
    tissue: TissueOptions
    inputs: list[InputIdentity]

    @property
    def is_field(self) -> bool:
        """A small image that someone has already chosen: all of it counts, whatever the mask says."""
        return _is_small(self.slide) and not self.annotated


def _is_small(slide: Slide) -> bool:
    return max(slide.size_level0) * slide.mpp_level0 < _FIELD_UM


def _options_of_prep(path: Path, header: PrepHeader, given: TissueOptions) -> TissueOptions:
    """Those that made the mask, but with any stains and ROI classes that are asked for now."""
    made = options_of_prep(path, header)
    stains = made.stain_vectors if given.stain_vectors == H_AND_E else given.stain_vectors
    return replace(made, stain_vectors=stains, roi_class=given.roi_class or made.roi_class)


@contextmanager
def open_source(
    path: Path,
    prep: Path | None,
    slide_id: str | None,
    mpp: float | None,
    roi: Path | None,
    options: TissueOptions,
) -> Iterator[Source]:
    header, arrays = read_hdf5(prep, PrepHeader, only=["mask"]) if prep else (None, {})
    with open_slide(path, mpp or (header.mpp_level0 if header else None)) as slide:
        if slide.mpp_level0 > COARSEST_MPP:
            cause = f"is too coarse for nuclei: {slide.mpp_level0:.3g} µm/px, and the limit is {COARSEST_MPP}"
            raise InputError(path, cause, "give a scan at 20x or 40x, or correct its scale with --mpp")
        parts = [identify_by_sample(part) for part in slide_files(path)]
        inputs = [*parts, *([identify(roi)] if roi else [])]
        if prep and header:
            require_own_prep(prep, header, slide, parts)
            options, mask = _options_of_prep(prep, header, options), arrays["mask"]
            if roi:
                mask = within_roi(mask, header.mpp, slide, roi, options)
            annotated = bool(roi) or len(header.inputs) > len(parts)
            inputs.append(identify_by_sample(prep))
            yield Source(slide, slide_id or header.slide_id, mask, header.mpp, annotated, options, inputs)
        else:
            if _is_small(slide):  # erosion is sized for sections, and can erase a field
                options = replace(options, erosion_um=0)
            found = find_tissue(slide, options, roi)
            slide_id = slide_id or default_slide_id(path)
            yield Source(slide, slide_id, found.mask, found.mpp, bool(roi), options, inputs)
