"""Where a file's windows lie: as a grid of cells, and on their slide."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from histomine.shared.descriptors import grid
from histomine.shared.descriptors.reading import DescriptorFile
from histomine_schemas.errors import InputError
from histomine_schemas.hdf5 import read_hdf5
from histomine_schemas.prep import PrepHeader

_ENOUGH_TO_JUDGE = 100


@dataclass(frozen=True)
class Cells:
    """The squares that the windows stand for: the windows themselves, or their middles when they overlap."""

    corners: NDArray[np.float64]
    step: float
    pairs: NDArray[np.intp] | None
    """Those that share an edge. None for a sample of a grid, whose regions would be wrong."""
    share_of_window: float


def find_cells(file: DescriptorFile, given_step: float | None) -> Cells:
    remedy = "give descriptors of the whole grid, or use --frequencies-only"
    coords = file.coords()
    if file.layout == "sample":
        if not (file.window and all(grid.is_one_grid(np.unique(axis), file.window) for axis in coords.T)):
            raise InputError(file.path, "holds windows at random positions, which form no regions", remedy)
        return Cells(coords, file.window, None, 1)
    if len(np.unique(coords[:, 0] + 1j * coords[:, 1])) < len(coords):
        raise InputError(file.path, "has several windows at one position", remedy)
    step, commonest = given_step or file.window, grid.commonest_step(coords)
    overlap = file.layout == "overlapping" or bool(commonest and step and commonest < step - 1)
    inferred = not given_step and (overlap or not step)
    if inferred:
        step = commonest
    if not step:
        raise InputError(file.path, "the distance between its windows is unknown", "give it with --step")
    pairs = grid.neighbour_pairs(coords, step)
    doubtful = inferred or (file.layout != "grid" and len(coords) >= _ENOUGH_TO_JUDGE)
    if doubtful and len(np.unique(pairs)) < len(coords) / 2:
        cause = f"most of its windows have no neighbour at a step of {step:g}, so they are not a whole grid"
        raise InputError(file.path, cause, remedy)
    window = max(file.window or step, step)
    return Cells(coords + (window - step) / 2, step, pairs, step / window)


def on_slide(file: DescriptorFile, prep_path: Path) -> DescriptorFile:
    """The file with its slide's scale and bounds, which other programs don't state."""
    prep, arrays = read_hdf5(prep_path, PrepHeader, only=("mask",) if file.may_be_transposed else ())
    file = replace(file, mpp_level0=prep.mpp_level0, origin_level0=prep.origin_level0)
    if not file.may_be_transposed:
        return file
    mask = arrays["mask"]
    middles_um = file.coords() + (file.window or 0) / 2

    def on_tissue(places_um: NDArray[np.float64]) -> int:
        pixels = (places_um - np.multiply(prep.origin_level0, prep.mpp_level0)) / prep.mpp
        columns, rows = pixels[((pixels >= 0) & (pixels < mask.shape[::-1])).all(axis=1)].astype(int).T
        return int(np.count_nonzero(mask[rows, columns]))

    return replace(file, transposed=on_tissue(middles_um[:, ::-1]) > on_tissue(middles_um))
