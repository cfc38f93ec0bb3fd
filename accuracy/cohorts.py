"""The real cohorts, taken from embedding files through `histomine run`."""

import shutil
import subprocess
import sys
from pathlib import Path

import h5py
import pandas as pd

from benchmarks.harness import ROOT, data_folder

CANCERS = "kirc", "luad", "stad", "lihc"
CACHE = ROOT / ".cache" / "accuracy"


def run_tool(tool, *arguments):
    subprocess.run([Path(sys.executable).with_name(tool), *map(str, arguments), "--quiet"], check=True)


def table(cancer, name):
    return data_folder() / "cohorts" / cancer / name


def slide_sheet(cancer):
    """A file per slide, as a feature extractor leaves them, and the sheet that lists them."""
    folder = CACHE / cancer / "input"
    if not (folder / "slides.csv").exists():
        folder.mkdir(parents=True, exist_ok=True)
        with h5py.File(table(cancer, "embeddings.h5")) as packed:
            for slide, values in packed.items():
                with h5py.File(folder / f"{slide}.h5", "w") as file:
                    file["features"] = values[()]
            rows = [(f"{slide}.h5", slide[:12]) for slide in packed]
        pd.DataFrame(rows, columns=["path", "patient_id"]).to_csv(folder / "slides.csv", index=False)
    return folder / "slides.csv"


def results(cancer, *options):
    """The results folder. A second call redoes only what its options change, or all if the code has."""
    folder = CACHE / cancer / "results"
    edited = max(path.stat().st_mtime for path in (ROOT / "tools").rglob("*.py"))
    if (folder / "cohort.h5").exists() and (folder / "cohort.h5").stat().st_mtime < edited:
        shutil.rmtree(folder)
    inputs = ["--slides", slide_sheet(cancer), "--clinical", table(cancer, "clinical.csv")]
    run_tool("histomine", "run", *inputs, "-o", folder, *options)
    return folder


def cohort_file(cancer):
    return results(cancer) / "cohort.h5"
