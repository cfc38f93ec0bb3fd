"""One patient never counts twice, and the outcome is never a feature."""

import numpy as np
import pandas as pd
import pytest

from histomine.cohort_build.copies import originals
from tests.tables.studies import left_out

PATIENTS = pd.Index([f"P{number:03}" for number in range(200)], name="patient_id")


@pytest.fixture
def study(build, tmp_path):
    """Simulated features and outcomes, to be changed and then built."""
    rng = np.random.default_rng(0)
    features = pd.DataFrame(rng.normal(size=(200, 4)).round(3), PATIENTS, list("abcd"))
    death, end = rng.exponential(40 * np.exp(-1.5 * features.a)), rng.uniform(10, 90, 200)
    clinical = pd.DataFrame(
        {"os_months": np.minimum(death, end).round(2), "os_event": 1 * (death < end)}, PATIENTS
    )
    clinical["age"], clinical["sex"] = rng.integers(40, 90, 200), rng.choice(["F", "M"], 200)

    def built(*arguments):
        features.to_csv(tmp_path / "features.csv")
        clinical.to_csv(tmp_path / "clinical.csv")
        return build(
            "--features", tmp_path / "features.csv", "--clinical", tmp_path / "clinical.csv", *arguments
        )

    return features, clinical, built


def test_restatements_are_found_by_content_and_strong_features_stay(study):
    features, clinical, built = study
    rng, time, event = np.random.default_rng(1), clinical.os_months, clinical.os_event
    relapsed = rng.random(200) < 0.35
    leaks = {
        "days": time * 30.4,
        "noisy_log": np.log(time + 1) + rng.normal(0, 0.1, 200),
        "until_relapse": np.sqrt(time * np.where(relapsed, rng.random(200), 1)),
        "relapse_or_death": relapsed | event,
        "cause": event * rng.integers(1, 3, 200),
        "of_disease": event * (rng.random(200) < 0.6),
        "long": time > 30,
        "born": 2000 - clinical.age,
        "old": clinical.age > 65,
        "xx": clinical.sex == "F",
    }
    for number, values in enumerate(leaks.values()):
        features[f"v{number}"] = values * 1.0
    features["score"] = rng.integers(0, 4, 200)
    cohort = built()
    assert cohort.image.names == ["a", "b", "c", "d", "score"]
    assert left_out(cohort.header, "`age`") == ["v7", "v8"]


def test_a_prognostic_flag_is_a_feature(study):
    features, _, built = study
    features["high_grade_area"] = 1 * (features.a > 0)
    assert "high_grade_area" in built().image.names


def test_the_follow_up_is_no_gene_but_a_gene_may_be_a_clinical_column(study, tmp_path):
    features, clinical, built = study
    clinical["ESR1"] = features.b + 1
    features.assign(ESR1=clinical.ESR1, T=np.log(clinical.os_months + 1)).to_csv(tmp_path / "genes.csv")
    assert built("--expression", tmp_path / "genes.csv").expression.names == [*"abcd", "ESR1"]


def test_the_published_luad_table_gives_its_607_features_and_mos_stays(build, data):
    folder = data / "cohorts/luad"
    cohort = build(
        *("--features", folder / "interpretable_features.csv", "--clinical", folder / "clinical.csv"),
        *("--expression", folder / "expression.csv.gz"),
    )
    assert len(cohort.image.names) == sum(name.endswith("_HE") for name in cohort.image.names) == 607
    assert len(cohort.expression.names) == 1555
    assert "MOS" in cohort.expression.names


def test_one_table_may_hold_both_features_and_clinical_columns(study, build, tmp_path):
    features, clinical, _ = study
    clinical.join(features).assign(v=clinical.os_months).to_csv(path := tmp_path / "all.csv")
    assert build("--features", path, "--clinical", path).image.names == list("abcd")


def test_repeated_rows_count_once(study):
    features, _, built = study
    features.iloc[140:] = features.iloc[:60].to_numpy()
    cohort = built()
    assert cohort.patient_id == list(PATIENTS[:140])
    assert left_out(cohort.header, "a copy of another") == list(PATIENTS[140:])
    assert "P140 = P000" in cohort.header.cautions[-1]


def test_a_copy_of_a_discovery_slide_is_not_validated(study):
    features, clinical, built = study
    clinical["part"] = ["validation"] * 50 + ["discovery"] * 150
    features.iloc[0] = features.iloc[199]
    assert built("--set-column", "part").patient_id == list(PATIENTS[50:])
    assert built("--set-column", "part", "--set", "validation").patient_id == list(PATIENTS[1:50])


def test_a_copy_without_an_outcome_does_not_cost_the_patient(study):
    features, clinical, built = study
    features.iloc[0] = features.iloc[1]
    clinical.drop("P000", inplace=True)
    assert built().patient_id == list(PATIENTS[1:])


@pytest.mark.parametrize("patients", [12, 100, 3000])
def test_rows_that_are_equal_by_chance_are_no_copies(patients):
    rng = np.random.default_rng(0)
    absent = rng.random((patients, 1)) < 0.3
    for values in (
        rng.integers(1, 4, (patients, 6)),
        rng.poisson(rng.lognormal(0, 1, (patients, 1)), (patients, 4)),
        rng.normal(size=(patients, 2)).round(2),
        np.where(absent, 0, rng.random((patients, 50))),
        np.where(absent, np.nan, rng.random((patients, 50))),
    ):
        assert (originals(values.astype(float)) == np.arange(patients)).all()
