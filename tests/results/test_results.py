"""The Python API and the AnnData export, on a simulated study with two endpoints, a label and two sets."""

import re
import shutil

import anndata
import numpy as np
import pandas as pd
import pytest

from histomine.orchestration.export import export_study
from histomine.results import InputError, open_results
from histomine_schemas.errors import OutputError
from tests.conftest import ROOT, call

PATIENTS = pd.Index([f"{number:03}" for number in range(120)], name="patient_id")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    base, rng = tmp_path_factory.mktemp("study"), np.random.default_rng(0)
    features = pd.DataFrame(rng.normal(size=(120, 4)), PATIENTS, ["C01_freq", "C02_freq", "C01_soft", "mine"])
    clinical = {
        "os_months": rng.exponential(np.exp(3 - features.C01_freq)),
        "os_event": rng.integers(0, 4, 120).clip(max=1),
        "pfs_days": [np.nan, *rng.exponential(300, 119)],
        "pfs_event": rng.integers(0, 2, 120),
        "TP53": np.where(features.mine + rng.normal(size=120) > 0, "mutated", "wild"),
        "ER/PR": ["", *rng.choice(["+/+", "+/-"], 119)],
        "mrn": [f"0{number}" for number in range(120)],
        "image_score": rng.integers(0, 9, 120),
        "set": ["discovery"] * 90 + ["validation"] * 30,
    }
    features.to_csv(base / "features.csv")
    pd.DataFrame(clinical, PATIENTS).to_csv(base / "clinical.csv")
    pd.DataFrame(rng.normal(size=(120, 3)), PATIENTS, ["G1", "G2", "G3"]).to_csv(base / "expression.csv")
    arguments = [
        part
        for name in ("features", "clinical", "expression")
        for part in (f"--{name}", base / f"{name}.csv")
    ]
    arguments += ["--endpoints", "os", "pfs", "--set-column", "set"]
    root, quick = base / "results", ["--permutations", 19, "--repeats", 1]
    cohort, held_out = root / "cohort.h5", root / "validation/cohort.h5"
    for folder, command in {
        "cohort.h5": ["cohort-build", *arguments],
        "validation/cohort.h5": ["cohort-build", *arguments, "--set", "validation"],
        "survival": ["survival-model", "fit", cohort, *quick],
        "endpoints/pfs/survival": ["survival-model", "fit", cohort, "--endpoint", "pfs", *quick],
        "labels": ["label-model", "fit", cohort, "--label", "TP53", *quick],
        "validation/survival": ["survival-model", "apply", root / "survival/model.json", held_out],
        "validation/labels": ["label-model", "apply", root / "labels/model.json", held_out],
    }.items():
        assert call(*command, "-o", root / folder, "--quiet") == 0
    return root


def test_tables_of_patients_hold_what_the_files_do(folder):
    results = open_results(str(folder))
    patients, given = (
        results.patients(),
        pd.read_csv(folder.parent / "clinical.csv", dtype={"patient_id": str}, index_col=0)[:90],
    )
    assert (
        list(patients.index)
        == list(results.features().index)
        == list(results.expression().index)
        == list(given.index)
    )
    np.testing.assert_allclose(
        patients[["time", "pfs_time", "clinical_image_score"]],
        given[["os_months", "pfs_days", "image_score"]],
    )
    scores = pd.read_parquet(folder / "survival/scores.parquet")
    assert patients.image_score.tolist() == scores.image.tolist()
    assert (patients.image_risk == "high").tolist() == scores.image_high.tolist()
    assert (
        patients[["pfs_event", "pfs_image_score", "pfs_image_risk", "ER/PR"]].isna().sum().tolist() == [1] * 4
    )
    assert patients.mrn.iloc[7] == "07"
    assert len(results.exclusions().query("what == 'patient'")) == 30


def test_anndata_reads_the_export_with_scores_and_labels(folder, tmp_path):
    assert "120 patients, 4 image features" in export_study(folder, tmp_path / "study.h5ad")
    study, results = anndata.read_h5ad(tmp_path / "study.h5ad"), open_results(folder)
    assert list(study.obs_names) == list(PATIENTS)
    pd.testing.assert_frame_equal(study.to_df()[90:], results.validation().features(), check_names=False)
    assert study.obs.set.tolist() == ["discovery"] * 90 + ["validation"] * 30
    assert study.obs.image_score.notna().all()
    probability = study.obs.filter(like="TP53_probability_").iloc[:, 0]
    assert abs(probability.corr(1.0 * (study.obs.TP53 == "mutated"))) > 0.3
    assert (study.var.codeword.tolist()[:3], list(study.uns["time_units"])) == (
        ["C01", "C02", "C01"],
        ["months", "days"],
    )
    np.testing.assert_array_equal(study.obsm["expression"][:90], results.expression())


def test_an_export_replaces_only_an_export_and_has_the_same_bytes(folder, tmp_path):
    export_study(folder, output := tmp_path / "study.h5ad")
    first = output.read_bytes()
    export_study(folder, output)
    assert output.read_bytes() == first
    anndata.read_h5ad(output).write_h5ad(tmp_path / "mine.h5ad")
    for path in (tmp_path / "mine.h5ad", folder / "cohort.h5"):
        with pytest.raises(OutputError):
            export_study(folder, path)


def test_validate_says_what_an_export_is(folder, tmp_path, refusal):
    export_study(folder, output := tmp_path / "study.h5ad")
    assert "is an export for AnnData" in refusal("histomine", "validate", output)


def test_results_of_another_cohort_are_not_mixed_in(folder, tmp_path):
    shutil.copytree(folder / "survival", tmp_path / "survival")
    shutil.copy(ROOT / "tests/contracts/released/0.1.0/cohort.h5", tmp_path)
    (tmp_path / "survival/notes.json").write_text("[]")
    results = open_results(tmp_path)
    assert (results.table_names(), list(results.scores()), results.validation()) == ([], [], None)
    with pytest.raises(InputError, match="another cohort"):
        results.table("survival/cox")
    assert "Left out, as made from another cohort" in export_study(tmp_path, tmp_path / "study.h5ad")
    with pytest.raises(InputError, match="not a folder with a cohort"):
        open_results(tmp_path / "survival")


def test_the_manuals_python_runs(folder, monkeypatch, capsys):
    monkeypatch.chdir(folder.parent)
    export_study(folder, folder.parent / "study.h5ad")
    for code in re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(encoding="utf-8"), re.DOTALL
    ):
        exec(code, {})
    assert capsys.readouterr().out.endswith("(120, 2) (120, 3)\n")
