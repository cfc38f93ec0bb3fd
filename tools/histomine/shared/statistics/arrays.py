"""Arithmetic on arrays that hold a variable in each row and a patient in each column."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from histomine.shared.command.messages import progress
from histomine.shared.command.threads import thread_map

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Indices = NDArray[np.intp]
R = TypeVar("R")

NEGLIGIBLE = 1e-9
"""A share of a sum of squares that is rounding error."""
_ROUNDING = 1e-12


def in_pieces(work: Callable[[slice], R], count: int, size: int = 256, doing: str | None = None) -> list[R]:
    """`work` on consecutive slices of `count` things, on the allowed threads. `doing` labels a progress bar.

    With no things there is one empty slice, so the results can always be concatenated.
    """
    pieces = [slice(start, start + size) for start in range(0, count or 1, size)]
    results = thread_map(work, pieces)
    return list(progress(results, doing, len(pieces)) if doing else results)


def standardise(values: Floats, axis: int = -1) -> Floats:
    """Mean 0 and standard deviation 1 (ddof 0) along `axis`; zeros where only rounding varies."""
    low, high = values.min(axis=axis, keepdims=True), values.max(axis=axis, keepdims=True)
    varies = high - low > _ROUNDING * np.maximum(np.abs(low), np.abs(high))
    scaled: Floats = np.subtract(values, low, dtype=np.float64)
    scaled /= np.where(varies, high - low, np.inf)  # so that no square overflows
    scaled -= scaled.mean(axis=axis, keepdims=True)
    rows = np.moveaxis(scaled, axis, -1)
    variance = np.vecdot(rows, rows) / values.shape[axis]
    scaled /= np.where(varies, np.sqrt(np.expand_dims(variance, axis)), 1)
    return scaled


def or_null(value: float) -> float | None:
    """For JSON, which has no NaN."""
    return float(value) if np.isfinite(value) else None


def members(labels: Indices) -> list[Indices]:
    """The positions of each distinct label."""
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)


def span(rows: Floats) -> Floats:
    """Orthonormal rows that span the given ones, which may be collinear."""
    _, singular, basis = np.linalg.svd(rows, full_matrices=False)
    return np.asarray(basis[singular**2 > NEGLIGIBLE * singular.max(initial=0) ** 2])


def without(rows: Floats, basis: Floats) -> Floats:
    """What is left of the rows after least squares on an orthonormal basis."""
    explained: Floats = (rows @ basis.T) @ basis
    return np.subtract(rows, explained, out=explained)
