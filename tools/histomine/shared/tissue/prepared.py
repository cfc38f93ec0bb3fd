"""For the tools that open a slide again, with its prep file."""

import math
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from histomine.shared.slides.reader import Slide
from histomine.shared.tissue.options import TissueOptions
from histomine_schemas.errors import InputError
from histomine_schemas.header import REMAKE, InputIdentity
from histomine_schemas.prep import PrepHeader


def require_own_prep(path: Path, header: PrepHeader, slide: Slide, parts: list[InputIdentity]) -> None:
    recorded = {part.digest for part in header.inputs if part.digest.startswith("sampled-")}
    if header.size_level0 != slide.size_level0 or (recorded and recorded != {part.digest for part in parts}):
        cause = f"was made from another slide ({header.slide_id}), not from {slide.path.name}"
        raise InputError(path, cause, "give this slide's prep file, or leave out --prep")
    if not math.isclose(header.mpp_level0, slide.mpp_level0):
        cause = f"was made at {header.mpp_level0:g} µm/px, not at {slide.mpp_level0:g}"
        raise InputError(path, cause, "leave out --mpp, or run wsi-prep with the same value")


def options_of_prep(path: Path, header: PrepHeader) -> TissueOptions:
    """Those that made the mask."""
    try:
        return TypeAdapter(TissueOptions).validate_python(header.parameters)
    except ValidationError as error:
        raise InputError(path, "records parameters that wsi-prep does not take", REMAKE) from error
