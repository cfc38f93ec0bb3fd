"""Where the windows lie on a tissue mask. Corners are x, y in the mask's pixels."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

_ROUNDS = 100
_BATCH = 4096


def _tissue_counts(mask: NDArray[np.uint8], side: int) -> NDArray[np.int64]:
    """Tissue pixels in each whole cell of the grid that starts at the mask's corner."""
    rows, columns = mask.shape[0] // side, mask.shape[1] // side
    counts = np.zeros((rows, columns), np.int64)
    for row in range(rows):
        strip = mask[row * side : (row + 1) * side, : columns * side] != 0
        counts[row] = strip.sum(axis=0, dtype=np.uint16).reshape(columns, side).sum(axis=1)
    return counts


def _needed(side: int, min_tissue: float) -> float:
    return max(min_tissue * side**2, 1)


def _grid_start(profile: NDArray[np.uint32], side: int) -> int:
    """Along one axis. A grid line runs through the centroid, which the mask's ragged edge barely moves."""
    places = np.flatnonzero(profile)
    if not len(places):
        return 0
    is_rectangle = not np.ptp(profile[places])  # from its edge, the most windows fit
    start = int(places[0] if is_rectangle else np.average(places, weights=profile[places])) % side
    spare = max(len(profile) - side, 0)
    return start if start <= spare else spare // 2  # a small image has room for one window only


def grid_windows(mask: NDArray[np.uint8], side: int, min_tissue: float) -> NDArray[np.int64]:
    """The grid is tied to the tissue, so the glass around it moves no window."""
    left, top = (_grid_start(mask.sum(axis=axis, dtype=np.uint32), side) for axis in (0, 1))
    rows, columns = np.nonzero(_tissue_counts(mask[top:, left:], side) >= _needed(side, min_tissue))
    return np.column_stack([left + columns * side, top + rows * side])


def random_windows(
    mask: NDArray[np.uint8], side: int, min_tissue: float, count: int, rng: np.random.Generator
) -> NDArray[np.int64]:
    """Distinct windows, uniform over all positions on tissue. A scrap of tissue may yield fewer."""
    cells = np.argwhere(_tissue_counts(mask, side))[:, ::-1] * side
    found = np.empty((0, 2), np.int64)
    if not len(cells):
        return found
    windows = sliding_window_view(mask, (side, side))
    for _ in range(_ROUNDS + 4 * count // _BATCH):
        # Positions whose centre falls in a cell with some tissue.
        corners = rng.choice(cells, _BATCH) + rng.integers(side, size=(_BATCH, 2)) - side // 2
        corners = corners[((corners >= 0) & (corners < windows.shape[1::-1])).all(axis=1)]
        tissue = np.count_nonzero(windows[corners[:, 1], corners[:, 0]], axis=(1, 2))
        found = np.vstack([found, corners[tissue >= _needed(side, min_tissue)]])
        if len(found) >= count and len(found := np.unique(found, axis=0)) >= count:
            break
    return rng.permutation(np.unique(found, axis=0))[:count]
