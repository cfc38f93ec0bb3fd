"""Decoding one level of a TIFF, tile by tile. A strip is a tile as wide as the image."""

from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import simplejpeg
from numpy.typing import NDArray
from tifffile import COMPRESSION, PHOTOMETRIC

from histomine.shared.slides.pyramid import Rgb, damaged, over_white, paste, require_size

_START, _END = b"\xff\xd8", b"\xff\xd9"
# Aperio's tiles are RGB and don't say so. This Adobe marker does.
_RGB_MARKER = b"\xff\xee\x00\x0eAdobe\x00\x64\x00\x00\x00\x00\x00"


def size_of(page: Any) -> tuple[int, int]:
    return page.imagewidth, page.imagelength


class TiffLevel:
    """`pages` is one page of colour, or a page for each of red, green and blue. `bits` reach white."""

    def __init__(self, path: Path, pages: list[Any]) -> None:
        self._path, self._file, self._pages = path, pages[0].parent.filehandle, pages
        self.bits = 8
        page = self._layout = pages[0].keyframe
        self.size = size_of(page)
        strip = page.imagewidth, min(page.rowsperstrip or page.imagelength, page.imagelength)
        self.tile: tuple[int, int] = (page.tilewidth, page.tilelength) if page.is_tiled else strip
        require_size(path, *self.tile, "in one piece")
        self._columns = -(-self.size[0] // self.tile[0])
        self._count = self._columns * -(-self.size[1] // self.tile[1])
        self._planes = page.shaped[0]
        self._is_jpeg = (
            page.compression == COMPRESSION.JPEG and page.shaped[-1] == 3 and page.bitspersample == 8
        )
        self._decode = None if self._is_jpeg else page.decode
        self._tables = (page.jpegtables or b"").removeprefix(_START).removesuffix(_END)
        for page in pages:
            if min(len(page.dataoffsets), len(page.databytecounts)) < self._count * self._planes:
                claim = f"its header claims {self.size[0]:,} x {self.size[1]:,} pixels"
                raise damaged(path, f"{claim} and lists too few tiles")
            if max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=False))) > path.stat().st_size:
                raise damaged(path, "tiles lie past the end of the file")
        self.present = np.reshape(pages[0].databytecounts[: self._count], (-1, self._columns)) > 0

    def has_holes_over(self, finer: "TiffLevel") -> bool:
        """Whether a tile is absent where the finer level has pixels."""
        if self.present.all():
            return False
        scale = np.divide(self.size, finer.size) * finer.tile / self.tile
        centres = (np.argwhere(finer.present) + 0.5) * scale[::-1]
        rows, columns = np.minimum(centres.astype(int), np.subtract(self.present.shape, 1)).T
        return not self.present[rows, columns].all()

    def sparse_bounds(self) -> tuple[int, int, int, int] | None:
        """Around the tiles that are present, unless that starts in the image's corner."""
        corners = np.argwhere(self.present)[:, ::-1] * self.tile
        if not len(corners) or not corners.min(axis=0).any():
            return None
        left, top, right, bottom = np.r_[corners.min(axis=0), corners.max(axis=0) + self.tile].tolist()
        return left, top, right, bottom

    def bits_in_use(self) -> int:
        """Cameras put 10, 12 or 14 bits into 16 and seldom say so, but a slide is near white somewhere."""
        if self._layout.dtype != np.uint16 and self._layout.photometric != PHOTOMETRIC.PALETTE:
            return 8
        tiles = np.flatnonzero(self.present)
        peaks = [self._values(index)[..., :3].max() for index in tiles[:: len(tiles) // 32 + 1]]
        bits = int(np.percentile([peak for peak in peaks if peak] or [0], 75)).bit_length()
        return max(bits + bits % 2, 8)

    @property
    def shrinks(self) -> list[int]:
        """A JPEG decoder shrinks by 2, 4 or 8 by leaving out part of its work."""
        factors = (2, 4, 8) if self._is_jpeg else ()
        return [1, *(factor for factor in factors if self.tile[0] % factor == self.tile[1] % factor == 0)]

    def _bytes(self, page: Any, index: int) -> bytes:
        with self._file.lock:
            self._file.seek(page.dataoffsets[index])
            return bytes(self._file.read(page.databytecounts[index]))

    def _jpeg_tile(self, index: int, shrink: int) -> Rgb:
        stream = self._bytes(self._pages[0], index)
        is_rgb = self._layout.photometric == PHOTOMETRIC.RGB and b"Adobe" not in stream[:64]
        stream = _START + (_RGB_MARKER if is_rgb else b"") + self._tables + stream[2:]
        height, width, *_ = simplejpeg.decode_jpeg_header(stream)
        room = np.empty(self.tile[0] * self.tile[1] * 3 // shrink**2, np.uint8)
        tile: Rgb = simplejpeg.decode_jpeg(
            stream, min_width=-(-width // shrink), min_height=-(-height // shrink), buffer=room
        )
        return tile

    def _values(self, index: int) -> NDArray[Any]:
        assert self._decode is not None
        planes = [
            self._decode(self._bytes(page, at), at, jpegtables=page.jpegtables)[0][0]
            for page in self._pages
            for at in range(index, self._count * self._planes, self._count)
        ]
        tile: NDArray[Any] = planes[0] if len(planes) == 1 else np.concatenate(planes, axis=-1)
        is_palette = self._layout.photometric == PHOTOMETRIC.PALETTE
        return np.asarray(self._layout.colormap.T[tile[..., 0]]) if is_palette else tile

    def _any_tile(self, index: int) -> Rgb:
        tile = self._values(index)
        if tile.dtype == np.uint16:
            tile = (tile >> (self.bits - 8)).clip(max=255).astype(np.uint8)
        return over_white(tile[..., :4]) if any(self._layout.extrasamples[:1]) else tile[..., :3]

    def read_into(self, shrink: int, out: Rgb, x: int, y: int) -> None:
        width, height = self.tile[0] // shrink, self.tile[1] // shrink
        right = min(x + out.shape[1], -(-self.size[0] // shrink))
        bottom = min(y + out.shape[0], -(-self.size[1] // shrink))
        out[:] = 255
        inside = out[: max(bottom - y, 0), : max(right - x, 0)]
        rows = range(max(y, 0) // height, -(-bottom // height))
        for row, column in product(rows, range(max(x, 0) // width, -(-right // width))):
            index = row * self._columns + column
            if self.present[row, column]:
                try:
                    tile = self._jpeg_tile(index, shrink) if self._is_jpeg else self._any_tile(index)
                except (ValueError, RuntimeError, OSError, IndexError, TypeError, AttributeError) as error:
                    raise damaged(self._path, f"tile {index}: {error}") from error
                paste(inside, tile, column * width - x, row * height - y)
