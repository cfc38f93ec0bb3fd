"""What the files of TRIDENT, CLAM and STAMP say about themselves, in attributes."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import JsonValue

from histomine.shared.descriptors.grid import commonest_step
from histomine_schemas.errors import InputError

MAX_VALUE = 1e12  # squared distances must stay finite in float32
LAYOUT = "see docs/swapping-a-stage.md for the layout"

_STAMP_1_WINDOW_PX, _STAMP_1_WINDOW_UM = 224, 256.0
_STAMP_1_PREFIX = r"STAMP-extract-[\d._-]+_"


@dataclass(frozen=True)
class Stated:
    """`window_um` is stated by STAMP alone. Its positions are µm, once multiplied by `stretch`."""

    settings: dict[str, JsonValue]
    window_um: float | None
    window_level0: float | None
    stretch: float


def attribute(holder: Any, name: str) -> Any:
    """A single number or text, however it was wrapped; otherwise None."""
    values = np.ravel(holder.attrs[name]).tolist() if name in holder.attrs else []
    value = values[0] if len(values) == 1 else None
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return value if isinstance(value, str | int | float) and value == value else None


def _size(path: Path, holder: Any, name: str) -> float | None:
    value = attribute(holder, name)
    if name in holder.attrs and not (isinstance(value, int | float) and 0 < value < MAX_VALUE):
        raise InputError(path, f"attribute `{name}` is not a positive number", LAYOUT)
    return None if value is None else float(value)


def bare_extractor(name: str) -> str:
    """STAMP's name for a model, without what its versions put around it: their number, a maker, digests."""
    return re.sub(rf"^({_STAMP_1_PREFIX})?(mahmood-|xiyuewang-)?|(-[0-9a-f]{{8}})+$", "", name)


def _is_stamp_1(file: Any, coords: Any) -> bool:
    """Without its name for the model, STAMP itself goes by the step between windows."""
    if re.match(_STAMP_1_PREFIX, str(attribute(file, "extractor"))):
        return True
    positions = coords[()].astype(np.float64)
    return bool(np.isfinite(positions).all()) and commonest_step(positions) == _STAMP_1_WINDOW_PX


def stated_by(path: Path, file: Any, features: Any, coords: Any) -> Stated:
    """`features` and `coords` are datasets of the open `file`; `coords` may be None."""
    window_um, stretch = _size(path, file, "tile_size_um"), 1.0
    if window_um is None and attribute(file, "unit") == "um":  # STAMP 2.0
        window_um = _size(path, file, "tile_size")
    window_level0 = None if coords is None else _size(path, coords, "patch_size_level0")
    unscaled = coords is not None and not (window_um or window_level0)
    if unscaled and features.name == "/feats" and _is_stamp_1(file, coords):
        window_um, stretch = _STAMP_1_WINDOW_UM, _STAMP_1_WINDOW_UM / _STAMP_1_WINDOW_PX
    places = [(features, "encoder"), (file, "extractor"), (file, "tile_extractor"), (file, "tile_size_px")]
    if coords is not None:
        places += [(coords, "overlap")]
    if window_level0:  # CLAM's patch_size depends on the scan, TRIDENT's doesn't
        places += [(coords, "patch_size"), (coords, "target_magnification")]
    settings = {name: value for holder, name in places if (value := attribute(holder, name)) is not None}
    return Stated(settings, window_um, window_level0, stretch)
