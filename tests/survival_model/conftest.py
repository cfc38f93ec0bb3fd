import itertools

import numpy as np
import pytest

from calibration.survival_cohorts import outcomes
from histomine_schemas.cohort import Block, Cohort, CohortHeader, Outcome, write_cohort


@pytest.fixture
def cohort():
    """C01 to C03 follow a risk factor, and the genes G0 to G2 another. The site shifts every feature."""

    def simulate(patients=150, seed=0, **header):
        rng = np.random.default_rng(seed)
        factor, growth, age = rng.standard_normal((3, patients))
        site = rng.integers(3, size=patients)
        image = rng.standard_normal((patients, 30)) + site[:, None]
        image[:, :3] += 2 * factor[:, None] * [1, 1, -1]
        genes = 8 + rng.standard_normal((patients, 10))
        genes[:, :3] += 2 * growth[:, None]
        follow_up = outcomes(rng, factor + 0.7 * growth + 0.3 * age, step=0.02)
        header = {"time_unit": "months", "families": {"codebook": "abc"}} | header
        return Cohort(
            CohortHeader(tool="test", tool_version="0", **header),
            [f"P{patient:04}" for patient in range(patients)],
            Block(image, [f"C{number:02}_freq" for number in range(1, 31)]),
            Outcome(60 * follow_up.time, follow_up.event),
            Block(genes, [f"G{number}" for number in range(10)]),
            {
                "Age": [f"{60 + 10 * value:.0f}" for value in age],
                "stage": rng.choice(["I", "II", "III"], patients).tolist(),
                "site": [f"hospital {number}" for number in site],
                "run": rng.choice(["a", "b"], patients).tolist(),
                "risk": [str(value) for value in genes[:, :3].mean(axis=1)],
            },
            tissue_area_mm2=np.exp(factor),
        )

    return simulate


@pytest.fixture
def saved(tmp_path):
    numbers = itertools.count()

    def save(cohort):
        path = tmp_path / f"cohort{next(numbers)}.h5"
        write_cohort(path, cohort)
        return path

    return save


@pytest.fixture
def genes(tmp_path):
    (tmp_path / "genes.txt").write_text("G0\nG1\nG2\n")
    return tmp_path / "genes.txt"


@pytest.fixture
def fit(cli, saved, tmp_path):
    def run(cohort, *options, folder="fit"):
        quick = [] if "--repeats" in options else ["--repeats", 1, "--permutations", 199]
        cli("survival-model", "fit", saved(cohort), "-o", tmp_path / folder, *quick, *options)
        return tmp_path / folder

    return run
