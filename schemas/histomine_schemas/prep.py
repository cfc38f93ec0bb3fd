"""A slide at working resolution: haematoxylin and the tissue mask."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from histomine_schemas.hdf5 import Array, Hdf5Header, read_hdf5, write_hdf5

COLOR_TILE_PX = 256


class PrepHeader(Hdf5Header):
    ARRAYS: ClassVar[dict[str, Array]] = {
        "hematoxylin": Array(
            "uint8", ("rows", "columns"), "Equalised haematoxylin; 0 outside the mask.", sparse=True
        ),
        "mask": Array("uint8", ("rows", "columns"), "Non-zero is tissue.", compressed=True, sparse=True),
        "thumbnail": Array(
            "uint8", ("thumbnail_rows", "thumbnail_columns", 3), "RGB; covers what /mask does.", optional=True
        ),
        "color_jpeg": Array(
            "uint8", ("bytes",), "JPEG files, end to end: the tissue's colour, in tiles.", optional=True
        ),
        "color_index": Array(
            "int64",
            ("tile_rows", "tile_columns", 2),
            f"Start and end in /color_jpeg of each tile of {COLOR_TILE_PX} x {COLOR_TILE_PX} pixels of /mask "
            "(smaller at the right and bottom). They are equal for a tile without tissue.",
            optional=True,
        ),
    }

    kind: Literal["prep"] = "prep"
    slide_id: str = Field(min_length=1, description="The slide's name in every later file.")
    mpp: float = Field(gt=0, description="µm per pixel of /hematoxylin and /mask.")
    mpp_level0: float = Field(gt=0, description="µm per level-0 pixel.")
    mpp_overridden: bool = Field(default=False, description="Whether the user gave `mpp_level0`.")
    size_level0: tuple[int, int] = Field(description="Width and height covered, in level-0 pixels.")
    origin_level0: tuple[int, int] = Field(
        default=(0, 0), description="Level-0 x, y of pixel (0, 0): the corner of the slide's bounds."
    )
    level: int = Field(ge=0, description="The pyramid level that was read.")
    tissue_area_mm2: float = Field(ge=0, description="Area of /mask.")
    glass_rgb: tuple[float, float, float] | None = Field(default=None, description="The colour of glass.")
    artefact_share: float = Field(
        default=0, ge=0, le=1, description="Pen, coverslip edges and dust, over their area plus the tissue's."
    )


@dataclass(frozen=True)
class Prep:
    header: PrepHeader
    hematoxylin: NDArray[np.uint8]
    mask: NDArray[np.uint8]
    thumbnail: NDArray[np.uint8] | None = None
    color_jpeg: NDArray[np.uint8] | None = None
    color_index: NDArray[np.int64] | None = None


def read_prep(path: Path) -> Prep:
    header, arrays = read_hdf5(path, PrepHeader)
    return Prep(header, **arrays)


def write_prep(path: Path, prep: Prep) -> None:
    write_hdf5(path, prep.header, {name: getattr(prep, name) for name in PrepHeader.ARRAYS})


READERS = {PrepHeader: read_prep}
