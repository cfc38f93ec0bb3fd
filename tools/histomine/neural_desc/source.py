"""An open slide with its tissue, taken from a prep file or found afresh."""

from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from histomine.shared.slides.files import default_slide_id, slide_files
from histomine.shared.slides.reader import Slide, open_slide
from histomine.shared.tissue.detect import find_tissue
from histomine.shared.tissue.prepared import options_of_prep, require_own_prep
from histomine_schemas.hdf5 import read_hdf5
from histomine_schemas.header import InputIdentity
from histomine_schemas.identity import identify_by_sample
from histomine_schemas.prep import PrepHeader


@dataclass(frozen=True)
class Source:
    """`mask` is non-zero on tissue, and covers the slide's bounds. Close `slide` after use."""

    slide: Slide
    slide_id: str
    mask: NDArray[np.uint8]
    mask_mpp: float
    glass_rgb: NDArray[np.float64]
    inputs: list[InputIdentity]


def open_source(path: Path, prep: Path | None, slide_id: str | None, mpp: float | None) -> Source:
    header, arrays = read_hdf5(prep, PrepHeader, only=["mask"]) if prep else (None, {})
    with ExitStack() as opened:
        slide = opened.enter_context(open_slide(path, mpp or (header.mpp_level0 if header else None)))
        inputs = [identify_by_sample(part) for part in slide_files(path)]
        if prep and header:
            require_own_prep(prep, header, slide, inputs)
            glass = np.array(header.glass_rgb or find_tissue(slide, options_of_prep(prep, header)).glass_rgb)
            inputs.append(identify_by_sample(prep))
            source = Source(slide, slide_id or header.slide_id, arrays["mask"], header.mpp, glass, inputs)
        else:
            found = find_tissue(slide)
            slide_id = slide_id or default_slide_id(path)
            source = Source(slide, slide_id, found.mask, found.mpp, found.glass_rgb, inputs)
        opened.pop_all()
    return source
