"""The options of codebook-recode."""

from dataclasses import dataclass
from typing import Annotated

from cyclopts import Parameter

from histomine.shared.command.app import Positive


@dataclass(frozen=True)
class RecodeOptions:
    """What the descriptor file may leave open.

    Parameters
    ----------
    slide_id
        Default: the id in the file, or else the file's name without .desc.h5 or .h5.
    mpp
        µm per level-0 pixel, for a file that doesn't state it. STAMP files need it for --geojson.
    step
        Distance between neighbouring windows, in the unit of /coords. Default: from the file.
    frequencies_only
        Leave out the spatial features, the map and the GeoJSON, for windows that are a sample and not a grid.
    """

    slide_id: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None
    mpp: Positive | None = None
    step: Positive | None = None
    frequencies_only: bool = False
