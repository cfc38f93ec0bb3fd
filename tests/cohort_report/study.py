"""A small simulated results folder whose names are awkward. Red, dense tissue shortens survival."""

import csv
from pathlib import Path
from unittest.mock import patch

import numpy as np
from PIL import Image, ImageOps

from histomine.cohort_report import budget
from histomine.cohort_report.pictures import jpeg
from histomine.shared.slides.color_tiles import encode_color
from histomine_schemas.gallery import Gallery, GalleryExample, GalleryHeader, write_gallery
from histomine_schemas.label_map import read_label_map
from histomine_schemas.prep import Prep, PrepHeader, write_prep
from tests.conftest import call

PATIENTS = 60
RED, BLUE = (200, 40, 40), (40, 40, 200)
SLIDE = "<img src=x onerror=alert(1)>\"'&"
GENES = ["</script><script>alert(1)</script>", "$\\frac{a$", "遺伝子\x07", "=1+1", "@SUM(A1)", "W" * 200]
MADE_BY = {"tool": "test", "tool_version": "0"}


def slide_id(index):
    return f"S{index:02}" if index else SLIDE


def write_slide(path, name, red_share, random):
    """Squares of two tissues that lie on the window grid, off the origin, with glass on the left."""
    red = np.kron(random.random((8, 10)) < red_share, np.ones((32, 32), bool))
    mask = np.ones(red.shape, np.uint8)
    mask[:, :32] = 0
    rgb = np.where(red[..., None], RED, BLUE).astype(np.uint8)
    rgb[mask == 0] = 255
    hematoxylin = (np.where(red, 200, 60) + random.integers(0, 20, red.shape)) * mask
    header = PrepHeader(
        **MADE_BY,
        slide_id=name,
        mpp=4,
        mpp_level0=0.5,
        size_level0=(2560, 2048),
        origin_level0=(1000, 3100),
        level=1,
        tissue_area_mm2=1.18,
    )
    write_prep(path, Prep(header, hematoxylin, mask, rgb[::2, ::2], *encode_color(rgb, mask)))


def cut_gallery(stem):
    """Two windows of each codeword, as `gallery-cut` would give them: one flat colour in a white margin."""
    cells, examples, jpegs = read_label_map(Path(f"{stem}.map.h5")), [], []
    for row, colour in enumerate((BLUE, RED)):
        for place, (x, y) in enumerate(cells.coords[cells.labels == row][:2]):
            examples.append(GalleryExample(codeword=row, x_level0=x, y_level0=y, distance=place))
            jpegs.append(jpeg(ImageOps.expand(Image.new("RGB", (256, 256), colour), 128, "white")))
    ids = {"slide_id": cells.header.slide_id, "codebook_id": cells.header.codebook_id}
    header = GalleryHeader(**MADE_BY, **ids, mpp=0.5, window_px=256, margin_px=128, examples=examples)
    write_gallery(Path(f"{stem}.gallery.h5"), Gallery(header, jpegs))


def write_csv(path, rows):
    with path.open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows(rows)
    return path


def run(tool, *arguments):
    assert call(tool, *arguments, "--quiet", "--threads", 1) == 0


def write_results(root):
    random, slides = np.random.default_rng(0), root / "slides"
    names, risk = list(map(slide_id, range(PATIENTS))), np.linspace(-1.7, 1.7, PATIENTS)
    stems = [slides / f"{index:02}" for index in range(PATIENTS)]
    for stem, name, value in zip(stems, names, risk, strict=True):
        write_slide(stem.with_suffix(".prep.h5"), name, 0.5 + value / 4, random)
        run("gabor-desc", f"{stem}.prep.h5", "-o", f"{stem}.desc.h5")
    codebook, cohort = root / "codebook.h5", root / "cohort.h5"
    run("codebook-fit", *slides.glob("*.desc.h5"), "-o", codebook, "-k", 2, "--groups", 2)
    for stem in stems:
        outputs = "-o", f"{stem}.features.parquet", "--map", f"{stem}.map.h5"
        run("codebook-recode", f"{stem}.desc.h5", "--codebook", codebook, *outputs)
    for stem in stems[20:40]:
        cut_gallery(stem)

    months = (60 * np.exp(-risk) * random.exponential(size=PATIENTS)).round(1) + 0.1
    groups = (
        np.where(risk > 0, "G3", "G1"),
        random.choice(["I", "III"], PATIENTS),
        ["A", "B"] * (PATIENTS // 2),
    )
    rows = zip(names, months.clip(0, 90), (months < 90) * 1, *groups, strict=True)
    header = ["patient_id", "os_months", "os_event", "grade", "stage", "hospital"]
    clinical = write_csv(root / "clinical.csv", [header, *rows, ["no slide", 3, 1, "G1", "I", "A"]])
    values = random.normal(size=(PATIENTS, 20))
    values[:, : len(GENES)] += 2 * risk[:, None]
    header = ["patient_id", *GENES, *(f"G{index}" for index in range(20 - len(GENES)))]
    rows = ([name, *row] for name, row in zip(names, values, strict=True))
    tables = "--clinical", clinical, "--expression", write_csv(root / "expression.csv", [header, *rows])
    run("cohort-build", "--features", *slides.glob("*.parquet"), *tables, "-o", cohort)
    run("assoc-stats", cohort, "-o", root / "assoc", "--signature-column", "G0")
    run(
        "survival-model",
        "fit",
        cohort,
        "-o",
        root / "survival",
        "--signature-column",
        "G0",
        "--covariates",
        "stage",
        "--repeats",
        1,
        "--permutations",
        200,
    )
    run("cond-test", cohort, "--test", "genes", "-o", root / "conditional" / "genes.parquet")
    with patch.object(budget, "VIEWER_BYTES", 200_000):  # so that the sharpest pictures lie in the folder
        run("cohort-report", root, "-o", root / "report.html")
    return root
