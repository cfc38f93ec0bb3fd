"""The constants of the Gabor descriptor."""

import math
from dataclasses import dataclass
from typing import Annotated

from cyclopts import Parameter
from cyclopts.validators import Number

from histomine.shared.command.app import Several, Share


@dataclass(frozen=True)
class GaborOptions:
    """The windows and the filter bank.

    Parameters
    ----------
    window
        Side of a window, in pixels of the haematoxylin image.
    min_tissue
        Least share of a window that the tissue mask must cover.
    frequencies
        Of the kernels, in cycles per pixel.
    sigmas
        Of the kernels' Gaussian envelopes, in pixels.
    orientations
        Number of directions, evenly spaced over half a turn.
    """

    window: Annotated[int, Parameter(validator=Number(gte=4, lte=256))] = 32
    min_tissue: Share = 0.9
    frequencies: Annotated[tuple[float, ...], Several, Parameter(validator=Number(gt=0, lte=1))] = (
        3 / 4,
        3 / 8,
        3 / 16,
    )
    sigmas: Annotated[tuple[float, ...], Several, Parameter(validator=Number(gte=0.1, lte=64))] = (
        1.0,
        2 * math.sqrt(2),
    )
    orientations: Annotated[int, Parameter(validator=Number(gte=1, lte=32))] = 4
