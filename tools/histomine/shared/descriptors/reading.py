"""Descriptor files, ours or TRIDENT's, CLAM's and STAMP's, read a piece at a time."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import h5py
import numpy as np
from numpy.typing import NDArray
from pydantic import JsonValue

from histomine.shared.descriptors.files import default_slide_id
from histomine.shared.tissue.options import H_AND_E
from histomine_schemas.codebook import PositionUnit
from histomine_schemas.descriptors import DescriptorsHeader, Recipe
from histomine_schemas.errors import InputError
from histomine_schemas.hdf5 import check_hdf5, header_text, open_hdf5

MAX_WINDOWS = 5_000_000
MAX_WIDTH = 65_536
_MAX_VALUE = 1e12  # squared distances must stay finite in float32
_BLOCK_VALUES = 1 << 21
_SAME_SIZE = 0.02  # windows of whole pixels differ a little from scanner to scanner
_LAYOUT = "see docs/swapping-a-stage.md for the layout"


@dataclass(frozen=True)
class DescriptorFile:
    """What a file says about itself. `window` is a window's side in `unit`."""

    path: Path
    slide_id: str
    recipe: Recipe
    count: int
    width: int
    window: float | None
    layout: Literal["grid", "sample", "overlapping", "unstated"]
    dataset: str = "features"
    unit: PositionUnit = "level0"
    mpp_level0: float | None = None
    origin_level0: tuple[int, int] = (0, 0)
    tissue_area_mm2: float | None = None

    def coords(self) -> NDArray[np.float64]:
        with open_hdf5(self.path) as file:
            return self._checked(file["coords"][()], "coords").astype(np.float64)

    @property
    def _block_rows(self) -> int:
        return _BLOCK_VALUES // self.width

    def blocks(self) -> Iterator[NDArray[np.float32]]:
        for start in range(0, self.count, self._block_rows):
            yield self._block(start)

    def rows(self, which: NDArray[np.int64]) -> NDArray[np.float32]:
        """Picked from whole blocks, because HDF5 is slow at scattered rows."""
        size = self._block_rows
        picked = np.empty((len(which), self.width), np.float32)
        for block in np.unique(which // size):
            inside = which // size == block
            picked[inside] = self._block(block * size)[which[inside] % size]
        return picked

    def _block(self, start: int) -> NDArray[np.float32]:
        with open_hdf5(self.path) as file:
            values = file[self.dataset][start : start + self._block_rows]
        return self._checked(values, self.dataset).astype(np.float32, copy=False)

    def _checked(self, values: NDArray[Any], name: str) -> NDArray[Any]:
        if not -_MAX_VALUE < float(values.min()) <= float(values.max()) < _MAX_VALUE:
            cause = f"/{name} holds NaN, infinity or values beyond {_MAX_VALUE:g}"
            raise InputError(self.path, cause, "compute the descriptors again")
        return values


def _attribute(holder: Any, name: str) -> Any:
    """A single number or text, however it was wrapped; otherwise None."""
    values = np.ravel(holder.attrs.get(name, ())).tolist()
    value = values[0] if len(values) == 1 else None
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return value if isinstance(value, str | int | float) and value == value else None


def _size(path: Path, holder: Any, name: str) -> float | None:
    value = _attribute(holder, name)
    if name in holder.attrs and not (isinstance(value, int | float) and 0 < value < _MAX_VALUE):
        raise InputError(path, f"attribute `{name}` is not a positive number", _LAYOUT)
    return None if value is None else float(value)


def _shape(path: Path, features: Any, coords: Any) -> tuple[int, int]:
    if not isinstance(features, h5py.Dataset):
        raise InputError(path, "has neither /features nor /feats", f"give a descriptor file; {_LAYOUT}")
    if not features.size:
        return 0, 0
    if features.ndim < 2 or (len(features) == 1 and getattr(coords, "size", 0) != 2):
        cause = "holds one embedding for the whole slide"
        raise InputError(path, cause, "give the file with one row per window, or use cohort-build --features")
    if features.ndim > 2 or features.dtype.kind not in "fiu":
        raise InputError(path, f"{features.name} is not a matrix of numbers", _LAYOUT)
    count, width = features.shape
    if not isinstance(coords, h5py.Dataset) or coords.shape != (count, 2) or coords.dtype.kind not in "fiu":
        raise InputError(path, f"/coords must hold x, y for each of the {count} descriptors", _LAYOUT)
    if count > MAX_WINDOWS or width > MAX_WIDTH:
        cause = f"has {count:,} descriptors of width {width:,}"
        raise InputError(path, cause, f"the limits are {MAX_WINDOWS:,} and {MAX_WIDTH:,}")
    return count, width


def _open_headerless(path: Path, file: Any) -> DescriptorFile:
    dataset = "features" if "features" in file else "feats"
    count, width = _shape(path, file.get(dataset), file.get("coords"))
    if not count:
        return DescriptorFile(path, default_slide_id(path), Recipe(method="external"), 0, 0, None, "unstated")
    window_um = _size(path, file, "tile_size_um")
    if window_um is None and _attribute(file, "unit") == "um":  # STAMP's earlier spelling
        window_um = _size(path, file, "tile_size")
    window_level0 = _size(path, file["coords"], "patch_size_level0")
    places = [(file[dataset], "encoder"), (file, "extractor"), (file["coords"], "overlap")]
    if window_level0:  # CLAM's patch_size depends on the scan, TRIDENT's doesn't
        places += [(file["coords"], "patch_size"), (file["coords"], "target_magnification")]
    settings: dict[str, JsonValue] = {
        name: value for holder, name in places if (value := _attribute(holder, name)) is not None
    }
    return DescriptorFile(
        path=path,
        slide_id=default_slide_id(path),
        recipe=Recipe(method="external", window_um=window_um, settings=settings),
        count=count,
        width=width,
        window=window_um or window_level0,
        layout="overlapping" if settings.get("overlap") else "unstated",
        dataset=dataset,
        unit="um" if window_um else "level0",
    )


def open_descriptors(path: Path) -> DescriptorFile:
    """Check the metadata and shapes. Values are checked as they are read."""
    with open_hdf5(path) as file:
        if header_text(file) is None:
            return _open_headerless(path, file)
        header = check_hdf5(path, file, DescriptorsHeader)
        count, width = _shape(path, file["features"], file["coords"])
    return DescriptorFile(
        path=path,
        slide_id=header.slide_id,
        recipe=header.recipe,
        count=count,
        width=width,
        window=header.window_level0,
        layout=header.layout,
        mpp_level0=header.mpp_level0,
        origin_level0=header.origin_level0,
        tissue_area_mm2=header.tissue_area_mm2,
    )


def full_settings(recipe: Recipe) -> dict[str, JsonValue]:
    """Gabor descriptors that state no stain vectors count as made with the default ones."""
    unstated: dict[str, JsonValue] = {"stain_vectors": [*H_AND_E]} if recipe.method == "gabor" else {}
    return unstated | recipe.settings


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
