"""cohort-build against a plain pandas script, on simulated tables and slide feature files."""

import sys

import h5py
import numpy as np
import pyarrow as pa
import pyarrow.csv

from benchmarks.harness import CACHE, measure, show_cost, show_figure
from histomine_schemas.cohort import read_cohort
from histomine_schemas.slide_features import SlideFeatures, SlideFeaturesHeader, write_slide_features

FOLDER = CACHE / "cohort_build"
GENES, FEATURES = 25_000, 1500

PANDAS = """
import sys, h5py, numpy as np, pandas as pd
output, clinical, expression, *features = sys.argv[1:]
image = pd.concat(map(pd.read_parquet, features)).groupby("slide_id").mean()
image = image[image.isna().mean(axis=1) <= 0.25]
outcome = pd.read_csv(clinical, index_col=0).dropna(subset=["os_months", "os_event"])
genes = pd.read_csv(expression, sep="\\t", index_col=0)
genes = genes.T if genes.index.name == "gene" else genes
ids = image.index.intersection(outcome.index).intersection(genes.index).sort_values()
with h5py.File(output, "w") as file:
    file["patient_id"] = list(ids)
    file["time"], file["event"] = outcome.os_months[ids], outcome.os_event[ids]
    file["image/values"], file["image/names"] = image.loc[ids].fillna(image.median()), list(image)
    file["expression/values"], file["expression/names"] = np.log2(genes.loc[ids].to_numpy() + 1), list(genes)
"""


def patient_ids(count):
    return [f"P{number:04}" for number in range(count)]


def slide_files(count):
    names = [f"feature_{column}" for column in range(FEATURES)]
    header = SlideFeaturesHeader(
        tool="benchmark", tool_version="1", family="codebook", family_id="simulated", blocks={"all": names}
    )
    paths = [FOLDER / f"slides-{FEATURES}" / f"{patient}.features.parquet" for patient in patient_ids(count)]
    for number, path in enumerate(paths):
        if not path.exists():
            values = np.random.default_rng(number).random(FEATURES)
            named = dict(zip(names, values, strict=True))
            write_slide_features(path, SlideFeatures(header, path.name.split(".")[0], named))
    return paths


def clinical_table(count):
    FOLDER.mkdir(parents=True, exist_ok=True)
    rng, path = np.random.default_rng(0), FOLDER / f"clinical-{count}.csv"
    rows = (f"{patient},{rng.exponential(40):.2f},{rng.integers(2)}\n" for patient in patient_ids(count))
    path.write_text("patient_id,os_months,os_event\n" + "".join(rows))
    return path


def expression_table(count, genes, genes_in):
    """RSEM-like values with four decimals."""
    path = FOLDER / f"expression-{count}-{genes}-{genes_in}.tsv"
    if not path.exists():
        axes = [("gene", [f"G{number}" for number in range(genes)]), ("patient_id", patient_ids(count))]
        (label, down), (_, across) = axes if genes_in == "rows" else axes[::-1]
        values = np.random.default_rng(0).lognormal(5, 2, (len(across), len(down))).round(4)
        plain = pyarrow.csv.WriteOptions(delimiter="\t", quoting_style="none", quoting_header="none")
        partial = path.with_suffix(".partial")
        pyarrow.csv.write_csv(pa.table([down, *values], names=[label, *across]), partial, plain)
        partial.rename(path)
    return path


def compare(patients, genes, genes_in, repeats, at_least=None):
    label = f"{patients:,} slide files of {FEATURES:,} features, {genes:,} genes in {genes_in}"
    features = slide_files(patients)
    clinical, expression = clinical_table(patients), expression_table(patients, genes, genes_in)
    ours, theirs = FOLDER / "cohort.h5", FOLDER / "pandas.h5"
    command = ["cohort-build", "--features", *features, "--clinical", clinical, "--expression", expression]
    one = measure(*command, "-o", ours, "--quiet", "--threads", 1, repeats=repeats)
    peer = measure(sys.executable, "-c", PANDAS, theirs, clinical, expression, *features, repeats=1)
    show_cost(f"{label}: cohort-build", one)
    show_cost(f"{label}: pandas", peer)
    show_figure(f"{label}: times faster", peer.wall_s / one.wall_s, at_least=at_least)
    require_equal(ours, theirs)


def require_equal(ours, theirs):
    cohort = read_cohort(ours)
    with h5py.File(theirs) as file:
        np.testing.assert_allclose(cohort.image.values, file["image/values"])
        np.testing.assert_allclose(cohort.expression.values[::50], file["expression/values"][::50])
    ours.unlink()
    theirs.unlink()


def main():
    compare(20, 100, "rows", repeats=3)
    compare(358, GENES, "rows", repeats=1, at_least=2)
    compare(358, GENES, "columns", repeats=1)
    compare(1000, 100, "rows", repeats=1, at_least=8)


if __name__ == "__main__":
    main()
