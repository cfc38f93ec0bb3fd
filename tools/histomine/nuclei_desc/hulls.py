"""What follows from an object's convex hull: its area, its Feret diameters and its enclosing circle."""

import math

import numpy as np
from numpy.typing import NDArray

from histomine.shared.command.compiled import kernel

Integers = NDArray[np.int64]
Floats = NDArray[np.float64]


@kernel
def _side(rows: Integers, ends: Integers, chain: Integers) -> int:
    """Fill `chain` with the corners on the side of the largest `ends`, for rising `rows`, and count them."""
    size = 0
    for new in range(len(rows)):
        while size > 1:
            a, b = chain[size - 2], chain[size - 1]
            if (ends[b] - ends[a]) * (rows[new] - rows[a]) > (ends[new] - ends[a]) * (rows[b] - rows[a]):
                break
            size -= 1
        chain[size] = new
        size += 1
    return size


@kernel
def _add_hull_sides(bounds: Integers, rows: Integers, ends: Integers, sums: Integers) -> None:
    """Add, for each row of an object, the last column in the convex hull of its pixels' edge midpoints.

    Each object's points are the part of `rows` and `ends` between two `bounds`, in half pixels, going down.
    """
    chain = np.empty(len(rows), np.int64)
    for owner in range(len(sums)):
        start, stop = bounds[owner], bounds[owner + 1]
        for link in range(_side(rows[start:stop], ends[start:stop], chain) - 1):
            a, b = start + chain[link], start + chain[link + 1]
            height = rows[b] - rows[a]
            for row in range(rows[a] + rows[a] % 2, rows[b], 2):
                sums[owner] += (ends[a] * height + (ends[b] - ends[a]) * (row - rows[a])) // (2 * height)


@kernel
def _feret_diameters(y: Floats, x: Floats) -> tuple[float, float]:
    """Of a convex polygon, with its corners in order. A corner may be repeated."""
    narrowest, longest = np.inf, 0.0
    for a in range(len(y)):
        down, across, width = y[a] - y[a - 1], x[a] - x[a - 1], 0.0
        for b in range(len(y)):
            width = max(width, abs(down * (x[b] - x[a]) - across * (y[b] - y[a])))
            longest = max(longest, (y[b] - y[a]) ** 2 + (x[b] - x[a]) ** 2)
        if down or across:
            narrowest = min(narrowest, width / math.sqrt(down**2 + across**2))
    return narrowest if longest else 0.0, math.sqrt(longest)


@kernel
def _enclosing_circle(y: Floats, x: Floats) -> tuple[float, float, float]:
    """Row, column and radius of the smallest, by Welzl's incremental method."""
    row, column, square = y[0], x[0], 0.0
    for a in range(len(y)):
        if (y[a] - row) ** 2 + (x[a] - column) ** 2 <= square + 1e-7:
            continue
        row, column, square = y[a], x[a], 0.0
        for b in range(a):
            if (y[b] - row) ** 2 + (x[b] - column) ** 2 <= square + 1e-7:
                continue
            by, bx = y[b] - y[a], x[b] - x[a]
            row, column, square = y[a] + by / 2, x[a] + bx / 2, (by**2 + bx**2) / 4
            for c in range(b):
                if (y[c] - row) ** 2 + (x[c] - column) ** 2 > square + 1e-7:
                    cy, cx = y[c] - y[a], x[c] - x[a]
                    along = (cy * (cy - by) + cx * (cx - bx)) / (2 * (cy * bx - cx * by))
                    row, column = y[a] + by / 2 + along * bx, x[a] + bx / 2 - along * by
                    square = (by**2 + bx**2) * (0.25 + along**2)
    return row, column, math.sqrt(square)


@kernel
def _fill_spans(bounds: Integers, rows: Integers, lefts: Integers, rights: Integers, spans: Floats) -> None:
    """Per object, from the hull of its pixels' centres: both diameters, then the circle."""
    chain, y, x = np.empty(len(rows), np.int64), np.empty(2 * len(rows)), np.empty(2 * len(rows))
    for owner in range(len(spans)):
        start, stop = bounds[owner], bounds[owner + 1]
        size = _side(rows[start:stop], rights[start:stop], chain)
        for at in range(size):
            y[at], x[at] = rows[start + chain[at]], rights[start + chain[at]]
        for at in range(_side(rows[start:stop], lefts[start:stop], chain) - 1, -1, -1):
            y[size], x[size] = rows[start + chain[at]], -lefts[start + chain[at]]
            size += 1
        spans[owner, 0], spans[owner, 1] = _feret_diameters(y[:size], x[:size])
        spans[owner, 2], spans[owner, 3], spans[owner, 4] = _enclosing_circle(y[:size], x[:size])


def measure_hulls(runs: Integers, heights: Integers) -> tuple[Integers, Floats]:
    """Convex areas; and per object, both Feret diameters and its circle's row, column and radius."""
    owners, rows, firsts, lasts = runs
    new_row = np.flatnonzero(np.diff(owners, prepend=-1) | np.diff(rows, prepend=-1))
    bounds = np.searchsorted(owners[new_row], np.arange(len(heights) + 1))
    rows, sides = rows[new_row], (-firsts[new_row], np.maximum.reduceat(lasts, new_row))
    half_rows, areas = (2 * rows[:, None] + (-1, 0, 1)).ravel(), heights.copy()
    for side in sides:
        _add_hull_sides(3 * bounds, half_rows, (2 * side[:, None] + (0, 1, 0)).ravel(), areas)
    spans = np.empty((len(heights), 5))
    _fill_spans(bounds, rows, *sides, spans)
    return areas, spans
