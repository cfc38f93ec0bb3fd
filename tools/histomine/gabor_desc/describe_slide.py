"""From a prep file to a descriptor file."""

from dataclasses import asdict
from pathlib import Path

import numpy as np

from histomine.shared.command.messages import say
from histomine.shared.command.provenance import provenance
from histomine.shared.descriptors.gabor import describe
from histomine.shared.descriptors.gabor_options import GaborOptions
from histomine.shared.descriptors.recipes import PREP_SETTINGS
from histomine.shared.descriptors.windows import grid_windows, random_windows
from histomine_schemas.descriptors import DescriptorsHeader, Recipe, write_descriptors
from histomine_schemas.errors import InputError
from histomine_schemas.hdf5 import open_hdf5, read_hdf5
from histomine_schemas.identity import identify_by_sample
from histomine_schemas.prep import PrepHeader


def describe_slide(path: Path, output: Path, options: GaborOptions, sample: int | None, seed: int) -> None:
    prep, arrays = read_hdf5(path, PrepHeader, only=("mask",))
    side, mask = options.window, arrays["mask"]
    if sample:
        corners = random_windows(mask, side, options.min_tissue, sample, np.random.default_rng(seed))
    else:
        corners = grid_windows(mask, side, options.min_tissue)
    if not len(corners):
        cause = f"has no piece of tissue that fills a window of {side * prep.mpp:g} µm"
        raise InputError(path, cause, "check the slide's scale and mask, or leave it out")
    made = provenance(
        "gabor-desc", asdict(options) | {"sample": sample, "seed": seed}, [identify_by_sample(path)]
    )
    settings = {name: made["parameters"][name] for name in asdict(options)}
    settings |= {name: prep.parameters[name] for name in PREP_SETTINGS if name in prep.parameters}
    scale = prep.mpp / prep.mpp_level0
    header = DescriptorsHeader(
        **made,
        slide_id=prep.slide_id,
        recipe=Recipe(method="gabor", window_um=side * prep.mpp, settings=settings),
        layout="sample" if sample else "grid",
        window_level0=side * scale,
        mpp_level0=prep.mpp_level0,
        origin_level0=prep.origin_level0,
        tissue_area_mm2=prep.tissue_area_mm2,
    )
    coords = np.rint(corners * scale).astype(np.int64) + prep.origin_level0
    with open_hdf5(path) as file:
        descriptors = describe(file["hematoxylin"], corners, options)
    write_descriptors(output, header, descriptors, coords)
    say(f"{prep.slide_id}: {len(corners):,} windows.")
