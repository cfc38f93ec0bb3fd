"""A descriptor for each window of one slide, and the recipe that says which descriptors are comparable."""

from pathlib import Path
from typing import ClassVar, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, JsonValue

from histomine_schemas.hdf5 import Array, Hdf5Header, read_hdf5, write_hdf5
from histomine_schemas.header import Model


class Recipe(Model):
    """Two recipes agree when they are equal in everything that both state."""

    method: str = Field(description="`gabor`, another program's name, or `external` for a headerless file.")
    window_um: float | None = Field(default=None, gt=0, description="Side of a window.")
    settings: dict[str, JsonValue] = Field(default_factory=dict, description="Whatever changes the values.")


class DescriptorsHeader(Hdf5Header):
    ARRAYS: ClassVar[dict[str, Array]] = {
        "features": Array("float32", ("windows", "width"), "A descriptor per window."),
        "coords": Array(
            "int64", ("windows", 2), "Level-0 x, y of each window's top-left corner.", optional=True
        ),
    }

    kind: Literal["descriptors"] = "descriptors"
    slide_id: str = Field(min_length=1)
    recipe: Recipe
    layout: Literal["grid", "sample"] = Field(
        default="grid", description="`grid`: side by side over all the tissue. `sample`: random positions."
    )
    window_level0: float | None = Field(default=None, gt=0, description="Side of a window in level-0 pixels.")
    mpp_level0: float | None = Field(default=None, gt=0, description="µm per level-0 pixel.")
    origin_level0: tuple[int, int] = Field(default=(0, 0), description="The corner of the slide's bounds.")
    tissue_area_mm2: float | None = Field(default=None, ge=0)


def read_descriptors(path: Path) -> tuple[DescriptorsHeader, NDArray[np.float32], NDArray[np.int64] | None]:
    header, arrays = read_hdf5(path, DescriptorsHeader)
    return header, arrays["features"], arrays.get("coords")


def write_descriptors(
    path: Path, header: DescriptorsHeader, features: NDArray[np.float32], coords: NDArray[np.int64] | None
) -> None:
    write_hdf5(path, header, {"features": features, "coords": coords})


READERS = {DescriptorsHeader: read_descriptors}
