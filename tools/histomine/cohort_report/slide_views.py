"""What the viewer has of one slide: a picture and maps that fit the page, and sharper ones beside it."""

import math
import zlib
from base64 import b64encode
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from histomine.cohort_report import budget, pictures
from histomine.cohort_report.larger import LargerFile, data_url, larger_file
from histomine.cohort_report.pictures import Frame, Pixels
from histomine.shared.slides.color_tiles import read_color
from histomine_schemas.hdf5 import open_hdf5
from histomine_schemas.label_map import LabelMap
from histomine_schemas.prep import COLOR_TILE_PX, PrepHeader

# As in overlay.js.
_STEPS_A_CELL, _RISK_LEVELS, _NO_RISK = 8, 30, 255
_LARGEST_PX = 4096
_USUAL_BYTES_A_PIXEL = 0.12
_QUALITY = 70

PageMap = dict[str, Any]


@dataclass(frozen=True)
class Tissue:
    """A prep file, without its large arrays."""

    path: Path
    header: PrepHeader
    thumbnail: Pixels
    size: tuple[int, int]
    """Width and height of /mask."""
    colour_index: NDArray[np.int64] | None


@dataclass
class SlideView:
    frame: Frame
    um: float | None
    """µm per unit of the frame."""
    jpeg: bytes = b""
    maps: list[PageMap] = field(default_factory=list)
    larger: LargerFile | None = None


def _packed(corners: NDArray[np.float64], cell: float, rows: NDArray[Any], levels: NDArray[Any]) -> str:
    """Steps from each cell to the next in reading order, which compress to almost nothing on any grid."""
    x, y = np.rint(corners.T / cell * _STEPS_A_CELL).astype(int)
    order = np.lexsort((x, y))
    steps = [np.diff(each[order], prepend=0).astype("<i4") for each in (x, y)]
    parts = [*steps, rows[order].astype("<u2"), levels[order].astype(np.uint8)]
    return b64encode(zlib.compress(b"".join(part.tobytes() for part in parts), 3)).decode()


def _page_maps(
    book: int, cells: LabelMap, risk: NDArray[np.float64] | None, frame: Frame, most_bytes: float
) -> tuple[PageMap, PageMap]:
    """The map that fits `most_bytes`, with a sample of the windows drawn larger if need be; and the whole."""
    origin, cell = cells.coords.min(axis=0), cells.header.cell_size
    corners, levels, ends = cells.coords - origin, np.full(len(cells.labels), _NO_RISK), None
    if risk is not None and np.isfinite(risk).any():
        low, high = ends = np.nanpercentile(risk, [0.5, 99.5]).round(4).tolist()
        levels = np.nan_to_num(((risk - low) / (high - low or 1)).clip(0, 1) * _RISK_LEVELS, nan=_NO_RISK)
    left, top = (origin - frame[:2]).tolist()
    whole = {"book": book, "left": left, "top": top, "risk": ends, "cell": cell}
    shown = whole = whole | {"cells": _packed(corners, cell, cells.labels, levels.round())}
    stride = 1
    while (excess := len(shown["cells"]) * 3 / 4 / max(most_bytes, 100)) > 1:
        stride = max(stride + 1, math.ceil(stride * excess**0.5))
        squares = np.floor((corners / cell + 0.5) / stride)
        kept = np.unique(squares @ (1, squares[:, 0].max() + 1), return_index=True)[1]
        packed = _packed(squares[kept], 1, cells.labels[kept], levels[kept].round())
        shown = whole | {"cell": cell * stride, "cells": packed, "isCoarse": True}
    return shown, whole


def _picture(tissue: Tissue, most_bytes: float) -> tuple[bytes, int]:
    """The largest JPEG within `most_bytes`, and its width."""
    image, (width, height) = Image.fromarray(tissue.thumbnail), tissue.size
    scale = min(
        (most_bytes / _USUAL_BYTES_A_PIXEL / width / height) ** 0.5, _LARGEST_PX / max(tissue.size), 1
    )
    size = pictures.fitted(width, height, scale * max(tissue.size))
    index = tissue.colour_index
    if size[0] > image.width and index is not None:
        colour = Image.fromarray(np.asarray(read_color(tissue.path, 0, 0, width, height)))
        in_tiles = (0, 0, width / COLOR_TILE_PX, height / COLOR_TILE_PX)
        kept = Image.fromarray(index[..., 1] > index[..., 0]).resize(size, box=in_tiles)
        image = Image.composite(pictures.resized(colour, size), pictures.resized(image, size), kept)
    size = min(size, image.size)
    while len(jpeg := pictures.jpeg(pictures.resized(image, size), _QUALITY)) > most_bytes and max(size) > 64:
        size = pictures.fitted(*size, max(size) * 0.95 * (most_bytes / len(jpeg)) ** 0.55)
    return jpeg, size[0]


def _larger(path: Path | None, header: PrepHeader | None, as_tiles: bool, maps: list[PageMap]) -> object:
    tiles = []
    if path and header:
        with open_hdf5(path) as file:
            if "thumbnail" in file and not as_tiles:
                picture = pictures.jpeg(Image.fromarray(file["thumbnail"][()]), 85)
                tiles.append([data_url(picture), 0, 0, *header.size_level0])
            if as_tiles:
                content, index = file["color_jpeg"][()], file["color_index"][()]
                size, per_px = (
                    file["mask"].shape[::-1],
                    np.divide(header.size_level0, file["mask"].shape[::-1]),
                )
                for row, column in np.argwhere(index[..., 1] > index[..., 0]):
                    corner = np.array([column, row]) * COLOR_TILE_PX
                    box = np.array([corner, np.minimum(size - corner, COLOR_TILE_PX)]) * per_px
                    tiles.append(
                        [data_url(content[slice(*index[row, column])].tobytes()), *box.ravel().tolist()]
                    )
    return {"tiles": tiles, "maps": maps}


def slide_view(
    tissue: Tissue | None,
    maps: dict[int, tuple[LabelMap, NDArray[np.float64] | None]],
    um: float | None,
    slides: int,
) -> SlideView:
    """`maps` has the windows and their risk, by codebook. The slide gets its share among `slides`."""
    allowance, header = budget.VIEWER_BYTES / slides, tissue.header if tissue else None
    view = SlideView(pictures.slide_frame([cells for cells, _ in maps.values()], header), um)
    for_each_map = allowance * (0.4 if tissue else 1) / max(len(maps), 1)
    pairs = [_page_maps(book, *each, view.frame, for_each_map) for book, each in maps.items()]
    view.maps, whole_maps = [shown for shown, _ in pairs], [whole for _, whole in pairs]
    path, as_tiles = None, False
    if tissue:
        view.jpeg, width = _picture(tissue, allowance - sum(len(each["cells"]) for each in view.maps) * 3 / 4)
        index = tissue.colour_index
        as_tiles = index is not None and 0 < index.max() <= budget.SIDE_FOLDER_BYTES / slides
        path = tissue.path if width < (tissue.size[0] if as_tiles else tissue.thumbnail.shape[1]) else None
    if path or view.maps != whole_maps:
        identity = view.jpeg + repr((header, as_tiles, whole_maps)).encode()
        view.larger = larger_file(identity, partial(_larger, path, header, as_tiles, whole_maps))
    return view
