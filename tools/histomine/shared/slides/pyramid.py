"""What every slide format is reduced to."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from histomine_schemas.errors import InputError

Rgb = NDArray[np.uint8]

MAX_PIXELS = 400_000_000  # 80 x 80 mm at 4 µm/px


@dataclass(frozen=True)
class Level:
    """A stored level, or one that its decoder can shrink at little cost.

    `read_into(out, x, y)` fills `out` from this level's pixel x, y, counted from the corner of the
    slide's bounds. Whatever was not scanned is white. Several threads may call it at once.
    """

    index: int
    downsample: float
    tile: tuple[int, int]
    read_into: Callable[[Rgb, int, int], None]


@dataclass(frozen=True)
class Pyramid:
    """`size` and `origin` are those of the bounds, in level-0 pixels. `mpp` is the file's, x then y.

    `sparse_bounds` is left, top, right and bottom of the tiles that a sparse TIFF holds. Only some programs
    take it for the slide's bounds.
    """

    levels: list[Level]
    size: tuple[int, int]
    mpp: tuple[float, float] | None
    origin: tuple[int, int] = (0, 0)
    close: Callable[[], None] = lambda: None
    sparse_bounds: tuple[int, int, int, int] | None = None


def downsample_of(size_level0: tuple[int, int], size: tuple[int, int]) -> float:
    """Sizes are rounded, so a level made at 16 seems to be at 16.003. Prefer the whole number that fits."""
    full, reduced = max(zip(size_level0, size, strict=True))
    whole = max(round(full / reduced), 1)
    return whole if abs(full / whole - reduced) < 2 else full / reduced


def over_white(rgba: NDArray[np.uint8]) -> Rgb:
    rgb, alpha = cv2.cvtColor(rgba, cv2.COLOR_RGBA2RGB), cv2.extractChannel(rgba, 3)
    if alpha.min() < 255:
        rgb = cv2.bitwise_not(cv2.multiply(cv2.bitwise_not(rgb), cv2.merge([alpha] * 3), scale=1 / 255))
    return np.asarray(rgb)


def paste(out: Rgb, piece: Rgb, x: int, y: int) -> None:
    """Copy the part of `piece` that falls on `out`, when its corner is at x, y."""
    piece = piece[max(-y, 0) : max(out.shape[0] - y, 0), max(-x, 0) : max(out.shape[1] - x, 0)]
    out[max(y, 0) :, max(x, 0) :][: piece.shape[0], : piece.shape[1]] = piece


def damaged(path: Path, detail: object) -> InputError:
    return InputError(path, f"is truncated or corrupt ({detail})", "copy or export the slide again")


def not_color(path: Path, what: str) -> InputError:
    return InputError(path, f"is {what}, not a colour brightfield image", "give an RGB scan of an H&E slide")


def require_size(path: Path, width: int, height: int, where: str) -> None:
    if width * height > MAX_PIXELS:
        cause = f"is too large: {width:,} x {height:,} pixels {where}, over the limit of {MAX_PIXELS:,}"
        raise InputError(path, cause, "check its scale (--mpp), or export a part of it as a tiled TIFF")
