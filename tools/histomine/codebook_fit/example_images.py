"""Gabor descriptors of example images, each of which shows one kind of tissue."""

from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from histomine.shared.descriptors.gabor import describe
from histomine.shared.descriptors.gabor_options import GaborOptions
from histomine.shared.descriptors.recipes import full_settings
from histomine.shared.descriptors.windows import grid_windows
from histomine.shared.slides.reader import open_slide
from histomine.shared.tissue.hematoxylin import equalized_hematoxylin
from histomine_schemas.descriptors import Recipe
from histomine_schemas.errors import InputError


def _windows(path: Path, given_mpp: float | None, side: int, mpp: float) -> NDArray[np.uint8]:
    """The image's windows in RGB, one below another."""
    with open_slide(path, given_mpp, default_mpp=mpp) as slide:
        if slide.mpp_given and not given_mpp:  # it fell back on the default
            raise InputError(path, "states no usable scale", "give the µm per pixel with --examples-mpp")
        rgb = slide.read_whole(mpp)
    corners = grid_windows(np.ones(rgb.shape[:2], np.uint8), side, 1)
    return np.array([rgb[y : y + side, x : x + side] for x, y in corners], np.uint8).reshape(-1, side, 3)


def describe_images(paths: list[Path], recipe: Recipe, mpp: float | None) -> list[NDArray[np.float32]]:
    """The images are equalised together, like one slide: alone, fat would be stretched as dark as tumour."""
    settings: dict[str, Any] = full_settings(recipe)
    names = [field.name for field in fields(GaborOptions)]
    if recipe.method != "gabor" or not recipe.window_um or not {*names, "clahe_clip"} <= set(settings):
        cause = "example images need descriptors from wsi-prep and gabor-desc"
        raise InputError(paths[0], cause, "give the examples as GeoJSON regions")
    options = GaborOptions(**{name: settings[name] for name in names})
    side = options.window
    strips = [_windows(path, mpp, side, recipe.window_um / side) for path in paths]
    rgb = np.vstack(strips)
    if not len(rgb):
        return [np.empty((0, 0), np.float32)] * len(paths)
    whole, stains = np.ones(rgb.shape[:2], np.uint8), tuple(settings["stain_vectors"])
    hematoxylin = equalized_hematoxylin(rgb, whole, stains, 2 * len(rgb), settings["clahe_clip"])
    descriptors = describe(hematoxylin, grid_windows(whole, side, 1), options)
    return np.split(descriptors, np.cumsum([len(strip) // side for strip in strips[:-1]]))
