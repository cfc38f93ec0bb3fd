"""The descriptors of labelled example regions, for choosing K by Ψ."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import shapely
from numpy.typing import NDArray

from histomine.codebook_fit.options import FitOptions
from histomine.codebook_fit.training import Training
from histomine.shared.annotations import read_regions
from histomine.shared.command.messages import say
from histomine.shared.descriptors.grid import commonest_step
from histomine.shared.descriptors.reading import DescriptorFile
from histomine.shared.slides.files import default_slide_id, find_slides
from histomine_schemas.errors import InputError

_REMEDY = "give SLIDE_ID.geojson files with classified regions, or a sub-folder of images per category"
_EDGE_SLACK = 0.05  # of a window's side, which may stick out of a region


@dataclass(frozen=True)
class CategoryExample:
    source: Path
    category: str
    descriptors: NDArray[np.float32]


def _region_examples(path: Path, file: DescriptorFile, options: FitOptions) -> Iterator[CategoryExample]:
    """Each classified polygon, with the windows that lie inside it."""
    if not file.has_coords:
        raise InputError(
            file.path, f"has no /coords, so {path.name} can't be laid on it", "use --k-range alone"
        )
    coords, mpp = file.coords(), options.examples_mpp
    side = file.window or commonest_step(coords) or 1
    if file.unit == "um":
        if not mpp:
            remedy = "give the slides' µm per pixel with --examples-mpp"
            raise InputError(file.path, f"has positions in µm, and {path.name} has pixels", remedy)
        coords, side = coords / mpp, side / mpp
    corners = coords - file.origin_level0 + _EDGE_SLACK * side
    windows = shapely.STRtree(shapely.box(*corners.T, *(corners + (1 - 2 * _EDGE_SLACK) * side).T))
    for region in read_regions(path):
        outline, *holes = region.rings
        category = (region.class_name or "").strip().casefold()
        if category not in ("", "ignore*") and len(outline) > 2:
            polygon = shapely.make_valid(shapely.Polygon(outline, [hole for hole in holes if len(hole) > 2]))
            rows = np.sort(windows.query(polygon, "contains"))
            rows = rows[:: math.ceil(len(rows) / options.per_slide) or 1]
            yield CategoryExample(path, category, file.rows(rows))


def read_examples(folder: Path, training: Training, options: FitOptions) -> list[CategoryExample]:
    if not folder.is_dir():
        raise InputError(folder, "is not a folder", _REMEDY)
    files = {file.slide_id: file for file in training.files}
    examples, images = list[CategoryExample](), list[tuple[str, Path]]()
    for entry in sorted(entry for entry in folder.iterdir() if not entry.name.startswith((".", "__MACOSX"))):
        if entry.is_dir():
            images += [(entry.name.strip().casefold(), image) for image in find_slides(entry)]
        elif entry.suffix.lower() in (".geojson", ".json"):
            if file := files.get(entry.stem) or files.get(default_slide_id(Path(entry.stem))):
                examples += _region_examples(entry, file, options)
            else:
                say(f"{entry.name} is left out: `{entry.stem}` is not among the codebook's slides.")
    if images:
        from histomine.codebook_fit.example_images import describe_images

        described = describe_images([path for _, path in images], training.recipe, options.examples_mpp)
        examples += [
            CategoryExample(path, name, found) for (name, path), found in zip(images, described, strict=True)
        ]
    usable = [example for example in examples if len(example.descriptors)]
    if len(usable) < len(examples):
        say(f"{len(examples) - len(usable)} of {len(examples)} examples are left out: they hold no window.")
    if len(categories := {example.category for example in usable}) < 2:
        found = f"only of `{categories.pop()}`" if categories else "of no category"
        cause = f"has examples {found} that hold a whole window, and Ψ needs two categories"
        raise InputError(folder, cause, _REMEDY)
    return usable
