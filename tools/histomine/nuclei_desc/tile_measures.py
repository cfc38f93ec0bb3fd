"""From a tile's pixels to its nuclei and its features."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from histomine.nuclei_desc.detector import Plane, find_centers
from histomine.nuclei_desc.image_measures import measure_image
from histomine.nuclei_desc.neighbors import measure_neighbors
from histomine.nuclei_desc.object_measures import Measures, measure_objects
from histomine.nuclei_desc.options import MeasureOptions
from histomine.nuclei_desc.segmentation import Labels, centroids, grow_cells, keep_objects, outline_nuclei
from histomine.nuclei_desc.tiles import Tile
from histomine.shared.tissue.stains import unmix


@dataclass(frozen=True)
class TileMeasures:
    """Of the nuclei whose centroid is in the tile. `cut` flags those that run off the pixels read."""

    nuclei: Labels
    centroids: NDArray[np.float64]
    cut: NDArray[np.bool_]
    measures: Measures
    features: dict[str, float]


def absorbed(density: Plane) -> Plane:
    """The share of light that a stain absorbs, which is CellProfiler's unmixed image."""
    return np.asarray(1 - np.exp(np.maximum(density, 0) * np.float32(-np.log(10))))


def mean_and_spread(table: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Of each row, passing over NaN. A mean needs one value and a standard deviation (over n) needs two."""
    counts = np.count_nonzero(~np.isnan(table), axis=1)
    mean = np.nansum(table, axis=1) / np.where(counts > 0, counts, np.nan)
    variance = np.nansum((table - mean[:, None]) ** 2, axis=1) / np.where(counts > 1, counts, np.nan)
    return mean, np.sqrt(variance)


def _summarize(measures: Measures, cut: NDArray[np.bool_]) -> dict[str, float]:
    features = {"Count_Nuclei": float(len(cut))}
    for part in ("Nuclei", "Cytoplasm", "Cells"):
        features[f"AreaOccupied_AreaOccupied_{part}"] = np.nansum(measures[f"{part}_AreaShape_Area"])
    mean, spread = mean_and_spread(np.array(list(measures.values()))[:, ~cut])
    for prefix, values in (("Mean", mean), ("StDev", spread)):
        features |= {f"{prefix}_{name}": value for name, value in zip(measures, values, strict=True)}
    return features


def measure_tile(
    tile: Tile, stain_vectors: Sequence[float], options: MeasureOptions, nuclei: Labels | None = None
) -> TileMeasures:
    """Nuclei are outlined here unless they are given."""
    hematoxylin, eosin = unmix(tile.rgb, stain_vectors)
    stains = {"Hematoxylin": absorbed(hematoxylin), "Eosin": absorbed(eosin)}
    if nuclei is None:
        centers = find_centers(hematoxylin, eosin, options.tile_mpp, options.min_score)
        nuclei = outline_nuclei(stains["Hematoxylin"], centers, options.tile_mpp, options.min_hematoxylin)
    middles = centroids(nuclei)
    columns, rows = (middles + 0.5).astype(int).T
    wanted = tile.counted[rows, columns]
    cells = grow_cells(nuclei, options.cell_reach_um / options.tile_mpp)
    own = keep_objects(nuclei, wanted)
    measures = measure_objects(own, keep_objects(cells, wanted), stains, options)
    for part, neighbors in (
        ("Nuclei", measure_neighbors(nuclei, middles, options.neighbor_px)),
        ("Cells", measure_neighbors(cells, centroids(cells), 1)),
    ):
        measures |= {f"{part}_Neighbors_{name}": values[wanted] for name, values in neighbors.items()}
    rim = np.concatenate([nuclei[0], nuclei[-1], nuclei[:, 0], nuclei[:, -1]])
    cut = np.isin(np.flatnonzero(wanted) + 1, rim)
    features = _summarize(measures, cut)
    for stain, image in stains.items():
        features |= measure_image((image * tile.counted)[tile.core], stain, options)
    return TileMeasures(own, middles[wanted], cut, measures, features)
