"""A user's own nucleus outlines, drawn onto tiles."""

from pathlib import Path

import numpy as np

from histomine.nuclei_desc.segmentation import Labels, areas, keep_objects
from histomine.nuclei_desc.tiles import Grid, Tile
from histomine.shared.annotations import rasterize, read_regions
from histomine.shared.tissue.morphology import Mask
from histomine_schemas.errors import InputError

_WIDEST_UM = 100


class GivenOutlines:
    """Polygons too wide for a nucleus are passed over: they are the annotations exported with the cells."""

    def __init__(self, path: Path, grid: Grid, mpp_level0: float) -> None:
        regions = read_regions(path, nuclei=True)
        self._path, self._grid, self._pixel_level0 = path, grid, grid.mpp / mpp_level0
        boxes = np.array([(region.rings[0].min(axis=0), region.rings[0].max(axis=0)) for region in regions])
        small = (boxes[:, 1] - boxes[:, 0]).max(axis=1) * mpp_level0 <= _WIDEST_UM
        if not small.any():
            cause = f"holds no nucleus: every polygon is over {_WIDEST_UM} µm wide"
            raise InputError(path, cause, "export the detections, or give annotations with --roi")
        self._regions = [region for region, kept in zip(regions, small, strict=True) if kept]
        self._starts = np.floor(boxes[small, 0] / self._pixel_level0).astype(int)
        self._stops = np.ceil(boxes[small, 1] / self._pixel_level0).astype(int)

    def occupied_among(self, tiles: Mask) -> Mask:
        """The `tiles` that hold an outline, since the user may have segmented only part of the slide."""
        edges = [
            np.arange(count + 1) * side
            for count, side in zip(self._grid.shape, self._grid.size[::-1], strict=True)
        ]
        occupied = tiles & (np.histogramdd((self._starts + self._stops)[:, ::-1] / 2, edges)[0] > 0)
        if not occupied.any():
            remedy = "give this slide's outlines, in level-0 pixels as QuPath exports them"
            raise InputError(self._path, "has no outline on the slide's tissue", remedy)
        return occupied

    def labels(self, tile: Tile) -> Labels:
        """Where polygons overlap, the later one wins."""
        labels = np.zeros(tile.counted.shape, np.int64)
        starts, stops = (
            (ends - tile.corner).clip(0, labels.shape[::-1]) for ends in (self._starts, self._stops)
        )
        for number, at in enumerate(np.flatnonzero((stops > starts).all(axis=1)), 1):
            box = labels[starts[at, 1] : stops[at, 1], starts[at, 0] : stops[at, 0]]
            corner_level0 = tuple((starts[at] + tile.corner) * self._pixel_level0)
            box[rasterize([self._regions[at]], box.shape, self._pixel_level0, corner_level0)] = number
        return keep_objects(labels, areas(labels) > 0)
