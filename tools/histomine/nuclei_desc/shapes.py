"""CellProfiler's size, shape and Zernike measures.

They come from runs of pixels along rows, for all objects at once; the tests hold them equal to cp-measure's.
"""

import math
from functools import cache

import numpy as np
from numpy.typing import NDArray

from histomine.nuclei_desc.hulls import Floats, Integers, measure_hulls
from histomine.nuclei_desc.segmentation import Labels
from histomine.shared.command.compiled import kernel

# By a border pixel's neighbours on the border: beside it (row) and at its corners (column).
_STEP_LENGTHS = np.zeros((5, 5))
_STEP_LENGTHS[2:4, :3], _STEP_LENGTHS[(0, 1), (2, 3)], _STEP_LENGTHS[1, 1:3] = 1, 2**0.5, (1 + 2**0.5) / 2


def _runs(labels: Labels) -> Integers:
    """Object (from 0), row, first column and last column of each run, sorted in that order."""
    padded = np.pad(labels, ((0, 0), (1, 1))).ravel()
    changes = np.flatnonzero(padded[1:] != padded[:-1])
    owners = padded[changes[:-1] + 1]
    order = np.argsort(owners, kind="stable")[np.count_nonzero(owners == 0) :]
    rows, firsts = np.divmod(changes[order], labels.shape[1] + 2)
    return np.array([owners[order] - 1, rows, firsts, firsts + np.diff(changes)[order] - 1])


@kernel
def _add_perimeters(border: Labels, lengths: Floats, sums: Floats) -> None:
    for row in range(1, border.shape[0] - 1):
        for at in range(1, border.shape[1] - 1):
            own, beside, corners = border[row, at], 0, 0
            if own:
                for step in range(-1, 2, 2):
                    beside += (border[row + step, at] == own) + (border[row, at + step] == own)
                    corners += (border[row - 1, at + step] == own) + (border[row + 1, at + step] == own)
                sums[own - 1] += lengths[beside, corners]


def _perimeters(labels: Labels, count: int) -> Floats:
    """As scikit-image's, along the centres of the pixels that have a side on the outside."""
    border, sums = np.pad(labels, 1), np.zeros(count)
    inner = (border[:-2, 1:-1] == labels) & (border[2:, 1:-1] == labels)
    border[1:-1, 1:-1] *= ~(inner & (border[1:-1, :-2] == labels) & (border[1:-1, 2:] == labels))
    _add_perimeters(border, _STEP_LENGTHS, sums)
    return sums


@kernel
def _fill_depths(labels: Labels, runs: Integers, vertical: Integers, keys: Integers) -> None:
    """Per pixel, its object << 32 plus the squared distance to the nearest pixel outside that object."""
    height, width = labels.shape
    for row in range(height):
        for column in range(width):
            joined = row > 0 and labels[row, column] == labels[row - 1, column]
            vertical[row, column] = vertical[row - 1, column] + 1 if joined else 1
    for row in range(height - 1, -1, -1):
        for column in range(width):
            joined = row < height - 1 and labels[row, column] == labels[row + 1, column]
            vertical[row, column] = min(vertical[row, column], vertical[row + 1, column] + 1) if joined else 1
    at = 0
    for run in range(runs.shape[1]):
        row, first, last = runs[1, run], runs[2, run], runs[3, run]
        for column in range(first, last + 1):
            nearest, step = min(column - first + 1, last - column + 1, vertical[row, column]) ** 2, 1
            while step * step < nearest:
                aside = min(vertical[row, column - step], vertical[row, column + step])
                nearest = min(nearest, step * step + aside * aside)
                step += 1
            keys[at] = (runs[0, run] << 32) + nearest
            at += 1


