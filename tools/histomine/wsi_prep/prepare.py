"""From a slide's path to the content of its prep file."""

from dataclasses import asdict
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from histomine.shared.command.messages import say
from histomine.shared.command.provenance import provenance
from histomine.shared.slides.color_tiles import encode_color
from histomine.shared.slides.files import default_slide_id, slide_files
from histomine.shared.slides.reader import open_slide
from histomine.shared.tissue.detect import SlideTissue, find_tissue
from histomine.shared.tissue.hematoxylin import equalized_hematoxylin
from histomine.shared.tissue.options import TissueOptions
from histomine.wsi_prep.options import ImageOptions
from histomine_schemas.identity import identify, identify_by_sample
from histomine_schemas.prep import Prep, PrepHeader

_THUMBNAIL_PX = 1024
_BLURRED_RATIO = 1.25


def _thumbnail(tissue: SlideTissue) -> NDArray[np.uint8]:
    source = tissue.overview if max(tissue.overview.shape) >= _THUMBNAIL_PX / 2 else tissue.rgb
    scale = min(_THUMBNAIL_PX / max(source.shape), 1)
    size = [max(round(side * scale), 1) for side in source.shape[1::-1]]
    return np.asarray(cv2.resize(source, size, interpolation=cv2.INTER_AREA))


def prepare(
    path: Path,
    slide_id: str | None,
    mpp: float | None,
    default_mpp: float | None,
    roi: Path | None,
    tissue_options: TissueOptions,
    options: ImageOptions,
) -> Prep:
    with open_slide(path, mpp, default_mpp) as slide:
        tissue = find_tissue(slide, tissue_options, roi, options.working_mpp)
    if slide.mpp_level0 > _BLURRED_RATIO * tissue.mpp:
        say(f"{path.name} is coarser than {tissue.mpp:g} µm/px: don't compare its texture with finer scans'.")
    hematoxylin = equalized_hematoxylin(
        tissue.rgb,
        tissue.mask,
        tissue_options.stain_vectors,
        round(options.clahe_tile_um / tissue.mpp),
        options.clahe_clip,
        tissue.glass_rgb,
        tissue.overview,
    )
    inputs = [*map(identify_by_sample, slide_files(path)), *([identify(roi)] if roi else [])]
    given = {"mpp": slide.mpp_level0 if slide.mpp_given else None}
    header = PrepHeader(
        **provenance("wsi-prep", given | asdict(tissue_options) | asdict(options), inputs),
        slide_id=slide_id or default_slide_id(path),
        mpp=tissue.mpp,
        mpp_level0=slide.mpp_level0,
        mpp_overridden=slide.mpp_given,
        size_level0=slide.size_level0,
        origin_level0=slide.origin_level0,
        level=slide.level_for(tissue.mpp).index,
        tissue_area_mm2=np.count_nonzero(tissue.mask) * tissue.mpp**2 / 1e6,
        glass_rgb=tissue.glass_rgb.tolist(),
        artefact_share=tissue.artefact_share,
    )
    color = (None, None) if options.no_color else encode_color(tissue.rgb, tissue.mask)
    return Prep(header, hematoxylin, tissue.mask, _thumbnail(tissue), *color)
