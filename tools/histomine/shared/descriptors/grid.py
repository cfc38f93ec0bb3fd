"""Which windows touch. Neighbours are found by position, since each piece of tissue may have its own grid."""

import numpy as np
from numpy.typing import NDArray

_WIDEST_SEAM = 1 / 4  # of a step


def commonest_step(coords: NDArray[np.float64]) -> float | None:
    """The most frequent gap between successive windows of a row or column; None when there is no gap."""
    gaps = []
    for along in (0, 1):
        moves = np.diff(coords[np.lexsort((coords[:, along], coords[:, 1 - along]))], axis=0)
        gaps.append(moves[moves[:, 1 - along] == 0, along].round(2))
    values, counts = np.unique(np.concatenate(gaps), return_counts=True)
    return float(values[counts.argmax()]) if len(values) else None


def is_one_grid(lines: NDArray[np.float64], step: float) -> bool:
    """`lines` are the distinct positions along one axis, in order."""
    return bool((np.diff(lines) > step - _WIDEST_SEAM * step).all())


def far_corners(coords: NDArray[np.float64], step: float) -> NDArray[np.float64]:
    """Each cell's bottom-right corner, put exactly on the next row and column where rounding moved those.

    One grid may have seams, as STAMP's has between its groups of windows. Several grids must fit to a pixel.
    """
    far = coords + step
    for axis in (0, 1):
        lines = np.unique(coords[:, axis])
        tolerance = min(np.inf if is_one_grid(lines, step) else 1.0, _WIDEST_SEAM * step)
        nearest = lines[np.searchsorted((lines[1:] + lines[:-1]) / 2, far[:, axis])]
        far[:, axis] = np.where(np.abs(nearest - far[:, axis]) <= tolerance, nearest, far[:, axis])
    return far


def neighbour_pairs(coords: NDArray[np.float64], step: float) -> NDArray[np.intp]:
    """The row numbers of every two cells that share an edge."""
    far = far_corners(coords, step)
    keys = coords[:, 0] + 1j * coords[:, 1]  # complex numbers sort by x, then y
    order = np.argsort(keys)
    pairs = []
    for wanted in (far[:, 0] + 1j * coords[:, 1], coords[:, 0] + 1j * far[:, 1]):
        found = order[np.searchsorted(keys[order], wanted).clip(max=len(keys) - 1)]
        present = np.flatnonzero(keys[found] == wanted)
        pairs.append(np.column_stack([present, found[present]]))
    return np.vstack(pairs)
