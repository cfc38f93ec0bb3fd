"""Start-up, and `histomine run` as a whole at the papers' sizes.

python -m benchmarks.whole_study [start_up] [demo] [embeddings] [first_paper] [second_paper]
"""

import sys
import tempfile
from importlib.metadata import distribution
from pathlib import Path

import h5py
import numpy as np

from benchmarks.cohort_build import GENES, clinical_table, expression_table, patient_ids, slide_files
from benchmarks.harness import CACHE, measure, show_cost, show_figure
from benchmarks.many_slides import slide_sheet


def start_up(folder):
    commands = [entry.name for entry in distribution("histomine").entry_points]
    slowest = max(measure(command, "--help").wall_s for command in commands)
    show_figure("slowest --help (s)", slowest, at_most=0.2)


def demo(folder):
    """The demo, then each tool alone on its files."""
    one, two = (
        measure("histomine", "demo", "-o", folder / f"{threads}", "--threads", threads, "--quiet", repeats=1)
        for threads in (1, 2)
    )
    show_cost("histomine demo, 2 threads", two)
    show_figure("  times faster on two cores", one.wall_s / two.wall_s, at_least=1.7, aim=True)
    results = folder / "2"
    slide, made, cohort = results / "input/slides/S001.tif", results / "slides", results / "cohort.h5"
    tables = "--slides", results / "input/slides.csv", "--clinical", results / "input/clinical.csv"
    for tool, *arguments in (
        ("wsi-prep", slide),
        ("gabor-desc", made / "S001.prep.h5"),
        ("codebook-fit", made / "S001.desc.h5", "-k", 5),
        ("codebook-recode", made / "S001.desc.h5", "--codebook", results / "codebook.h5"),
        ("nuclei-desc", slide, "--tiles", 1),
        ("cohort-build", "--features", made, *tables),
        ("assoc-stats", cohort),
        ("survival-model", "fit", cohort),
        ("label-model", "fit", cohort, "--label", "mutation"),
        ("gallery-cut", slide, "--map", made / "S001.map.h5", "--codebook", results / "codebook.h5"),
        ("cond-test", cohort, "--test", "genes"),
        ("cohort-report", results),
    ):
        output = folder / f"{tool}.html"
        show_cost(f"{tool}, on the demo's files", measure(tool, *arguments, "-o", output, "--quiet"))


def embeddings(folder):
    """Simulated, like HIPT's: some forty regions a slide, with 192 values each."""
    rng = np.random.default_rng(0)
    tissues = rng.normal(size=(12, 192))
    (folder / "slides").mkdir()
    for patient in patient_ids(1000):
        count = rng.integers(20, 60)
        with h5py.File(folder / f"slides/{patient}.h5", "w") as file:
            file["features"] = (rng.choice(tissues, count) + rng.normal(size=(count, 192))).astype(np.float32)
            file["coords"] = 4096 * np.stack(np.divmod(np.arange(count), 8), axis=1)
    command = "histomine", "run", "--slides", folder / "slides", "--clinical", clinical_table(1000), "--quiet"
    whole = measure(*command, "-o", folder / "out", repeats=1)
    show_cost("1,000 small embedding files to the report", whole)
    show_figure("  seconds", whole.wall_s, at_most=20)
    show_cost("  again, with nothing changed", measure(*command, "-o", folder / "out", repeats=1))


def first_paper(folder):
    """131 codebook and 65 analysis slides."""
    slide_sheet(
        folder, patient_ids(196), ["analysis" if number % 3 == 1 else "codebook" for number in range(196)]
    )
    tables = "--clinical", clinical_table(196), "--expression", expression_table(196, 47, "rows")
    command = "histomine", "run", "--slides", folder / "slides.csv", *tables, "-o", folder / "out", "--quiet"
    whole = measure(*command, "--no-nuclei", repeats=1)
    show_cost("196 slides of 150,000 x 100,000 to the report", whole)
    show_figure("  minutes", whole.wall_s / 60, at_most=10)
    show_cost("  again, with nothing changed", measure(*command, "--no-nuclei", repeats=1))
    show_cost("  adding nuclei features for the 65 patients", measure(*command, repeats=1))


def second_paper(folder):
    for patients in 358, 3580:
        command = ["histomine", "run", "--features", *slide_files(patients), "--quiet"]
        command += ["--clinical", clinical_table(patients)]
        command += ["--expression", expression_table(patients, GENES, "rows")]
        one, two = (
            measure(*command, "-o", folder / f"{patients}-{threads}", "--threads", threads, repeats=1)
            for threads in (1, 2)
        )
        show_cost(f"features of {patients:,} patients and {GENES:,} genes to the report", two)
        show_figure("  times faster on two cores", one.wall_s / two.wall_s, at_least=1.7, aim=True)


def main():
    CACHE.mkdir(parents=True, exist_ok=True)
    for part in start_up, demo, embeddings, first_paper, second_paper:
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            with tempfile.TemporaryDirectory(dir=CACHE) as folder:
                part(Path(folder))


if __name__ == "__main__":
    main()
