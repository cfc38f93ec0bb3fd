"""Contrast-limited adaptive histogram equalisation, over the tissue alone.

Library CLAHE counts glass in its histograms and lays its tiles from the image's corner, so its result
changes with the scanned area. Here only tissue is counted, and the tiles are laid from its centroid.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from histomine.shared.command.threads import thread_map

Image = NDArray[np.uint8]

_SLIDE_WEIGHT = 0.05  # of a tile's area, so that a tile with little tissue follows the whole slide


@dataclass(frozen=True)
class _Span:
    """Half a tile along one axis. It lies between the centres of tiles `before` and `before + 1`."""

    pixels: slice
    tile: int
    before: int
    weights: NDArray[np.float32]


def _spans(length: int, anchor: int, half: int) -> Iterator[_Span]:
    first = anchor % (2 * half) - 4 * half
    for number, start in enumerate(range(first, length, half)):
        pixels = slice(max(start, 0), min(start + half, length))
        if pixels.stop > 0:
            before = (number - 1) // 2
            from_centre = np.arange(pixels.start, pixels.stop) + 0.5 - (first + (2 * before + 1) * half)
            yield _Span(pixels, number // 2, before, (from_centre / (2 * half)).astype(np.float32))


def _centroid(mask: Image) -> tuple[int, int]:
    """Row and column."""
    profiles = (cv2.reduce(mask, axis, cv2.REDUCE_SUM, dtype=cv2.CV_32S).ravel() for axis in (1, 0))
    row, column = (int(np.arange(len(counts)) @ counts // counts.sum()) for counts in profiles)
    return row, column


def _equalizing_tables(counts: NDArray[np.float64], tile_area: int, clip: float) -> NDArray[np.float32]:
    """From each tile's histogram to its grey map. What is clipped is spread over all levels."""
    counts = counts + counts.sum(axis=(0, 1)) / counts.sum() * _SLIDE_WEIGHT * tile_area
    shares = np.minimum(counts / counts.sum(axis=2, keepdims=True), clip)
    shares += (1 - shares.sum(axis=2, keepdims=True)) / 256
    return np.asarray(255 * (shares.cumsum(axis=2) - shares / 2), np.float32)


def _blend(grey: Image, tables: NDArray[np.float32], rows: _Span, columns: _Span) -> NDArray[np.float32]:
    """Bilinear between the maps of the four nearest tiles."""
    pairs = tables[rows.before : rows.before + 2, columns.before : columns.before + 2]
    upper, change = (
        cv2.LUT(grey, right - left) * columns.weights + cv2.LUT(grey, left)
        for left, right in (pairs[0], pairs[1] - pairs[0])
    )
    return np.asarray(change * rows.weights[:, None] + upper)


def equalize(image: Image, mask: Image, tile_px: int, clip: float) -> None:
    """In place. `mask` is 1 on tissue, of which there is some, and `image` is 0 elsewhere."""
    down, across = (
        list(_spans(side, at, tile_px // 2)) for side, at in zip(mask.shape, _centroid(mask), strict=True)
    )

    def on_tissue(rows: _Span) -> Iterator[tuple[_Span, tuple[slice, slice]]]:
        blocks = ((columns, (rows.pixels, columns.pixels)) for columns in across)
        return ((columns, block) for columns, block in blocks if cv2.hasNonZero(mask[block]))

    def count_row(rows: _Span) -> NDArray[np.float64]:
        counts = np.zeros((across[-1].tile + 2, 256))
        for columns, block in on_tissue(rows):
            counts[columns.tile] += cv2.calcHist([image[block]], [0], mask[block], [256], [0, 256]).ravel()
        return counts

    def equalize_row(rows: _Span) -> None:
        for columns, block in on_tissue(rows):
            image[block] = cv2.convertScaleAbs(_blend(image[block], tables, rows, columns)) * mask[block]

    counts = np.zeros((down[-1].tile + 2, across[-1].tile + 2, 256))
    for rows, row_counts in zip(down, thread_map(count_row, down), strict=True):
        counts[rows.tile] += row_counts
    tables = _equalizing_tables(counts, tile_px**2, clip)
    list(thread_map(equalize_row, down))
