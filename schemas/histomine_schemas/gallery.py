"""Pictures of the codewords on one slide: each is a window with its surroundings."""

from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from histomine_schemas.errors import InputError
from histomine_schemas.hdf5 import Array, Hdf5Header, read_hdf5, write_hdf5
from histomine_schemas.header import REMAKE, Model


class GalleryExample(Model):
    codeword: int = Field(ge=0, description="Row of the codebook's /centers, before any merge: 0 is C01.")
    x_level0: float = Field(description="Of the window's top-left corner.")
    y_level0: float
    distance: float | None = Field(
        default=None,
        description="To the codeword's centre: the smaller, the more typical. Null when unknown.",
    )


class GalleryHeader(Hdf5Header):
    ARRAYS: ClassVar[dict[str, Array]] = {
        "jpeg": Array("uint8", ("bytes",), "A JPEG file per example, end to end."),
        "ends": Array("int64", ("examples",), "Where each ends in /jpeg, and the next begins."),
    }

    kind: Literal["gallery"] = "gallery"
    slide_id: str = Field(min_length=1)
    codebook_id: str
    mpp: float = Field(gt=0, description="µm per pixel of the pictures.")
    window_px: int = Field(ge=1, description="Side of the window, which is the middle of its picture.")
    margin_px: int = Field(ge=0, description="Surroundings on each side of the window.")
    examples: list[GalleryExample] = Field(description="May be empty, in a large study.")


@dataclass(frozen=True)
class Gallery:
    header: GalleryHeader
    jpegs: list[bytes]


def read_gallery(path: Path) -> Gallery:
    header, arrays = read_hdf5(path, GalleryHeader)
    jpegs = [arrays["jpeg"][start:end].tobytes() for start, end in pairwise([0, *arrays["ends"]])]
    if len(jpegs) != len(header.examples) or not all(jpeg.startswith(b"\xff\xd8") for jpeg in jpegs):
        raise InputError(path, "does not hold a JPEG picture for each example", REMAKE)
    return Gallery(header, jpegs)


def write_gallery(path: Path, gallery: Gallery) -> None:
    content = np.frombuffer(b"".join(gallery.jpegs), np.uint8)
    write_hdf5(path, gallery.header, {"jpeg": content, "ends": np.cumsum([*map(len, gallery.jpegs)])})


READERS = {GalleryHeader: read_gallery}
