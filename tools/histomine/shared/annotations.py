"""Regions from GeoJSON, as QuPath writes it: level-0 pixels from the corner of the slide's bounds."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from histomine_schemas.errors import InputError
from histomine_schemas.header import require_file

_REMEDY = "export the annotations from QuPath as GeoJSON"
_SIMPLIFY = "export annotations without cells, and simplify their shapes in QuPath"
_MAX_COORDINATE = 1e8
_MAX_BYTES = 64 << 20
_MAX_CROSSINGS = 10_000_000  # about 60 metres of outline at 4 µm/px


@dataclass(frozen=True)
class Region:
    """One polygon. Each ring is n x 2, x then y; the first is the outline and the others are holes."""

    rings: list[NDArray[np.float64]]
    class_name: str | None = None
    source: Path = Path()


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


def _polygons(node: Any, class_name: str | None, nuclei: bool) -> Iterator[tuple[Any, str | None]]:
    if isinstance(node, list):
        for item in node:
            yield from _polygons(item, class_name, nuclei)
    elif node["type"] in ("FeatureCollection", "GeometryCollection"):
        yield from _polygons(node.get("features", node.get("geometries")), class_name, nuclei)
    elif node["type"] == "Feature":
        geometry = (nuclei and node.get("nucleusGeometry")) or node["geometry"] or []
        yield from _polygons(geometry, _class_name(node.get("properties") or {}), nuclei)
    elif node["type"] in ("Polygon", "MultiPolygon"):
        for rings in [node["coordinates"]] if node["type"] == "Polygon" else node["coordinates"]:
            if rings:
                yield rings, class_name


def read_regions(path: Path, *, nuclei: bool = False) -> list[Region]:
    """Every polygon; points and lines are passed over. With `nuclei`, a QuPath cell gives its nucleus."""
    require_file(path)
    if not nuclei and path.stat().st_size > _MAX_BYTES:
        raise InputError(path, f"is over the limit of {_MAX_BYTES >> 20} MiB for annotations", _SIMPLIFY)
    try:
        polygons = _polygons(json.loads(path.read_bytes()), None, nuclei)
        regions = [Region([_ring(ring) for ring in rings], name, path) for rings, name in polygons]
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError, OverflowError) as error:
        raise InputError(path, f"is not valid GeoJSON ({type(error).__name__}: {error})", _REMEDY) from error
    if not regions:
        raise InputError(path, "holds no polygon", _REMEDY)
    return regions


def _spans(
    regions: Sequence[Region], shape: tuple[int, int], pixel_level0: float, corner_level0: tuple[float, float]
) -> NDArray[np.int64]:
    """Start and stop, in the flattened image, of each stretch of a row that lies in a region."""
    rings = [ring for region in regions for ring in region.rings]
    lengths = np.array([len(ring) for ring in rings])
    start = (np.concatenate(rings) - corner_level0) / pixel_level0 - 0.5
    end = np.roll(start, -1, axis=0)
    end[lengths.cumsum() - 1] = start[lengths.cumsum() - lengths]
    first, stop = np.sort(np.ceil([start[:, 1], end[:, 1]]).clip(0, shape[0]).astype(np.int64), axis=0)
    counts = stop - first  # the rows of pixel centres that each edge crosses
    if counts.sum() > _MAX_CROSSINGS:
        cause = f"its outlines cross rows of pixels {counts.sum():,} times; the limit is {_MAX_CROSSINGS:,}"
        raise InputError(regions[0].source, cause, _SIMPLIFY)
    edge = np.repeat(np.arange(len(start)), counts)
    rows = np.arange(len(edge)) - (counts.cumsum() - counts - first)[edge]
    (x, y), (dx, dy) = start.T, (end - start).T
    columns = np.ceil(x[edge] + (rows - y[edge]) * dx[edge] / dy[edge]).clip(0, shape[1]).astype(np.int64)
    owner = np.repeat(np.arange(len(regions)), [sum(map(len, region.rings)) for region in regions])
    stride = shape[0] * shape[1] + 1  # sorted by region and place, crossings go in and out by turns
    return np.asarray(np.sort(owner[edge] * stride + rows * shape[1] + columns).reshape(-1, 2) % stride)


def rasterize(
    regions: Sequence[Region],
    shape: tuple[int, int],
    pixel_level0: float,
    corner_level0: tuple[float, float] = (0, 0),
) -> NDArray[np.bool_]:
    """Which pixels have their centre in a region. They are `pixel_level0` wide, from `corner_level0`."""
    if not regions:
        return np.zeros(shape, bool)
    spans = np.sort(_spans(regions, shape, pixel_level0, corner_level0), axis=0)  # their union stays the same
    spans[1:, 0] = np.maximum(spans[1:, 0], spans[:-1, 1])
    runs = np.diff(spans.ravel(), prepend=0, append=shape[0] * shape[1])
    return np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(shape)
