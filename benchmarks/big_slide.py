"""Slides of the first paper's size, as a mosaic of one small real scan.

    python -m benchmarks.big_slide [KIND]

prints the path of a cached slide of that kind. The content repeats and has seams: it serves for speed
and memory, not for biology.
"""

import sys
from dataclasses import dataclass
from functools import cache

import cv2
import imagecodecs
import numpy as np
import tifffile

from benchmarks.harness import CACHE, data_folder

TILE, BLOCK = 256, 1024


@dataclass(frozen=True)
class Kind:
    """With `empty_level0`, the level that is never read holds blank tiles, which spares the disk."""

    size: tuple[int, int] = (150_000, 100_000)
    levels: tuple[int, ...] = (1, 4, 16, 32)
    mpp: float = 0.25
    codec: str = "jpeg"
    vendor: str = "aperio"
    empty_level0: bool = True


KINDS = {
    "standard": Kind(empty_level0=False),
    "225-mm2": Kind(size=(95_000, 63_000), empty_level0=False),
    "no-16x-level": Kind(levels=(1, 4, 32)),
    "resampled": Kind(mpp=0.2276),
    "jpeg-2000": Kind(codec="jpeg2000"),
    "openslide-only": Kind(vendor="trestle"),
    "level-0-only": Kind(size=(50_000, 40_000), levels=(1,), empty_level0=False),
}


def _encode_jpeg(tile):
    """The tables and the rest of an RGB JPEG, apart and without a colour marker, as Aperio stores them."""
    data = imagecodecs.jpeg8_encode(
        np.ascontiguousarray(tile),
        level=70,
        colorspace="RGB",
        outcolorspace="RGB",
        subsampling="444",
        optimize=False,
    )
    segments, start = {0xDB: b"", 0xC4: b"", 0xC0: b""}, 2
    while (marker := data[start + 1]) != 0xDA:
        end = start + 2 + int.from_bytes(data[start + 2 : start + 4])
        segments[marker] = segments.get(marker, b"") + data[start:end]
        start = end
    return b"\xff\xd8" + segments[0xDB] + segments[0xC4] + b"\xff\xd9", b"\xff\xd8" + segments[0xC0] + data[
        start:
    ]


def _encode(tile, codec):
    if codec == "jpeg":
        return _encode_jpeg(tile)[1]
    return imagecodecs.jpeg2k_encode(
        np.ascontiguousarray(tile), level=33, codecformat="j2k", reversible=False
    )


def _blocks(rng):
    """Squares of BLOCK pixels, and which of them are glass, tissue's edge and dense tissue."""
    source = tifffile.imread(data_folder() / "crops" / "CMU-1-Small-Region.svs", key=0)
    side = BLOCK // 2
    cover = cv2.blur((source[..., 1] < 215).astype(np.float32), (side, side), anchor=(0, 0))[:-side, :-side]
    blocks, groups = [], []
    for where, count in (cover < 1e-4, 8), ((cover > 0.3) & (cover < 0.6), 24), (cover > 0.8, 96):
        groups.append(len(blocks) + np.arange(count))
        for y, x in rng.choice(np.argwhere(where), count):
            patch = np.rot90(source[y : y + side, x : x + side], rng.integers(4)).copy()
            blocks.append(cv2.resize(patch, (BLOCK, BLOCK), interpolation=cv2.INTER_CUBIC))
    return blocks, groups


def _layout(rows, columns, groups, rng):
    """A block for each cell: islands of tissue on 40% glass."""
    field = cv2.resize(rng.normal(size=(6, 8)), (columns, rows), interpolation=cv2.INTER_CUBIC)
    y, x = np.ogrid[-1 : 1 : rows * 1j, -1 : 1 : columns * 1j]
    field -= 4 * (y**4 + x**4)
    group = np.digitize(field, np.quantile(field, [0.37, 0.43]))
    return np.choose(group, [rng.choice(members, (rows, columns)) for members in groups])


def _tiles(blocks, layout, factor, shape, codec):
    side = BLOCK // factor
    small = np.stack([cv2.resize(block, (side, side), interpolation=cv2.INTER_AREA) for block in blocks])

    @cache
    def part_of_block(block, y, x):
        return _encode(small[block, y : y + TILE, x : x + TILE], codec)

    for y in range(0, shape[0], TILE):
        for x in range(0, shape[1], TILE):
            if side >= TILE:
                yield part_of_block(layout[y // side, x // side], y % side, x % side)
            else:
                cells = layout[y // side :, x // side :][: TILE // side, : TILE // side]
                yield _encode(small[cells].transpose(0, 2, 1, 3, 4).reshape(TILE, TILE, 3), codec)


def write_slide(path, kind):
    rng = np.random.default_rng(0)
    width, height = kind.size
    blocks, groups = _blocks(rng)
    layout = np.pad(_layout(-(-height // BLOCK), -(-width // BLOCK), groups, rng), (0, 16), "edge")
    packing = {"compression": 33005}
    if kind.codec == "jpeg":
        tables = _encode_jpeg(blocks[0][:TILE, :TILE])[0]
        packing = {"compression": "jpeg", "jpegtables": tables, "compressionargs": {"outcolorspace": "rgb"}}
    vendor = {"description": f"Aperio Image Library v12\r\n{width}x{height} mosaic|MPP = {kind.mpp}"}
    if kind.vendor == "trestle":
        vendor = {
            "software": "MedScan",
            "description": "OverlapsXY= " + "0 0 " * len(kind.levels),
            "resolution": (kind.mpp, kind.mpp),
        }
    with tifffile.TiffWriter(path, bigtiff=True) as tiff:
        for factor in kind.levels:
            shape = height // factor, width // factor, 3
            tiles = _tiles(blocks, layout, factor, shape, kind.codec)
            if factor == 1 and kind.empty_level0:
                blank = _encode(np.full((TILE, TILE, 3), 243, np.uint8), kind.codec)
                tiles = (blank for _ in range(-(-height // TILE) * -(-width // TILE)))
            options = {"tile": (TILE, TILE), "photometric": "rgb", "subsampling": (1, 1), "metadata": None}
            tiff.write(tiles, shape=shape, dtype="uint8", **options, **packing, **vendor)
            if factor == 1 and kind.vendor == "aperio":  # its second page is a thumbnail in strips
                colors = np.array([block.mean(axis=(0, 1)) for block in blocks], np.uint8)
                tiff.write(colors[layout[:-16, :-16]], photometric="rgb", metadata=None, **vendor)


def big_slide(kind="standard"):
    """The path of a slide of one of KINDS, made on first use. The standard one takes 5 GB."""
    path = CACHE / "slides" / f"{kind}.{'svs' if KINDS[kind].vendor == 'aperio' else 'tif'}"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        write_slide(path.with_suffix(".partial"), KINDS[kind])
        path.with_suffix(".partial").rename(path)
    return path


def main():
    print(big_slide(*sys.argv[1:]))


if __name__ == "__main__":
    main()
