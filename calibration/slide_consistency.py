"""How closely one tissue, saved in different ways, gives the same codeword frequencies.

The distance is half the summed absolute difference: the share of windows that would have to change codeword.
"""

import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
import pyarrow.parquet
import tifffile

from benchmarks.harness import data_folder
from histomine.orchestration.planning.graph import tool_app
from histomine.shared.command.app import invoke, parse
from tests.slides.made import write_pyramid

GLASS = 243
BOUND = 0.15


def mosaic(crops, mpp):
    """6 x 6 mm of real tissue on glass, from crops of full-resolution scans, averaged down to `mpp`."""
    squares = []
    for name in "ICE1-WDNET-duodenum", "breast-lobular-carcinoma":
        square = cv2.resize(
            tifffile.imread(crops / f"{name}.tif"), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA
        )
        squares += [np.rot90(side, turn) for side in (square, square[::-1]) for turn in range(4)]
    wide = tifffile.imread(crops / "PDAC-adrenal-invasion.tif")
    squares += [
        np.rot90(wide[y : y + 2048, x : x + 2048], turn)
        for y in (0, 2048)
        for x in (0, 2048)
        for turn in range(4)
    ]
    picks = np.random.default_rng(0).permutation(36).reshape(6, 6) % len(squares)
    image = np.vstack([np.hstack([squares[pick] for pick in row]) for row in picks])
    image = cv2.copyMakeBorder(image, *[640] * 4, cv2.BORDER_CONSTANT, value=(GLASS,) * 3)
    return {
        scale: cv2.resize(image, None, fx=0.5 / scale, fy=0.5 / scale, interpolation=cv2.INTER_AREA)
        for scale in mpp
    }


def padded(image, top, left):
    glass = np.median(image[:8, :8], axis=(0, 1))
    return cv2.copyMakeBorder(image, top, 300, left, 900, cv2.BORDER_CONSTANT, value=glass)


def run(tool, *arguments):
    invoke(*parse(tool_app(tool), [*map(str, arguments), "--quiet"]))


def describe(slide, folder):
    run("wsi-prep", slide, "-o", folder / "prep.h5")
    run("gabor-desc", folder / "prep.h5", "-o", folder / f"{slide.stem}.desc.h5")
    return folder / f"{slide.stem}.desc.h5"


def frequencies(descriptors, folder):
    run("codebook-recode", descriptors, "--codebook", folder / "codebook.h5", "-o", folder / "row.parquet")
    (row,) = pyarrow.parquet.read_table(folder / "row.parquet").to_pylist()
    return np.array([value for name, value in row.items() if name.endswith("_freq")])


def compare(data, folder):
    real = {slide: describe(slide, folder) for slide in sorted((data / "slides").iterdir())}
    run("codebook-fit", *real.values(), "-o", folder / "codebook.h5")
    shares = {slide: frequencies(descriptors, folder) for slide, descriptors in real.items()}

    def saved(image, mpp, levels=(1,), compression="jpeg"):
        write_pyramid(folder / "saved.tif", image, mpp, levels, compression=compression)
        return frequencies(describe(folder / "saved.tif", folder), folder)

    rows = list(shares.values())
    yield "two different slides", [(one, other) for at, one in enumerate(rows) for other in rows[:at]]
    pairs = []
    for slide in shares:
        with tifffile.TiffFile(slide) as tiff:
            image, mpp = tiff.pages[0].asarray(), 1e4 / tiff.pages[0].resolution[0]
        pairs.append((shares[slide], saved(padded(image, 333, 1001), mpp, compression=None)))
    yield "extra glass, nine real slides", pairs
    images = mosaic(data / "crops", (1.0, 0.91, 1.05, 1.37, 2.0))
    reference = saved(images[1.0], 1.0, (1, 4, 16))
    yield (
        "levels 1, 4, 16 against 1, 2, 8, and against 1 alone",
        [(reference, saved(images[1.0], 1.0, levels)) for levels in ((1, 2, 8), (1,))],
    )
    yield (
        "1 µm/px against 0.91, 1.05, 1.37 and 2",
        [(reference, saved(images[mpp], mpp, (1, 2, 4))) for mpp in images if mpp != 1],
    )


def main():
    worst = 0
    with tempfile.TemporaryDirectory() as folder:
        for label, pairs in compare(data_folder(), Path(folder)):
            distances = [np.abs(one - other).sum() / 2 for one, other in pairs]
            least_r = min(np.corrcoef(one, other)[0, 1] for one, other in pairs)
            print(f"{label:<56} distance {min(distances):.3f} to {max(distances):.3f}, r >= {least_r:.3f}")
            worst = max(worst, 0 if label.startswith("two different") else max(distances))
    if worst > BOUND:
        sys.exit(f"One tissue differs from itself by {worst:.3f}, over the bound of {BOUND}.")


if __name__ == "__main__":
    main()
