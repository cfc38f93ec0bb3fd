"""Simulated slides of four known tissue classes, with example regions."""

import json

import numpy as np
import shapely

from histomine.orchestration.demo.slides import LAYOUT_MPP, MPP, write_slide
from histomine.orchestration.demo.textures import Tissue
from tests.conftest import call

CLASSES = [tissue for tissue in Tissue if tissue is not Tissue.GLASS]
BAND_PX, MARGIN_PX = 96, 48


def write_regions(path, regions):
    features = [
        {
            "type": "Feature",
            "geometry": shapely.geometry.mapping(shape),
            "properties": {"classification": {"name": name}},
        }
        for name, shape in regions
    ]
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))


def banded_slide(folder, slide_id, rng):
    """A band of each class, in random order, taken to descriptors. The bands become example regions."""
    classes = rng.permutation(CLASSES)
    layout = np.pad(np.tile(np.repeat(classes, BAND_PX), (3 * BAND_PX, 1)), MARGIN_PX).astype(np.uint8)
    slide, prep, descriptors = (folder / f"{slide_id}.{suffix}" for suffix in ("tif", "prep.h5", "desc.h5"))
    write_slide(slide, layout, rng)
    assert call("wsi-prep", slide, "-o", prep, "--quiet") == 0
    assert call("gabor-desc", prep, "-o", descriptors, "--quiet") == 0
    edges = (MARGIN_PX + BAND_PX * np.arange(5)) * LAYOUT_MPP / MPP
    bands = shapely.box(edges[:-1], edges[0], edges[1:], edges[3])
    names = [Tissue(tissue).name for tissue in classes]
    write_regions(folder / "examples" / f"{slide_id}.geojson", zip(names, bands, strict=True))
    return descriptors
