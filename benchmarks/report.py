"""The report of 1,000 slides of 150,000 x 100,000 pixels, with 1,300 features and 25,000 genes.

Every slide has files of its own, whose large arrays are HDF5 links to those of one slide. The
examples of the galleries are dealt out among the slides.
"""

import shutil
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
from playwright.sync_api import sync_playwright

from benchmarks.big_slide import big_slide
from benchmarks.harness import CACHE, measure, show_cost, show_figure
from histomine_schemas.cohort import Block, Cohort, CohortHeader, Outcome, write_cohort
from histomine_schemas.gallery import Gallery, read_gallery, write_gallery
from histomine_schemas.slide_features import read_slide_features, write_slide_features

SLIDES, GENES = 1000, 25_000
FOLDER = CACHE / "report"
ONE, RESULTS = FOLDER / "one", FOLDER / "results"


def run(tool, *arguments):
    subprocess.run([Path(sys.executable).parent / tool, *arguments, "--quiet"], check=True)


def describe_one_slide():
    prep, descriptors, codebook = ONE / "prep.h5", ONE / "desc.h5", RESULTS / "codebook.h5"
    run("wsi-prep", big_slide(), "-o", prep, "--slide-id", "S0000")
    run("gabor-desc", prep, "-o", descriptors)
    run("codebook-fit", descriptors, "-o", codebook)
    outputs = "-o", ONE / "features.parquet", "--map", ONE / "map.h5"
    run("codebook-recode", descriptors, "--codebook", codebook, *outputs)
    inputs = "--prep", prep, "--map", ONE / "map.h5", "--codebook", codebook
    run("gallery-cut", big_slide(), *inputs, "--study-size", "1", "-o", ONE / "gallery.h5")
    outputs = "-o", ONE / "nuclei.parquet", "--qc", ONE / "nuclei-qc.h5"
    run("nuclei-desc", big_slide(), "--prep", prep, "--slide-id", "S0000", "--tiles", "4", *outputs)


def link_slide(name, tables):
    for suffix in ("prep.h5", "map.h5", "nuclei-qc.h5"):
        with h5py.File(ONE / suffix) as source, h5py.File(RESULTS / f"slides/{name}.{suffix}", "w") as copy:
            copy.attrs["histomine"] = source.attrs["histomine"].replace("S0000", name)
            for array in source:
                copy[array] = h5py.ExternalLink(f"../../one/{suffix}", array)
    for suffix, table in tables.items():
        write_slide_features(RESULTS / f"slides/{name}.{suffix}", replace(table, slide_id=name))


def deal_gallery(ids):
    whole = read_gallery(ONE / "gallery.h5")
    for place, name in enumerate(ids):
        header = whole.header.model_copy(
            update={"slide_id": name, "examples": whole.header.examples[place::SLIDES]}
        )
        write_gallery(RESULTS / f"slides/{name}.gallery.h5", Gallery(header, whole.jpegs[place::SLIDES]))


def seconds_to_open(page):
    """From a started browser to the page drawn, with its scripts run."""
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        start = time.perf_counter()
        tab.goto(page.as_uri())
        tab.evaluate("new Promise(requestAnimationFrame)")
        return time.perf_counter() - start


def analyse_simulated_cohort(ids, features):
    random = np.random.default_rng(0)
    image, expression = (random.normal(size=(SLIDES, width)) for width in (len(features), GENES))
    expression[:, :500] += image[:, :1]
    months = 60 * np.exp(-image[:, 0]) * random.exponential(size=SLIDES)
    header = CohortHeader(
        tool="benchmark", tool_version="0", time_unit="months", slides={i: [i] for i in ids}
    )
    genes = Block(expression, [f"GENE{index}" for index in range(GENES)])
    clinical = {"grade": random.choice(["G1", "G2", "G3"], SLIDES).tolist()}
    cohort = RESULTS / "cohort.h5"
    write_cohort(
        cohort, Cohort(header, ids, Block(image, features), Outcome(months, months < 90), genes, clinical)
    )
    run("assoc-stats", cohort, "-o", RESULTS / "assoc")
    for test in ("genes", "image"):
        run("cond-test", cohort, "--test", test, "-o", RESULTS / f"conditional/{test}.parquet")
    quickly = "--repeats", "1", "--permutations", "100"
    run("survival-model", "fit", cohort, "-o", RESULTS / "survival", "--signature-column", "GENE0", *quickly)


def main():
    if not (RESULTS / "survival").exists():
        describe_one_slide()
        (RESULTS / "slides").mkdir(exist_ok=True)
        tables = {name: read_slide_features(ONE / name) for name in ("features.parquet", "nuclei.parquet")}
        ids = [f"S{index:04}" for index in range(SLIDES)]
        for name in ids:
            link_slide(name, tables)
        deal_gallery(ids)
        analyse_simulated_cohort(ids, [name for table in tables.values() for name in table.values])
    page, costs = FOLDER / "report.html", {}
    for threads in (1, 2):
        costs[threads] = measure(
            "cohort-report", RESULTS, "-o", page, "--threads", threads, "--quiet", repeats=1
        )
        show_cost(f"cohort-report, {SLIDES:,} slides, {threads} thread(s)", costs[threads])
    show_figure("  seconds on two threads", costs[2].wall_s, at_most=60)
    show_figure("  two threads against one", costs[1].wall_s / costs[2].wall_s, at_least=1.4)
    show_figure("  page, MB", page.stat().st_size / 1e6, at_most=30)
    show_figure("  seconds to open", min(seconds_to_open(page) for _ in range(2)), at_most=3)


if __name__ == "__main__":
    main()
