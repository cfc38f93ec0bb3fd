"""From a slide and its map to the content of a gallery file."""

from pathlib import Path

import numpy as np
import simplejpeg
from numpy.typing import NDArray

from histomine.gallery_cut.choose import quotas, spaced
from histomine.gallery_cut.options import GalleryOptions
from histomine.shared.command.provenance import provenance
from histomine.shared.command.threads import thread_map
from histomine.shared.slides.files import slide_files
from histomine.shared.slides.reader import Slide, open_slide
from histomine.shared.tissue.prepared import require_own_prep
from histomine_schemas.codebook import Codebook, read_codebook
from histomine_schemas.errors import InputError
from histomine_schemas.gallery import Gallery, GalleryExample, GalleryHeader
from histomine_schemas.hdf5 import read_hdf5
from histomine_schemas.identity import identify, identify_by_sample
from histomine_schemas.label_map import LabelMap, read_label_map
from histomine_schemas.prep import PrepHeader

_QUALITY = 80
_LARGEST_PICTURE_PX = 2048
_NEAR_A_LEVEL = 0.03
_MOST_OFF_SLIDE = 0.05


def _read_prep(path: Path, slide_id: str) -> PrepHeader:
    prep, _ = read_hdf5(path, PrepHeader, only=())
    if prep.slide_id != slide_id:
        cause = f"is of the slide `{prep.slide_id}`, and the map is of `{slide_id}`"
        raise InputError(path, cause, "give the files of one slide, or correct codebook-recode's --slide-id")
    return prep


def _windows_level0(label_map: LabelMap, slide: Slide) -> tuple[NDArray[np.float64], float]:
    """The windows' corners, from the corner of the slide's bounds, and their side."""
    header = label_map.header
    scale = 1 / slide.mpp_level0 if header.position_unit == "um" else 1
    side = header.window_size or header.cell_size
    return (label_map.coords - (side - header.cell_size) / 2) * scale - slide.origin_level0, side * scale


def _picture_mpp(slide: Slide, wanted: float, side_um: float) -> float:
    """A level within a few percent serves as it is, which is sharper and quicker than resampling it."""
    mpp = max(wanted, slide.mpp_level0, side_um / _LARGEST_PICTURE_PX)
    whole = slide.mpp_level0 * round(mpp / slide.mpp_level0)
    return whole if abs(whole / mpp - 1) < _NEAR_A_LEVEL else mpp


def _choose(
    label_map: LabelMap,
    codebook: Codebook,
    corners: NDArray[np.float64],
    usable: NDArray[np.bool_],
    apart: float,
    options: GalleryOptions,
) -> list[int]:
    """Rows of the map: for each codeword, those nearest its centre."""
    labels, count = label_map.labels, len(codebook.centers)
    rng = np.random.default_rng([options.seed, *label_map.header.slide_id.encode()])
    part = options.examples / (options.study_size or len(codebook.header.slide_ids) or 1)
    usual = np.full(count, 1 / count) if codebook.share is None else codebook.share
    wanted = quotas(np.bincount(labels, minlength=count) / len(labels), usual, part, rng)
    distances = rng.random(len(labels)) if label_map.distances is None else label_map.distances
    chosen = []
    for codeword in np.flatnonzero(wanted):
        own = np.flatnonzero(usable & (labels == codeword))
        chosen += spaced(own[np.argsort(distances[own], kind="stable")], corners, wanted[codeword], apart)
    return chosen


def cut_gallery(
    path: Path, map_path: Path, codebook_path: Path, prep_path: Path | None, options: GalleryOptions
) -> Gallery:
    label_map, codebook = read_label_map(map_path), read_codebook(codebook_path)
    slide_id, codebook_id = label_map.header.slide_id, codebook.header.codebook_id
    if label_map.header.codebook_id != codebook_id:
        cause = f"was made with another codebook than {codebook_path.name}"
        raise InputError(map_path, cause, "give that codebook, or recode the slide with this one")
    parts = [*map(identify_by_sample, slide_files(path))]
    prep = _read_prep(prep_path, slide_id) if prep_path else None
    others = [identify(codebook_path), *(identify_by_sample(file) for file in (map_path, prep_path) if file)]
    with open_slide(path, options.mpp or (prep.mpp_level0 if prep else None)) as slide:
        if prep_path and prep:
            require_own_prep(prep_path, prep, slide, parts)
        corners, side = _windows_level0(label_map, slide)
        on_slide = np.all((corners > -side) & (corners < slide.size_level0), axis=1)
        if not on_slide.any() or on_slide.mean() < 1 - _MOST_OFF_SLIDE:
            cause = f"has {np.count_nonzero(~on_slide):,} windows outside {path.name}"
            raise InputError(map_path, cause, "give the slide that its descriptors were made from")
        mpp = _picture_mpp(slide, options.picture_mpp, side * slide.mpp_level0 + 2 * options.margin_um)
        pixel_level0 = mpp / slide.mpp_level0
        window_px, margin_px = max(round(side / pixel_level0), 1), round(options.margin_um / mpp)
        picture_px, margin_level0 = window_px + 2 * margin_px, margin_px * pixel_level0
        chosen = _choose(label_map, codebook, corners, on_slide, side + 2 * margin_level0 - 2, options)

        def cut(row: int) -> bytes:
            x, y = (corners[row] - margin_level0).tolist()
            rgb = np.ascontiguousarray(slide.read(x, y, picture_px, picture_px, mpp))
            return bytes(simplejpeg.encode_jpeg(rgb, _QUALITY, colorsubsampling="420"))

        jpegs = list(thread_map(cut, chosen))
    examples = [
        GalleryExample(
            codeword=label_map.labels[row],
            x_level0=corners[row, 0] + slide.origin_level0[0],
            y_level0=corners[row, 1] + slide.origin_level0[1],
            distance=None if label_map.distances is None else label_map.distances[row],
        )
        for row in chosen
    ]
    header = GalleryHeader(
        **provenance("gallery-cut", options, parts + others),
        slide_id=slide_id,
        codebook_id=codebook_id,
        mpp=mpp,
        window_px=window_px,
        margin_px=margin_px,
        examples=examples,
    )
    return Gallery(header, jpegs)
