"""Any format that OpenSlide reads."""

from functools import partial
from pathlib import Path

import numpy as np
import openslide

from histomine.shared.slides.pyramid import Level, Pyramid, Rgb, damaged, downsample_of, over_white
from histomine_schemas.errors import InputError


def vendor_of(path: Path) -> str | None:
    return openslide.OpenSlide.detect_format(path)


def _open(path: Path) -> openslide.OpenSlide:
    try:
        return openslide.OpenSlide(path)
    except openslide.OpenSlideError as error:
        raise damaged(path, error) from error


def dicom_member(folder: Path, files: list[Path]) -> Path:
    """A file by which to open the folder's slide. OpenSlide finds the others of its series."""
    series = {}
    for file in filter(vendor_of, files):
        with _open(file) as slide:
            series[slide.properties.get("dicom.SeriesInstanceUID")] = file
    if len(series) != 1:
        raise InputError(
            folder, f"holds {len(series)} readable DICOM slides", "keep one slide in each folder"
        )
    return series.popitem()[1]


def open_openslide(path: Path) -> Pyramid:
    slide = _open(path)
    stated = {name.removeprefix("openslide."): value for name, value in slide.properties.items()}
    left, top = int(stated.get("bounds-x", 0)), int(stated.get("bounds-y", 0))
    width, height = slide.dimensions
    size = int(stated.get("bounds-width", width)), int(stated.get("bounds-height", height))

    def read_into(index: int, downsample: float, out: Rgb, x: int, y: int) -> None:
        # OpenSlide blurs a region that starts between two of the level's pixels, so start on one.
        step = slide.level_downsamples[index]
        corner = round((round(left / downsample) + x) * step), round((round(top / downsample) + y) * step)
        try:
            rgba = np.asarray(slide.read_region(corner, index, (out.shape[1], out.shape[0])))
        except openslide.OpenSlideError as error:
            raise damaged(path, error) from error
        out[:] = over_white(rgba)

    levels = []
    for index, level_size in enumerate(slide.level_dimensions):
        downsample = downsample_of(slide.dimensions, level_size)
        levels.append(Level(index, downsample, (1, 1), partial(read_into, index, downsample)))
    mpp = (float(stated["mpp-x"]), float(stated.get("mpp-y", stated["mpp-x"]))) if "mpp-x" in stated else None
    return Pyramid(levels, size, mpp, (left, top), slide.close)
