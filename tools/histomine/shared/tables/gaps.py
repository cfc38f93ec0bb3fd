"""Missing values in a patients x variables matrix."""

import numpy as np
from numpy.typing import NDArray


def group_means(values: NDArray[np.float64], groups: list[list[int]]) -> NDArray[np.float64]:
    """A row for each group of rows: the mean of the values present, or NaN where there are none."""
    means = values[[rows[0] for rows in groups]]
    for group, rows in enumerate(groups):
        if len(rows) > 1:
            with np.errstate(invalid="ignore"):
                means[group] = np.nansum(values[rows], axis=0) / (~np.isnan(values[rows])).sum(axis=0)
    return means


def fill_with_medians(values: NDArray[np.float64]) -> int:
    """In place; returns how many were filled. Every column must have a value."""
    missing = np.isnan(values)
    for column in np.flatnonzero(missing.any(axis=0)):
        values[missing[:, column], column] = np.median(values[~missing[:, column], column])
    return int(missing.sum())
