"""Where each codeword lies on one slide: a list of square cells, since pieces may have their own grids."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from histomine_schemas.codebook import PositionUnit
from histomine_schemas.codewords import Naming
from histomine_schemas.errors import InputError
from histomine_schemas.hdf5 import Array, Hdf5Header, read_hdf5, write_hdf5
from histomine_schemas.header import REMAKE


class LabelMapHeader(Hdf5Header):
    ARRAYS: ClassVar[dict[str, Array]] = {
        "labels": Array("int16", ("windows",), "Row of the codebook's /centers: 0 is C01. Glass has no row."),
        "coords": Array("float64", ("windows", 2), "x, y of each cell's top-left corner.", compressed=True),
        "distances": Array("float32", ("windows",), "From each descriptor to its centre.", optional=True),
        "offsets": Array(
            "int8",
            ("windows", "axes"),
            "A sketch of each descriptor: its offset from its centre along the codebook's /axes, in steps.",
            optional=True,
        ),
        "offset_steps": Array("float32", ("axes",), "The length of a step along each axis.", optional=True),
    }

    kind: Literal["label_map"] = "label_map"
    slide_id: str = Field(min_length=1)
    codebook_id: str
    codewords: int = Field(ge=1)
    cell_size: float = Field(gt=0, description="Side of a cell: the step between neighbouring windows.")
    window_size: float | None = Field(
        default=None, gt=0, description="Side of the window around a cell; null counts as `cell_size`."
    )
    position_unit: PositionUnit = Field(
        default="level0", description="Of /coords and the sizes; `um` for a STAMP file without --mpp."
    )
    naming: Naming | None = Field(default=None, description="From --codewords. /labels are as without it.")
    tissue_area_mm2: float | None = Field(default=None, ge=0, description="As in the slide's features.")
    quality: dict[str, float] = Field(default_factory=dict, description="As in the slide's features.")


@dataclass(frozen=True)
class LabelMap:
    header: LabelMapHeader
    labels: NDArray[np.int16]
    coords: NDArray[np.float64]
    distances: NDArray[np.float32] | None = None
    offsets: NDArray[np.int8] | None = None
    offset_steps: NDArray[np.float32] | None = None

    def with_offsets(self, offsets: NDArray[np.float32]) -> Self:
        steps = np.maximum(np.abs(offsets).max(axis=0) / 127, np.finfo(np.float32).tiny)
        return replace(self, offsets=np.rint(offsets / steps).astype(np.int8), offset_steps=steps)


def read_label_map(path: Path) -> LabelMap:
    header, arrays = read_hdf5(path, LabelMapHeader)
    if ((arrays["labels"] < 0) | (arrays["labels"] >= header.codewords)).any():
        raise InputError(path, "/labels names a codeword that does not exist", REMAKE)
    if header.naming and len(header.naming.targets) != header.codewords:
        raise InputError(path, "its `naming` is for another number of codewords", REMAKE)
    return LabelMap(header, **arrays)


def write_label_map(path: Path, label_map: LabelMap) -> None:
    write_hdf5(path, label_map.header, {name: getattr(label_map, name) for name in LabelMapHeader.ARRAYS})


READERS = {LabelMapHeader: read_label_map}
