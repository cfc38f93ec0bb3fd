"""The options of gallery-cut."""

from dataclasses import dataclass
from typing import Annotated

from cyclopts import Parameter
from cyclopts.validators import Number

from histomine.shared.command.app import Count, Seed
from histomine.shared.tissue.options import SlideMpp


@dataclass(frozen=True)
class GalleryOptions:
    """How many pictures are cut, and how.

    Parameters
    ----------
    examples
        About this many of each codeword, over all the slides of the study.
    study_size
        Number of slides in the study; each cuts its part. Default: the codebook's training slides.
    picture_mpp
        µm per pixel of the pictures. A coarser scan gives the finest that it has.
    margin_um
        Surroundings on each side of the window.
    mpp
        µm per pixel of the slide at full resolution. Default: from --prep, or else from the slide.
    """

    examples: Annotated[int, Parameter(validator=Number(gte=1, lte=1000))] = 20
    study_size: Count | None = None
    picture_mpp: Annotated[float, Parameter(validator=Number(gte=0.1, lte=16))] = 0.5
    margin_um: Annotated[float, Parameter(validator=Number(gte=0, lte=1000))] = 64
    mpp: SlideMpp | None = None
    seed: Seed = 0
