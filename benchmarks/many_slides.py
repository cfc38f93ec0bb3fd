"""A study of many large slides that fits on a small disk.

Each is a sparse copy of the standard slide. Its coarse levels are whole, and its two finest repeat one strip
of tissue. The sheet gives each a slightly different scale, so that no two have the same features.
"""

import shutil

import numpy as np
import tifffile

from benchmarks.big_slide import big_slide
from benchmarks.harness import CACHE

STRIP_TILES = 16
FINE_WIDTH = 20_000


def _template():
    """The standard slide without its fine levels' data, and the ranges of bytes that are still needed."""
    path, unused = CACHE / "slides" / "thinned.svs", []
    shutil.copy(big_slide(), path)
    with tifffile.TiffFile(path, mode="r+b") as tiff:
        for page in (page for page in tiff.pages if page.is_tiled and page.imagewidth > FINE_WIDTH):
            offsets, sizes = (
                np.reshape(each, page.chunked[:2]) for each in (page.dataoffsets, page.databytecounts)
            )
            views = np.lib.stride_tricks.sliding_window_view(sizes, STRIP_TILES, axis=1)
            top, left = np.unravel_index(views.min(axis=2).argmax(), views.shape[:2])
            chosen = top, left + np.indices(sizes.shape)[1] % STRIP_TILES
            page.tags["TileOffsets"].overwrite(offsets[chosen].ravel().tolist())
            page.tags["TileByteCounts"].overwrite(sizes[chosen].ravel().tolist())
            unused += [
                (offsets.min(), offsets[chosen].min()),
                ((offsets + sizes)[chosen].max(), offsets.max()),
            ]
    edges = [0, *sorted(edge for gap in unused for edge in gap), path.stat().st_size]
    with path.open("rb") as stream:
        pieces = {
            start: (stream.seek(start), stream.read(end - start))[1]
            for start, end in np.reshape(edges, (-1, 2))
        }
    path.unlink()
    return pieces


def slide_sheet(folder, names, sets):
    rows, pieces = ["path,set,mpp"], _template()
    folder.mkdir(parents=True, exist_ok=True)
    for name, role, mpp in zip(names, sets, np.linspace(0.245, 0.255, len(names)), strict=True):
        with (folder / f"{name}.svs").open("wb") as copy:
            for start, content in pieces.items():
                copy.seek(start)
                copy.write(content)
            copy.write(name.encode())
        rows.append(f"{name}.svs,{role},{mpp:.5f}")
    (folder / "slides.csv").write_text("\n".join(rows))
    return folder / "slides.csv"
