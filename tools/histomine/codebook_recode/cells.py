"""Where a file's windows lie: as a grid of cells, and on their slide."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from histomine.shared.descriptors import grid
from histomine.shared.descriptors.reading import DescriptorFile
from histomine_schemas.errors import InputError

_ENOUGH_TO_JUDGE = 100


@dataclass(frozen=True)
class Cells:
    """The squares that the windows stand for: the windows themselves, or their middles when they overlap."""

    corners: NDArray[np.float64]
    step: float
    pairs: NDArray[np.intp]
    share_of_window: float


def find_cells(file: DescriptorFile, given_step: float | None) -> Cells:
    remedy = "give descriptors of the whole grid, or use --frequencies-only"
    if file.layout == "sample":
        raise InputError(file.path, "holds windows at random positions, which form no regions", remedy)
    coords = file.coords()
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
