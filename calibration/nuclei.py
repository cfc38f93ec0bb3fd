"""How well nuclei are found, and how closely two scans of one tissue agree."""

import sys
import tempfile
from itertools import product
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import maximum_bipartite_matching
from scipy.spatial.distance import cdist

from benchmarks.harness import data_folder, show_figure
from histomine.nuclei_desc.cli import app
from histomine.shared.command.app import run_app
from histomine.shared.slides.reader import open_slide
from histomine_schemas.nuclei_objects import read_nuclei_objects
from histomine_schemas.slide_features import read_slide_features
from training.nucleus_detector import read_examples

MATCH_UM = 3
SCANS_AT_40X = "ICE1-WDNET-duodenum.tif", "breast-lobular-carcinoma.tif"
# How else a tile might have been stained and scanned: density gain of red, green and blue, zoom, blur in µm.
VARIANTS = {
    "as scanned": ((1, 1, 1), 1, 0),
    "enlarged to 40x": ((1, 1, 1), 2, 0),
    "half the stain": ((0.5, 0.5, 0.5), 1, 0),
    "pinker": ((0.7, 1.1, 0.9), 1, 0),
    "bluer": ((1.25, 0.95, 0.8), 1, 0),
    "out of focus": ((1, 1, 1), 1, 0.75),
}


def run(rgb, mpp, folder):
    """The features and the centroids, in µm, of an image saved as PNG."""
    image, features, objects = (folder / name for name in ("image.png", "f.parquet", "o.parquet"))
    cv2.imwrite(str(image), rgb[..., ::-1])
    arguments = [str(image), f"--mpp={mpp}", f"--output={features}", f"--objects={objects}", "--quiet"]
    assert run_app(app, arguments) == 0
    _, table = read_nuclei_objects(objects)
    return read_slide_features(features).values, np.column_stack([table["x"], table["y"]]) * mpp


def detection_f1(examples, folder, gain=(1, 1, 1), zoom=1, blur_um=0):
    """Over all the tiles' nuclei together, matched one to one."""
    matched = total = 0
    for example in examples:
        rgb = 255 * (cv2.imread(str(example.image), cv2.IMREAD_COLOR_RGB) / 255) ** np.array(gain)
        rgb = cv2.GaussianBlur(rgb, (0, 0), 2 * blur_um) if blur_um else rgb
        rgb = cv2.resize(rgb.round().astype(np.uint8), None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
        _, found = run(rgb, 0.5 / zoom, folder)
        near = csr_matrix(cdist(found, example.dots_xy * 0.5) <= MATCH_UM)
        matched += np.count_nonzero(maximum_bipartite_matching(near) >= 0)
        total += len(found) + len(example.dots_xy)
    return 2 * matched / total


def scale_differences(path, copy, side_px=4096):
    """Per feature, the relative difference between a 40x scan and a 20x `copy` made from it."""
    with open_slide(path, 0.25) as slide:
        fine = slide.read(0, 0, side_px, side_px, 0.25)
    Image.fromarray(fine).resize((side_px // 2,) * 2, Image.LANCZOS).save(copy, quality=90)
    coarse = np.asarray(Image.open(copy))
    first, second = run(fine, 0.25, copy.parent)[0], run(coarse, 0.5, copy.parent)[0]
    return {
        name: abs(first[name] - second[name]) / max(abs(first[name]), abs(second[name]), 1e-9)
        for name in first
    }


def main():
    examples = read_examples(data_folder() / "nuclei")
    held_out = [example for example in examples if example.held_out]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        fitted = [example for example in examples if not example.held_out]
        show_figure(
            f"F1 on the {len(fitted)} tiles that the detector was fitted to", detection_f1(fitted, folder)
        )
        scores = {label: detection_f1(held_out, folder, *change) for label, change in VARIANTS.items()}
        for label, score in scores.items():
            show_figure(f"F1 on {len(held_out)} held-out tiles, {label}", score, at_least=0.78)
        for crop, copy in product(SCANS_AT_40X, ("20x.png", "20x.jpg")):
            differences = scale_differences(data_folder() / "crops" / crop, folder / copy)
            median, most = np.percentile(list(differences.values()), [50, 95])
            count, area = differences["Count_Nuclei"], differences["Mean_Nuclei_AreaShape_Area"]
            print(
                f"{crop} against {copy}: median feature {median:.1%}, 95th percentile {most:.1%}, "
                f"count {count:.1%}, nuclear area {area:.1%}"
            )
    if scores["as scanned"] < 0.78:
        sys.exit("Detection is below its bound.")


if __name__ == "__main__":
    main()
