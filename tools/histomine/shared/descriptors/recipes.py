"""Which descriptors are comparable."""

import math

from pydantic import JsonValue
from pydantic_core import to_jsonable_python

from histomine.shared.descriptors.other_programs import bare_extractor
from histomine.shared.descriptors.reading import DescriptorFile
from histomine.shared.tissue.options import TissueOptions
from histomine_schemas.descriptors import Recipe
from histomine_schemas.errors import InputError

_SAME_SIZE = 0.02  # windows of whole pixels differ a little from scanner to scanner
# The mask's settings count, because it decides which pixels are equalised together.
_TISSUE_SETTINGS = (
    "stain_vectors",
    "glass_margin",
    "closing_um",
    "max_hole_mm2",
    "erosion_um",
    "min_piece_mm2",
    "keep_artefacts",
)
_USUAL_TISSUE = {name: to_jsonable_python(getattr(TissueOptions, name)) for name in _TISSUE_SETTINGS}
PREP_SETTINGS = (*_TISSUE_SETTINGS, "working_mpp", "clahe_tile_um", "clahe_clip")
"""The options of wsi-prep that change a window's haematoxylin."""


def full_settings(recipe: Recipe) -> dict[str, JsonValue]:
    """As they are compared. Gabor descriptors that state no stains or mask have the default ones."""
    settings: dict[str, JsonValue] = (_USUAL_TISSUE if recipe.method == "gabor" else {}) | recipe.settings
    if recipe.method == "external" and "extractor" in settings:
        settings["extractor"] = bare_extractor(str(settings["extractor"]))
    return settings


def require_comparable(file: DescriptorFile, recipe: Recipe, width: int, other: str) -> None:
    """Refuse a file whose descriptors differ in kind from those of `other`."""

    def stated(recipe: Recipe, width: int) -> dict[str, JsonValue]:
        sizes: dict[str, JsonValue] = {"width": width, "window_um": recipe.window_um}
        return {"method": recipe.method, **sizes, **full_settings(recipe)}

    expected, found = stated(recipe, width), stated(file.recipe, file.width)
    if math.isclose(recipe.window_um or 0, file.recipe.window_um or 0, rel_tol=_SAME_SIZE):
        del found["window_um"]
    for name, value in found.items():
        if value is not None and expected.get(name) not in (None, value):
            cause = f"its descriptors have {name} = {value}, but those of {other} have {expected[name]}"
            raise InputError(file.path, cause, "make all descriptors with one program and the same settings")
