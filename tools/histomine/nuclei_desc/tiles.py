"""The grid of tiles, the random draw from it, and the pixels of a drawn tile."""

import math
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from histomine.nuclei_desc.options import MeasureOptions
from histomine.nuclei_desc.source import Source
from histomine.shared.tissue.morphology import Mask, dilate

_MARGIN_UM = 12
_FITTED_BELOW_TILES = 4


@dataclass(frozen=True)
class Grid:
    """Tiles of `size` (width, height) that abut from the corner of an image of `extent`, all in pixels."""

    mpp: float
    extent: tuple[int, int]
    size: tuple[int, int]

    @property
    def shape(self) -> tuple[int, int]:
        return self.extent[1] // self.size[1], self.extent[0] // self.size[0]


@dataclass(frozen=True)
class Tile:
    """A tile with a margin, in which the nuclei on its border go on. `corner` is the margin's x, y.

    `core` is the tile itself, and `counted` is the part of it that is tissue inside the ROI.
    """

    corner: tuple[int, int]
    rgb: NDArray[np.uint8]
    core: tuple[slice, slice]
    counted: Mask


def lay_grid(source: Source, options: MeasureOptions) -> Grid:
    """A short side is divided evenly, so that none of a small image is left over."""
    extent = source.slide.size_at(options.tile_mpp)
    width, height = (
        side // max(round(side / options.tile_px), 1)
        if side < _FITTED_BELOW_TILES * options.tile_px
        else options.tile_px
        for side in extent
    )
    return Grid(options.tile_mpp, extent, (width, height))


def tissue_shares(source: Source, grid: Grid) -> NDArray[np.float64]:
    """Per tile of the grid, the share that is in the mask."""
    rows, columns = (
        np.round(np.arange(count + 1) * side * grid.mpp / source.mask_mpp).astype(int).clip(max=limit)
        for count, side, limit in zip(grid.shape, grid.size[::-1], source.mask.shape, strict=True)
    )
    profiles = [np.count_nonzero(source.mask[top:bottom], axis=0) for top, bottom in pairwise(rows)]
    counts = np.diff(np.pad(np.cumsum(profiles, axis=1), ((0, 0), (1, 0)))[:, columns])
    return np.asarray(counts / np.outer(np.diff(rows), np.diff(columns)).clip(1))


def draw_corners(eligible: Mask, grid: Grid, count: int, seed: int) -> NDArray[np.int64]:
    """x, y of up to `count` different tiles, in reading order. A larger count keeps a smaller one's tiles."""
    drawn = np.sort(np.random.default_rng(seed).permutation(np.flatnonzero(eligible))[:count])
    return np.asarray(np.column_stack(np.divmod(drawn, grid.shape[1])[::-1]) * grid.size)


def _in_tissue(source: Source, corner: NDArray[np.int64], grid: Grid) -> Mask:
    """The mask at the tile's scale. Its erosion is undone, except where that could cross an ROI's edge."""
    zoom = grid.mpp / source.mask_mpp
    regrowth = 0 if source.annotated else source.tissue.erosion_um / source.mask_mpp
    left, top = start = np.maximum(corner * zoom - regrowth - 1, 0).astype(int)
    right, bottom = ((corner + grid.size) * zoom + regrowth + 2).astype(int)
    near = dilate(source.mask[top:bottom, left:right] > 0, regrowth).view(np.uint8)
    to_near = np.column_stack([np.eye(2) * zoom, (corner + 0.5) * zoom - 0.5 - start])
    flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(near, to_near, grid.size, flags=flags, borderMode=cv2.BORDER_REPLICATE).view(bool)


def read_tile(source: Source, grid: Grid, corner: NDArray[np.int64]) -> Tile:
    margin = math.ceil(_MARGIN_UM / grid.mpp)
    start = np.maximum(corner - margin, 0)
    width, height = (np.minimum(corner + grid.size + margin, grid.extent) - start).tolist()
    x_level0, y_level0 = (start * grid.mpp / source.slide.mpp_level0).tolist()
    rgb = source.slide.read(x_level0, y_level0, width, height, grid.mpp)
    left, top = corner - start
    core = np.s_[top : top + grid.size[1], left : left + grid.size[0]]
    counted = np.zeros((height, width), bool)
    counted[core] = source.is_field or _in_tissue(source, corner, grid)
    return Tile((int(start[0]), int(start[1])), rgb, core, counted)
