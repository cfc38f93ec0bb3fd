"""The settings of tissue detection. Light enough for a command's start-up."""

import math
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from cyclopts import Parameter
from cyclopts.validators import Number

H_AND_E = (0.644211, 0.716556, 0.266844, 0.092789, 0.954111, 0.283111)


def _check_stains(_: Any, vectors: tuple[float, ...]) -> None:
    first, second = vectors[:3], vectors[3:]
    overlap = sum(a * b for a, b in zip(first, second, strict=True))
    if not all(0 <= value < 1e6 for value in vectors):
        raise ValueError("Optical densities cannot be negative.")
    if overlap >= 0.995 * math.hypot(*first) * math.hypot(*second):
        raise ValueError("The two stains must differ in colour, and neither can be zero.")


StainVectors = Annotated[tuple[float, float, float, float, float, float], Parameter(validator=_check_stains)]
SlideMpp = Annotated[float, Parameter(validator=Number(gte=0.01, lte=1000))]
Distance = Annotated[float, Parameter(validator=Number(gte=0, lte=1000))]
Area = Annotated[float, Parameter(validator=Number(gte=0, lte=10_000))]


@Parameter(name="*", group="Tissue")
@dataclass(frozen=True)
class TissueOptions:
    """Options of the tissue mask.

    Parameters
    ----------
    stain_vectors
        Red, green and blue optical density of haematoxylin, then of eosin, or of two other stains.
    glass_margin
        Grey levels by which tissue is darker than the glass near it, in the green channel.
    closing_um
        Radius of the disc that closes gaps in the tissue.
    max_hole_mm2
        Holes up to this area are filled.
    erosion_um
        Radius of the disc that erodes the mask.
    min_piece_mm2
        Smaller pieces of tissue are dropped.
    keep_artefacts
        Leave pen marks, coverslip edges and dust in the mask.
    roi_class
        Keep only the regions of --roi that have this class, or one derived from it. May be repeated.
    roi_origin
        On a TIFF with absent tiles, where --roi counts from: the image's corner, as in QuPath up to 0.7, or
        that of the tiles present. Default: the one that fits the tissue.
    """

    stain_vectors: StainVectors = H_AND_E
    glass_margin: Annotated[int, Parameter(validator=Number(gte=1, lte=200))] = 5
    closing_um: Distance = 64
    max_hole_mm2: Area = 0.25
    erosion_um: Distance = 52
    min_piece_mm2: Area = 0.05
    keep_artefacts: bool = False
    roi_class: Annotated[tuple[str, ...], Parameter(show_default=False)] = ()
    roi_origin: Literal["image", "tiles"] | None = None
