import numpy as np
import pandas as pd
import pytest

from histomine_schemas import labels
from histomine_schemas.document import read_document
from histomine_schemas.parquet import read_table
from tests.assoc_stats.cohorts import save_cohort

QUICK = "--permutations", 99, "--repeats", 1


def simulated(seed=0, patients=150):
    """C02 marks `mutated`; C03 and C04 mark two of the subtypes. Nothing marks `noise`."""
    random = np.random.default_rng(seed)
    image = random.normal(size=(patients, 12))
    mutated, subtype = random.random(patients) < 0.35, random.integers(0, 3, patients)
    image[:, 1:4] += 1.5 * np.array([mutated, subtype == 1, subtype == 2]).T
    clinical = {
        "mutated": np.where(mutated, "Mutant", "WT").tolist(),
        "subtype": [("basal", "her2", "luminal")[each] for each in subtype],
        "noise": random.choice(["0", "1.0", "1"], patients).tolist(),
        "age": list(map(str, random.normal(60, 10, patients) + 8 * mutated)),
    }
    return image, clinical


def summary(folder):
    return read_document(folder / "summary.json", labels.LabelSummary)


def table(folder, header=labels.ProbabilitiesHeader):
    return pd.DataFrame(read_table(folder / header.FILE, header)[1])


@pytest.fixture
def fit(cli, tmp_path):
    """Fits to these arrays, and returns the folder or, when a refusal is expected, its line."""

    def run(image, clinical, *options, status=0, name="fit"):
        cohort = save_cohort(tmp_path / f"{name}.h5", image, clinical=clinical)
        said = cli(
            "label-model", "fit", cohort, "-o", tmp_path / name, *QUICK, *options, status=status
        ).stderr
        assert (tmp_path / name).exists() != bool(status)
        return said if status else tmp_path / name

    return run
