"""Regions from GeoJSON, as QuPath writes it: level-0 pixels from the corner of the slide's bounds."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from histomine_schemas.errors import InputError
from histomine_schemas.header import require_file

_REMEDY = "export the annotations from QuPath as GeoJSON"
_MAX_COORDINATE = 1e8


@dataclass(frozen=True)
class Region:
    """One polygon. Each ring is n x 2, x then y; the first is the outline and the others are holes."""

    rings: list[NDArray[np.float64]]
    class_name: str | None = None


def _ring(points: Any) -> NDArray[np.float64]:
    ring = np.array(points, dtype=np.float64)[:, :2]
    if ring.shape[1] != 2 or not (np.abs(ring) < _MAX_COORDINATE).all():
        raise ValueError("a point is not a pair of pixel coordinates")
    return ring


def _class_name(properties: dict[str, Any]) -> str | None:
    name = properties.get("classification") or properties.get("name")
    if isinstance(name, dict):
        name = name.get("name") or ": ".join(name.get("names", []))
    return str(name) if name else None


def _regions(node: Any, class_name: str | None, nuclei: bool) -> Iterator[Region]:
    if isinstance(node, list):
        for item in node:
            yield from _regions(item, class_name, nuclei)
    elif node["type"] in ("FeatureCollection", "GeometryCollection"):
        yield from _regions(node.get("features", node.get("geometries")), class_name, nuclei)
    elif node["type"] == "Feature":
        geometry = (nuclei and node.get("nucleusGeometry")) or node["geometry"] or []
        yield from _regions(geometry, _class_name(node.get("properties") or {}), nuclei)
    elif node["type"] in ("Polygon", "MultiPolygon"):
        for rings in [node["coordinates"]] if node["type"] == "Polygon" else node["coordinates"]:
            if rings:
                yield Region([_ring(ring) for ring in rings], class_name)


def read_regions(path: Path, *, nuclei: bool = False) -> list[Region]:
    """Every polygon; points and lines are passed over. With `nuclei`, a QuPath cell gives its nucleus."""
    require_file(path)
    try:
        regions = list(_regions(json.loads(path.read_bytes()), None, nuclei))
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError, OverflowError) as error:
        raise InputError(path, f"is not valid GeoJSON ({type(error).__name__}: {error})", _REMEDY) from error
    if not regions:
        raise InputError(path, "holds no polygon", _REMEDY)
    return regions


def _crossings(
    ring: NDArray[np.float64], shape: tuple[int, int]
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """For each place where an edge crosses a row of pixel centres: the row, and the first column past it."""
    start, end = ring, np.roll(ring, -1, axis=0)
    first, stop = np.sort(np.ceil([start[:, 1], end[:, 1]]).clip(0, shape[0]).astype(np.intp), axis=0)
    counts = stop - first
    edge = np.repeat(np.arange(len(ring)), counts)
    rows = np.arange(counts.sum()) - (counts.cumsum() - counts - first)[edge]
    (x, y), (dx, dy) = start[edge].T, (end - start)[edge].T
    return rows, np.ceil(x + (rows - y) * dx / dy).clip(0, shape[1]).astype(np.intp)


def rasterize(
    regions: Iterable[Region],
    shape: tuple[int, int],
    pixel_level0: float,
    corner_level0: tuple[float, float] = (0, 0),
) -> NDArray[np.bool_]:
    """Which pixels have their centre in a region. They are `pixel_level0` wide, from `corner_level0`."""
    inside = np.zeros(shape, bool)
    for region in regions:
        rings = [(ring - corner_level0) / pixel_level0 - 0.5 for ring in region.rings]
        rows, columns = np.concatenate([_crossings(ring, shape) for ring in rings], axis=1)
        order = np.lexsort((columns, rows))
        for row, (left, right) in zip(rows[order][::2], columns[order].reshape(-1, 2), strict=True):
            inside[row, left:right] = True
    return inside
