"""Read any slide at a physical scale."""

import math
from itertools import product
from pathlib import Path
from typing import Self

import cv2
import numpy as np

from histomine.shared.command.threads import thread_count, thread_map
from histomine.shared.slides.files import dicom_files, slide_files
from histomine.shared.slides.openslide_format import dicom_member, open_openslide, vendor_of
from histomine.shared.slides.plain_format import PLAIN_FORMATS, open_plain
from histomine.shared.slides.pyramid import Level, Pyramid, Rgb, require_size
from histomine.shared.slides.resample import rescale, shrink
from histomine.shared.slides.tiff_format import TIFF_SIGNATURES, open_tiff
from histomine_schemas.errors import InputError
from histomine_schemas.header import require_file

_COARSER_ALLOWED = 1.06
_SAME_SCALE = 1e-4
_BLOCK_PX = 1024
_PLAUSIBLE_MPP = 0.05, 10.0
_GIVE_SCALE = "give the µm per pixel with --mpp, or in the slide sheet's `mpp` column"


class Slide:
    """Positions are level-0 pixels from the corner of the bounds, as in QuPath. Close it, or use `with`.

    Add `origin_level0` to get the positions that OpenSlide and the contract files use.
    """

    def __init__(self, path: Path, pyramid: Pyramid, mpp_level0: float, *, mpp_given: bool) -> None:
        self.path, self._pyramid, self.mpp_level0, self.mpp_given = path, pyramid, mpp_level0, mpp_given
        self.sparse_bounds = pyramid.sparse_bounds
        self.size_level0, self.origin_level0 = pyramid.size, pyramid.origin

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._pyramid.close()

    def size_at(self, mpp: float) -> tuple[int, int]:
        """Width and height, in whole pixels of `mpp` µm."""
        width, height = (max(int(side * self.mpp_level0 / mpp + 1e-6), 1) for side in self.size_level0)
        return width, height

    def level_for(self, mpp: float) -> Level:
        """The coarsest level that is fine enough. Of two alike, the stored one is quicker to decode."""
        widest = max(mpp / self.mpp_level0 * _COARSER_ALLOWED, 1)
        fine_enough = [level for level in self._pyramid.levels if level.downsample <= widest]
        return max(fine_enough, key=lambda level: (round(math.log2(level.downsample), 1), level.index))

    def read(
        self, x_level0: float, y_level0: float, width: int, height: int, mpp: float, *, threaded: bool = False
    ) -> Rgb:
        """RGB of `width` x `height` pixels of `mpp` µm, anti-aliased. What was not scanned is white.

        The corner moves to the nearest pixel of the level read. Several threads may read at once.
        """
        require_size(self.path, width, height, f"at {mpp:g} µm/px")
        level = self.level_for(mpp)
        ratio = mpp / self.mpp_level0 / level.downsample
        factor = max(int(ratio * _COARSER_ALLOWED), 1)
        ratio /= factor
        x, y = round(x_level0 / level.downsample), round(y_level0 / level.downsample)
        if abs(ratio - 1) < _SAME_SCALE:
            return _read_shrunk(level, factor, x, y, width, height, threaded)
        source = _read_shrunk(
            level, factor, x, y, math.ceil(width * ratio), math.ceil(height * ratio), threaded
        )
        return rescale(source, ratio)[:height, :width]

    def read_whole(self, mpp: float) -> Rgb:
        return self.read(0, 0, *self.size_at(mpp), mpp, threaded=True)


def _block_side(tile_side: int, factor: int) -> int:
    """In shrunken pixels. Blocks end where tiles do, unless that would make them huge."""
    unit = math.lcm(tile_side, factor)
    side = min(max(_BLOCK_PX // unit, 1) * unit, max(4 * _BLOCK_PX, tile_side))
    return -(-side // factor)


def _read_shrunk(level: Level, factor: int, x: int, y: int, width: int, height: int, threaded: bool) -> Rgb:
    """Decode in blocks, so that only the shrunken image is ever held."""
    out = np.empty((height, width, 3), np.uint8)
    across, down = (_block_side(side, factor) for side in level.tile)

    def fill(corner: tuple[int, int]) -> None:
        top, left = corner
        target = out[top : top + down, left : left + across]
        rows, columns, _ = target.shape
        block = target if factor == 1 else np.empty((rows * factor, columns * factor, 3), np.uint8)
        level.read_into(block, x + left * factor, y + top * factor)
        if factor > 1:
            target[:] = shrink(block, factor)

    corners = list(product(range(0, height, down), range(0, width, across)))
    list(thread_map(fill, corners) if threaded else map(fill, corners))
    return out


def _open_pyramid(path: Path) -> Pyramid:
    if path.is_dir() and (files := dicom_files(path)):
        return open_openslide(dicom_member(path, files))
    require_file(path)
    for part in slide_files(path)[1:]:
        if not part.exists():
            kind = "folder" if path.suffix.lower() == ".mrxs" else "file"
            raise InputError(path, f"its {kind} {part} is missing", "copy it beside the slide")
    with path.open("rb") as stream:
        signature = stream.read(3)
    vendor = vendor_of(path)
    if signature in TIFF_SIGNATURES and vendor in (None, "aperio", "generic-tiff"):
        return open_tiff(path) or open_openslide(path)
    if vendor:
        return open_openslide(path)
    if signature in PLAIN_FORMATS and path.suffix.lower() != ".mrxs":  # which is a JPEG, but only a preview
        return open_plain(path, signature)
    cause = "is damaged, or is not a slide in a known format" if signature else "is empty"
    raise InputError(path, cause, "give a format that OpenSlide reads, or a TIFF, OME-TIFF, PNG or JPEG")


def _scale_fault(stated: tuple[float, float]) -> str | None:
    x, y = stated
    if not _PLAUSIBLE_MPP[0] <= x <= _PLAUSIBLE_MPP[1]:
        return f"states a scale of {x:.4g} µm/px, which is no scanner's"
    if not math.isclose(x, y, rel_tol=0.05):
        return f"states pixels of {x:.4g} x {y:.4g} µm, which are not square"
    return None


def open_slide(path: Path, mpp: float | None = None, default_mpp: float | None = None) -> Slide:
    """In µm per level-0 pixel: `mpp` overrides the file's scale, `default_mpp` only an unusable one."""
    if path.name != path.name.encode(errors="replace").decode():
        raise InputError(path, "its name is not valid UTF-8", "rename it")
    cv2.setNumThreads(thread_count())
    pyramid = _open_pyramid(path)
    fault = _scale_fault(pyramid.mpp) if pyramid.mpp else "does not state its scale"
    if pyramid.mpp and not fault and not mpp:
        return Slide(path, pyramid, sum(pyramid.mpp) / 2, mpp_given=False)
    if given := mpp or default_mpp:
        return Slide(path, pyramid, given, mpp_given=True)
    pyramid.close()
    raise InputError(path, str(fault), _GIVE_SCALE)