def _radii(labels: Labels, runs: Integers, areas: Integers) -> dict[str, Floats]:
    keys, starts = np.empty(areas.sum(), np.int64), areas.cumsum() - areas
    _fill_depths(labels, runs, np.empty_like(labels), keys)
    keys.sort()
    depths = np.sqrt(keys & 0xFFFFFFFF)
    return {
        "MaximumRadius": depths[starts + areas - 1],
        "MeanRadius": np.add.reduceat(depths, starts) / areas,
        "MedianRadius": (depths[starts + (areas - 1) // 2] + depths[starts + areas // 2]) / 2,
    }


@kernel
def _add_moments(runs: Integers, centers: Floats, moments: Floats) -> None:
    """moments[object, p, q] sums y^p x^q, with y and x measured from the object's centre."""
    size = moments.shape[1]
    along = np.empty(size)
    for run in range(runs.shape[1]):
        owner = runs[0, run]
        for q in range(size):
            along[q] = 0
        for column in range(runs[2, run], runs[3, run] + 1):
            x, power = column - centers[owner, 1], 1.0
            for q in range(size):
                along[q] += power
                power *= x
        y, power = runs[1, run] - centers[owner, 0], 1.0
        for p in range(size):
            for q in range(size - p):
                moments[owner, p, q] += power * along[q]
            power *= y


@cache
def _zernike_terms(n: int, m: int, size: int) -> NDArray[np.complex128]:
    """The polynomial, a sum of powers of r² times (y + ix)^m, as coefficients of y^p x^q."""
    terms = np.zeros((size, size), complex)
    for k in range((n - m) // 2 + 1):
        squares = (n - m) // 2 - k
        weight = (-1) ** k * math.comb(n - k, k) * math.comb(n - 2 * k, squares)
        for a in range(squares + 1):
            for b in range(m + 1):
                q = 2 * a + b
                terms[n - 2 * k - q, q] += weight * math.comb(squares, a) * math.comb(m, b) * 1j**b
    return terms.ravel()


def _zernikes(moments: Floats, radii: Floats, degree: int) -> dict[str, Floats]:
    size = moments.shape[1]
    shrinking = np.where(radii > 0, radii, np.nan)[:, None] ** -np.arange(1.0, size + 1)
    on_unit_disc = (moments * shrinking[:, :, None] * shrinking[:, None]).reshape(-1, size**2) / np.pi
    orders = [(n, m) for n in range(degree + 1) for m in range(n % 2, n + 1, 2)]
    values = np.abs(np.array([_zernike_terms(n, m, size) for n, m in orders]) @ on_unit_disc.T)
    return {f"Zernike_{n}_{m}": row for (n, m), row in zip(orders, values, strict=True)}


def _ellipse(moments: Floats) -> dict[str, Floats]:
    means = moments[:, :3, :3] / moments[:, :1, :1]
    y, x = means[:, 1, 0], means[:, 0, 1]
    yy, xx, xy = means[:, 2, 0] - y * y, means[:, 0, 2] - x * x, means[:, 1, 1] - x * y
    gap = np.hypot(yy - xx, 2 * xy)
    major, minor = (yy + xx + gap) / 2, np.maximum(yy + xx - gap, 0) / 2
    return {
        "MajorAxisLength": 4 * np.sqrt(major),
        "MinorAxisLength": 4 * np.sqrt(minor),
        "Eccentricity": np.sqrt(gap / np.maximum(major, np.finfo(float).tiny)),
    }


def measure_shapes(labels: Labels, zernike_degree: int) -> dict[str, Floats]:
    """For at least one object. What a single pixel lacks, such as a form factor, is NaN."""
    owners, rows, firsts, lasts = runs = _runs(labels)
    starts = np.flatnonzero(np.diff(owners, prepend=-1))
    areas = np.add.reduceat(lasts - firsts + 1, starts)
    heights = np.maximum.reduceat(rows, starts) - rows[starts] + 1
    boxes = heights * (np.maximum.reduceat(lasts, starts) - np.minimum.reduceat(firsts, starts) + 1)
    (convex, spans), perimeters = measure_hulls(runs, heights), _perimeters(labels, len(areas))
    compactness = perimeters**2 / (4 * np.pi * areas)
    centers, radii = spans[:, 2:4].copy(), spans[:, 4]
    moments = np.zeros((len(areas), zernike_degree + 1, zernike_degree + 1))
    _add_moments(runs, centers, moments)
    return {
        "Area": areas.astype(float),
        "BoundingBoxArea": boxes.astype(float),
        "ConvexArea": convex.astype(float),
        "EquivalentDiameter": np.sqrt(4 * areas / np.pi),
        "Perimeter": perimeters,
        "Compactness": compactness,
        "FormFactor": 1 / np.where(compactness > 0, compactness, np.nan),
        "Extent": areas / boxes,
        "Solidity": areas / convex,
        **_ellipse(moments),
        **_radii(labels, runs, areas),
        "MinFeretDiameter": spans[:, 0],
        "MaxFeretDiameter": spans[:, 1],
        **_zernikes(moments, radii, zernike_degree),
    }
