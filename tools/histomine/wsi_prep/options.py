"""The settings of the haematoxylin image."""

from dataclasses import dataclass
from typing import Annotated

from cyclopts import Parameter
from cyclopts.validators import Number


@Parameter(name="*", group="Image")
@dataclass(frozen=True)
class ImageOptions:
    """Options of the haematoxylin image.

    Parameters
    ----------
    working_mpp
        µm per pixel of the output.
    clahe_tile_um
        Side of the tiles that are equalised.
    clahe_clip
        Largest share of a tile's tissue that one grey level counts for. 0 turns equalisation off.
    no_color
        Leave out the tissue's colour, from which the report's viewer draws it.
    """

    working_mpp: Annotated[float, Parameter(validator=Number(gte=1, lte=8))] = 4.0
    clahe_tile_um: Annotated[float, Parameter(validator=Number(gte=256, lte=8192))] = 2048
    clahe_clip: Annotated[float, Parameter(validator=Number(gte=0, lte=1))] = 0.01
    no_color: bool = False
