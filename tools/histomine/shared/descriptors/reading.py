"""Descriptor files, ours or TRIDENT's, CLAM's and STAMP's, read a piece at a time."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import h5py
import numpy as np
from numpy.typing import NDArray

from histomine.shared.descriptors.files import default_slide_id
from histomine.shared.descriptors.other_programs import LAYOUT, MAX_VALUE, attribute, stated_by
from histomine_schemas.codebook import PositionUnit
from histomine_schemas.descriptors import DescriptorsHeader, Recipe
from histomine_schemas.errors import InputError
from histomine_schemas.hdf5 import check_hdf5, header_text, open_hdf5

MAX_WINDOWS = 5_000_000
MAX_WIDTH = 65_536
_FEW_BYTES = 1 << 16
_BLOCK_VALUES, _BLOCK_ROWS = 1 << 21, 8192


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
    has_coords: bool = True
    dataset: str = "features"
    unit: PositionUnit = "level0"
    mpp_level0: float | None = None
    origin_level0: tuple[int, int] = (0, 0)
    tissue_area_mm2: float | None = None
    stretch: float = 1.0
    transposed: bool = False
    few_values: NDArray[Any] | None = None
    """All of a small file's, unchecked: opening it again would cost more than reading them."""

    @property
    def may_be_transposed(self) -> bool:
        """STAMP 1, whose positions alone are stretched, wrote y, x when it worked from its cache."""
        return self.stretch != 1

    def coords(self) -> NDArray[np.float64]:
        """x, y in `unit`."""
        with open_hdf5(self.path) as file:
            coords = self._checked(file["coords"][()].astype(np.float64), "coords")
        coords *= self.stretch
        return coords[:, ::-1] if self.transposed else coords

    @property
    def block_rows(self) -> int:
        return min(_BLOCK_VALUES // self.width, _BLOCK_ROWS)

    def blocks(self) -> Iterator[NDArray[np.float32]]:
        for start in range(0, self.count, self.block_rows):
            yield self._block(start)

    def rows(self, which: NDArray[np.int64]) -> NDArray[np.float32]:
        """Picked from whole blocks, because HDF5 is slow at scattered rows."""
        size = self.block_rows
        picked = np.empty((len(which), self.width), np.float32)
        for block in np.unique(which // size):
            inside = which // size == block
            picked[inside] = self._block(block * size)[which[inside] % size]
        return picked

    def _block(self, start: int) -> NDArray[np.float32]:
        span = slice(start, start + self.block_rows)
        if self.few_values is None:
            with open_hdf5(self.path) as file:
                values = file[self.dataset][span]
        else:
            values = self.few_values[span]
        if values.dtype == np.float16:  # which numpy is slow to compare
            values = values.astype(np.float32)
        return self._checked(values, self.dataset).astype(np.float32, copy=False)

    def _checked(self, values: NDArray[Any], name: str) -> NDArray[Any]:
        largest = max(-float(values.min()), float(values.max()))
        if not math.isfinite(largest):
            raise InputError(self.path, f"/{name} holds NaN or infinity", "compute the descriptors again")
        if largest > MAX_VALUE:
            cause = f"/{name} holds values as large as {largest:.3g}, and the limit is {MAX_VALUE:g}"
            raise InputError(self.path, cause, "compute them again, or divide all the files by one number")
        return values


def whole_slide_error(path: Path) -> InputError:
    remedy = "give the file with one row per window, or give this one to cohort-build --features"
    return InputError(path, "holds one embedding for the whole slide", remedy)


def _shape(path: Path, features: Any, coords: Any) -> tuple[int, int]:
    if features is None and coords is not None:
        remedy = "give the embeddings: TRIDENT's folder features_ENCODER, or CLAM's h5_files"
        raise InputError(path, "has /coords but neither /features nor /feats", remedy)
    if not isinstance(features, h5py.Dataset):
        raise InputError(path, "has neither /features nor /feats", f"give a descriptor file; {LAYOUT}")
    if not features.size:
        return 0, 0
    if features.ndim > 2 or features.dtype.kind not in "fiu":
        raise InputError(path, f"{features.name} is not a matrix of numbers", LAYOUT)
    if features.ndim < 2 or (len(features) == 1 and getattr(coords, "size", 2) != 2):
        raise whole_slide_error(path)
    count, width = features.shape
    if coords is not None and (
        getattr(coords, "shape", None) != (count, 2) or coords.dtype.kind not in "fiu"
    ):
        raise InputError(path, f"/coords must hold x, y for each of the {count} descriptors", LAYOUT)
    if count > MAX_WINDOWS or width > MAX_WIDTH:
        cause = f"has {count:,} descriptors of width {width:,}"
        raise InputError(path, cause, f"the limits are {MAX_WINDOWS:,} and {MAX_WIDTH:,}")
    return count, width


def _open_headerless(path: Path, file: Any) -> DescriptorFile:
    if attribute(file, "feat_type") in ("slide", "patient"):
        raise whole_slide_error(path)
    dataset = "features" if "features" in file else "feats"
    features, coords = file.get(dataset), file.get("coords")
    count, width = _shape(path, features, coords)
    if not count:
        return DescriptorFile(path, default_slide_id(path), Recipe(method="external"), 0, 0, None, "unstated")
    stated = stated_by(path, file, features, coords)
    return DescriptorFile(
        path=path,
        slide_id=default_slide_id(path),
        recipe=Recipe(method="external", window_um=stated.window_um, settings=stated.settings),
        count=count,
        width=width,
        window=stated.window_um or stated.window_level0,
        layout="overlapping" if stated.settings.get("overlap") else "unstated",
        has_coords=coords is not None,
        dataset=dataset,
        unit="um" if stated.window_um else "level0",
        stretch=stated.stretch,
        few_values=features[()] if features.nbytes <= _FEW_BYTES else None,
    )


def open_descriptors(path: Path) -> DescriptorFile:
    """Check the metadata and shapes. Values are checked as they are read."""
    if path.suffix == ".pt":
        raise InputError(path, "is a PyTorch file", "give HDF5: CLAM writes h5_files beside pt_files")
    with open_hdf5(path) as file:
        if header_text(file) is None:
            return _open_headerless(path, file)
        header = check_hdf5(path, file, DescriptorsHeader)
        count, width = _shape(path, file["features"], file.get("coords"))
        has_coords = "coords" in file
    return DescriptorFile(
        path=path,
        slide_id=header.slide_id,
        recipe=header.recipe,
        count=count,
        width=width,
        window=header.window_level0,
        layout=header.layout,
        has_coords=has_coords,
        mpp_level0=header.mpp_level0,
        origin_level0=header.origin_level0,
        tissue_area_mm2=header.tissue_area_mm2,
    )
