"""The settings of the nuclei features. Light enough for a command's start-up."""

from dataclasses import dataclass
from typing import Annotated

from cyclopts import Parameter
from cyclopts.validators import Number

from histomine.shared.command.app import Count, Seed, Share

COARSEST_MPP = 0.7
"""A scan with larger pixels is refused: its nuclei have lost the texture that is measured."""


@Parameter(name="*", group="Tiles")
@dataclass(frozen=True)
class SamplingOptions:
    """Which tiles are measured. Slides that differ in their number or seed may be pooled.

    Parameters
    ----------
    tiles
        Tiles to draw. A slide with fewer gives all that it has.
    min_tissue
        Least share of a tile that is in the tissue mask.
    """

    tiles: Count = 20
    min_tissue: Annotated[float, Parameter(validator=Number(gt=0, lte=1))] = 0.5
    seed: Seed = 0


@Parameter(name="*", group="Measures")
@dataclass(frozen=True)
class MeasureOptions:
    """How a tile is measured. Slides that differ in these may not be pooled.

    Parameters
    ----------
    tile_px
        Side of a tile.
    tile_mpp
        µm per pixel of the tiles, whatever the scan's. Lengths and areas are in these pixels.
    min_score
        Least score of a nucleus, between 0 and 1. Lower finds more, and fainter.
    min_hematoxylin
        Least share of light that a nucleus's haematoxylin absorbs, on average.
    cell_reach_um
        How far a cell grows from its nucleus.
    neighbor_px
        Nuclei this close are neighbours. Cells are neighbours when they touch.
    texture_px
        Offset between the pixel pairs of the Haralick textures.
    zernike_degree
        Highest degree of the Zernike shape moments.
    radial_bins
        Rings of the radial distribution.
    granularity_steps
        Length of the granular spectrum.
    """

    tile_px: Annotated[int, Parameter(validator=Number(gte=64, lte=1024))] = 500
    tile_mpp: Annotated[float, Parameter(validator=Number(gte=0.2, lte=COARSEST_MPP))] = 0.5
    min_score: Annotated[float, Parameter(validator=Number(gte=0.05, lt=1))] = 0.33
    min_hematoxylin: Share = 0.24
    cell_reach_um: Annotated[float, Parameter(validator=Number(gte=1, lte=20))] = 5.0
    neighbor_px: Annotated[int, Parameter(validator=Number(gte=1, lte=30))] = 5
    texture_px: Annotated[int, Parameter(validator=Number(gte=1, lte=15))] = 3
    zernike_degree: Annotated[int, Parameter(validator=Number(gte=2, lte=20))] = 9
    radial_bins: Annotated[int, Parameter(validator=Number(gte=2, lte=20))] = 4
    granularity_steps: Annotated[int, Parameter(validator=Number(gte=1, lte=64))] = 16
