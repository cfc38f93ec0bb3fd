"""Aperio SVS, OME-TIFF and plain TIFF, read without OpenSlide."""

import logging
import math
import re
import struct
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import tifffile
from tifffile import COMPRESSION, PHOTOMETRIC, RESUNIT

from histomine.shared.slides.pyramid import Level, Pyramid, damaged, downsample_of, not_color
from histomine.shared.slides.tiff_tiles import TiffLevel, size_of
from histomine_schemas.errors import InputError

TIFF_SIGNATURES = (b"II*", b"II+", b"MM\x00")
_OME_UNITS_UM = {"µm": 1.0, "μm": 1.0, "um": 1.0, "nm": 1e-3, "mm": 1e3, "cm": 1e4, "m": 1e6}
_TIFF_UNITS_UM = {
    RESUNIT.INCH: 25400,
    RESUNIT.CENTIMETER: 1e4,
    RESUNIT.MILLIMETER: 1e3,
    RESUNIT.MICROMETER: 1,
}

# Damage is reported once, as an InputError.
logging.getLogger("tifffile").addHandler(logging.NullHandler())


def _ome_length(pixels: ElementTree.Element, name: str) -> float:
    return float(pixels.attrib[name]) * _OME_UNITS_UM.get(pixels.get(f"{name}Unit", "µm"), 0)


def _ome_mpp(path: Path, xml: str, full: tuple[int, int]) -> tuple[float, float] | None:
    """Refuses a file of several scans, of which all but one would go unread."""
    images = [
        (
            (int(pixels.attrib["SizeX"]), int(pixels.attrib["SizeY"])),
            (_ome_length(pixels, "PhysicalSizeX"), _ome_length(pixels, "PhysicalSizeY")),
        )
        for pixels in ElementTree.fromstring(xml).iterfind(".//{*}Pixels[@PhysicalSizeX][@PhysicalSizeY]")
    ]
    mpp = next((scale for size, scale in images if size == full), None)
    scans = [size for size, scale in images if scale == mpp and not _is_level_of(size, full)]
    if (count := sum(math.prod(size) > 0.02 * math.prod(full) for size in scans)) > 1:
        raise InputError(path, f"holds {count} separate scans", "export each as a file of its own")
    return mpp


def _stated_mpp(path: Path, tiff: Any, page: Any) -> tuple[float, float] | None:
    if tiff.is_ome and (mpp := _ome_mpp(path, tiff.ome_metadata, size_of(page))):
        return mpp
    if found := re.search(r"\|\s*MPP\s*=\s*(\d*[.,]?\d+)", page.description):
        return (float(found[1].replace(",", ".")),) * 2
    in_microns = tiff.is_imagej and tiff.imagej_metadata.get("unit") in ("micron", "um", "\\u00B5m")
    unit = 1 if in_microns else _TIFF_UNITS_UM.get(page.resolutionunit)
    if unit and "XResolution" in page.tags and min(page.resolution) > 0:
        return unit / page.resolution[0], unit / page.resolution[1]
    return None


def _require_whole_directory(path: Path, tiff: Any) -> None:
    """tifffile stops quietly at a page that is cut off, and the pointer to it is then not zero."""
    tiff.filehandle.seek(tiff.pages.next_page_offset)
    if not tiff.pages or any(tiff.filehandle.read(tiff.tiff.offsetsize)):
        raise damaged(path, "its list of pages is cut short")


def _color_pages(path: Path, series: Any) -> list[Any]:
    page = series.keyframe
    channels = dict(zip(series.axes, series.shape, strict=True)).get("C", 1)
    if page.photometric in (PHOTOMETRIC.RGB, PHOTOMETRIC.YCBCR, PHOTOMETRIC.PALETTE):
        pages = [series.pages[0]]
    elif page.photometric == PHOTOMETRIC.MINISBLACK and len(series.pages) * page.samplesperpixel == 3:
        pages = list(series.pages)
    else:
        raise not_color(
            path, f"a {page.photometric.name} TIFF of {channels * page.samplesperpixel} channel(s)"
        )
    if page.dtype not in ("uint8", "uint16"):
        raise not_color(path, f"a TIFF of {page.dtype} values")
    if page.compression not in tifffile.TIFF.DECOMPRESSORS:
        cause = f"uses TIFF compression {int(page.compression)}, for which there is no decoder"
        raise InputError(path, cause, "export it with JPEG, LZW or Deflate compression")
    if any(page is None or page.parent is not series.parent for page in pages):
        raise InputError(path, "keeps part of its image in other files", "export it as one OME-TIFF file")
    return pages


def _is_level_of(size: tuple[int, int], full: tuple[int, int]) -> bool:
    """Smaller, and of the same proportions up to rounding."""
    return size[0] < full[0] and abs(size[0] * full[1] - size[1] * full[0]) < 2 * max(full)


def _stored_levels(path: Path, tiff: Any) -> list[list[Any]]:
    """The pages of each level, finest first. Labels and overview photographs are left out."""
    main = max(tiff.series, key=lambda series: math.prod(size_of(series.keyframe)))
    full = size_of(main.keyframe)
    levels = {size_of(level.keyframe): _color_pages(path, level) for level in main.levels}
    if not tiff.is_ome:  # tifffile misses levels that are far apart
        levels = {size_of(page.keyframe): [page] for page in tiff.pages if page.keyframe.is_tiled} | levels
    return [levels[size] for size in sorted(levels, reverse=True) if size == full or _is_level_of(size, full)]


def open_tiff(path: Path) -> Pyramid | None:
    """None for the Aperio files that OpenSlide knows better.

    It gets the colours of JPEG 2000 in YCbCr right, and redraws empty tiles, and those made from them.
    """
    with ExitStack() as opened:
        try:
            tiff = opened.enter_context(tifffile.TiffFile(path))
            _require_whole_directory(path, tiff)
            tiff.filehandle.set_lock(True)
            pages = _stored_levels(path, tiff)
            stored = [TiffLevel(path, level) for level in pages]
            if tiff.is_svs and (
                tiff.pages.first.compression == COMPRESSION.APERIO_JP2000_YCBC
                or not all(level.present.all() for level in stored)
            ):
                return None
            bits = stored[0].bits_in_use()
            for level in stored:
                level.bits = bits
            mpp = _stated_mpp(path, tiff, pages[0][0].keyframe)
        except (
            ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RuntimeError, OSError,
            SyntaxError, struct.error,
        ) as error:  # fmt: skip
            raise damaged(path, error) from error
        levels = [
            Level(
                index,
                downsample_of(stored[0].size, level.size) * shrink,
                (level.tile[0] // shrink, level.tile[1] // shrink),
                partial(level.read_into, shrink),
            )
            for index, level in enumerate(stored)
            if not level.has_holes_over(stored[0])
            for shrink in level.shrinks
        ]
        bounds = stored[0].sparse_bounds()
        return Pyramid(levels, stored[0].size, mpp, close=opened.pop_all().close, sparse_bounds=bounds)
