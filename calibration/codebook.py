"""The chosen K and the stability figure, on simulated slides of four known tissue classes; and how well a
map's sketch gives the score of each window, on real embeddings."""

import sys
import tempfile
from pathlib import Path

from tests.conftest import call  # isort: skip  (first, because it limits the threads of numpy)

import h5py
import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn.linear_model import RidgeCV

from benchmarks.harness import data_folder
from histomine.shared.descriptors.window_scores import WindowScorer
from histomine_schemas.codebook import read_codebook
from histomine_schemas.codewords import codeword_names, pooled_names
from histomine_schemas.label_map import read_label_map
from tests.codebook.files import grid_coords, headerless_file
from tests.codebook.simulated import CLASSES, banded_slide

COHORTS, SLIDES, TOO_MANY = 5, 8, 40


def figures(folder, seed):
    rng = np.random.default_rng(seed)
    files = [banded_slide(folder, f"S{number}", rng) for number in range(SLIDES)]

    def fit(*arguments):
        assert call("codebook-fit", *files, *arguments, "--seed", seed, "-o", folder / "c.h5", "--quiet") == 0
        codebook = read_codebook(folder / "c.h5")
        return len(codebook.centers), codebook.header.stability.window_agreement

    k_range = ["--k-range", 2, 30, 1]
    by_psi, agreement = fit(*k_range, "--examples", folder / "examples")
    return by_psi, fit(*k_range)[0], agreement, fit("-k", TOO_MANY)[1]


def sketch_correlation(folder, cohort):
    """Of the sketched with the exact window scores, within patients, for a ridge fitted to their events."""
    with h5py.File(cohort / "embeddings.h5") as file:
        slides = {name: np.float32(values) for name, values in file.items()}
    paths = [headerless_file(folder / f"{name}.h5", values, None) for name, values in slides.items()]
    assert call("codebook-fit", *paths, "--refits", 0, "-o", folder / "c.h5", "--quiet") == 0
    codebook, windows = read_codebook(folder / "c.h5"), np.vstack(list(slides.values()))
    squared = cdist(windows / codebook.scale, codebook.centers / codebook.scale, "sqeuclidean")
    exact = pd.DataFrame(np.hstack([softmax(-squared / codebook.header.soft_width, axis=1), windows]))
    exact.columns = [f"{name}_soft" for name in codeword_names(70)] + pooled_names(windows.shape[1])
    patients = np.repeat([name[:12] for name in slides], [len(values) for values in slides.values()])
    events = pd.read_csv(cohort / "clinical.csv", index_col=0)["os_event"]
    features, events = exact.groupby(patients).mean().align(events, "inner", axis=0)
    weights = RidgeCV(np.geomspace(1, 1e5, 20)).fit(features / features.std(), events).coef_ / features.std()
    whole = headerless_file(folder / "all.h5", windows, grid_coords(len(windows)))
    outputs = "-o", folder / "all.parquet", "--map", folder / "map.h5", "--quiet"
    assert call("codebook-recode", whole, "--codebook", folder / "c.h5", *outputs) == 0
    sketched = WindowScorer(codebook, None, dict(weights), {})(read_label_map(folder / "map.h5"))
    scores = pd.DataFrame({"exact": exact @ weights, "sketched": sketched})
    return (scores - scores.groupby(patients).transform("mean")).corr().iloc[0, 1]


def check_sketches():
    for cohort in sorted((data_folder() / "cohorts").iterdir()):
        with tempfile.TemporaryDirectory() as folder:
            correlation = sketch_correlation(Path(folder), cohort)
        print(f"{cohort.name}: sketched and exact window scores correlate at {correlation:.3f}", flush=True)
        if correlation < 0.9:
            sys.exit("A map's sketch misses too much of the score.")


def check_chosen_k():
    print(f"{len(CLASSES)} classes, {SLIDES} slides a cohort, K from 2 to 30")
    print(f"K by Ψ   K by gap   windows kept by refits at Ψ's K   at K = {TOO_MANY}")
    broken = False
    for seed in range(COHORTS):
        with tempfile.TemporaryDirectory() as folder:
            by_psi, by_gap, agreement, split = figures(Path(folder), seed)
        print(f"{by_psi:6} {by_gap:10} {agreement:33.2f} {split:11.2f}", flush=True)
        broken |= not (len(CLASSES) <= min(by_psi, by_gap) and by_psi <= 10 and by_gap <= 16)
        broken |= agreement < max(0.8, split + 0.1)
    if broken:
        sys.exit("A chosen K is far from the number of classes, or stability doesn't fall with a needless K.")


if __name__ == "__main__":
    check_sketches()
    check_chosen_k()
