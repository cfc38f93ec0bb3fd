"""Compile all that nuclei-desc runs: `python -m histomine.nuclei_desc.warm_up`."""

from functools import cache

import numpy as np

from histomine.nuclei_desc.options import MeasureOptions
from histomine.nuclei_desc.tile_measures import measure_tile
from histomine.nuclei_desc.tiles import Tile
from histomine.shared.command.compiled import compiling
from histomine.shared.tissue.options import H_AND_E


@cache
def warm_up() -> None:
    """Measure one drawn nucleus, which loads the machine code or else makes it."""
    rgb = np.full((64, 64, 3), (230, 170, 200), np.uint8)
    rgb[np.hypot(*np.mgrid[-32:32, -32:32]) < 8] = 70, 40, 120
    with compiling("the nucleus measures, which takes up to a minute"):
        measure_tile(Tile((0, 0), rgb, np.s_[:, :], np.ones((64, 64), bool)), H_AND_E, MeasureOptions())


if __name__ == "__main__":
    warm_up()
