"""The colour that a prep file keeps, as JPEG tiles of the tissue."""

from itertools import product
from pathlib import Path

import numpy as np
import simplejpeg
from numpy.typing import NDArray

from histomine.shared.command.threads import thread_map
from histomine_schemas.errors import InputError
from histomine_schemas.hdf5 import check_hdf5, open_hdf5
from histomine_schemas.header import REMAKE
from histomine_schemas.prep import COLOR_TILE_PX as TILE
from histomine_schemas.prep import PrepHeader

_QUALITY = 85


def encode_color(
    rgb: NDArray[np.uint8], mask: NDArray[np.uint8]
) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    """Return /color_jpeg and /color_index."""

    def encode_row(top: int) -> list[bytes]:
        tiles = [np.s_[top : top + TILE, left : left + TILE] for left in range(0, mask.shape[1], TILE)]
        return [
            simplejpeg.encode_jpeg(rgb[tile], _QUALITY, colorsubsampling="420") if mask[tile].max() else b""
            for tile in tiles
        ]

    rows = list(thread_map(encode_row, range(0, mask.shape[0], TILE)))
    lengths = np.array([[len(tile) for tile in row] for row in rows])
    ends = lengths.cumsum().reshape(lengths.shape)
    content = b"".join(tile for row in rows for tile in row)
    return np.frombuffer(content, np.uint8), np.stack([ends - lengths, ends], axis=-1)


def read_color(path: Path, x: int, y: int, width: int, height: int) -> NDArray[np.uint8] | None:
    """RGB of a region given in pixels of /mask; white away from tissue. None if the file keeps no colour."""
    with open_hdf5(path) as file:
        check_hdf5(path, file, PrepHeader)
        if "color_jpeg" not in file or "color_index" not in file:
            return None
        content, index = file["color_jpeg"], file["color_index"][()]
        rows = range(y // TILE, (y + height - 1) // TILE + 1)
        columns = range(x // TILE, (x + width - 1) // TILE + 1)
        canvas = np.full((len(rows) * TILE, len(columns) * TILE, 3), 255, np.uint8)
        for row, column in product(rows, columns):
            if 0 <= row < index.shape[0] and 0 <= column < index.shape[1]:
                start, end = index[row, column]
                if end > start:
                    try:
                        tile = simplejpeg.decode_jpeg(content[start:end], buffer=bytearray(TILE * TILE * 3))
                    except ValueError as error:
                        raise InputError(path, "/color_jpeg is damaged", REMAKE) from error
                    corner = canvas[(row - rows.start) * TILE :, (column - columns.start) * TILE :]
                    corner[: tile.shape[0], : tile.shape[1]] = tile
    return canvas[y % TILE :, x % TILE :][:height, :width].copy()
