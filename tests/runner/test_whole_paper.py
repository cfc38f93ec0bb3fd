"""Several endpoints, labels and a validation cohort, in one run."""

import json

import numpy as np
import pandas as pd
import pytest

from histomine.cohort_build.stage import closing_lines
from histomine.orchestration.runner.workers import Worker
from histomine_schemas.codebook import read_codebook
from histomine_schemas.cohort import read_cohort
from histomine_schemas.run_plan import read_run_plan
from tests.conftest import call
from tests.runner.studies import run_in_process, write_embeddings

IDS = [f"P{number:03}" for number in range(100)]
DISCOVERY, VALIDATION = IDS[:60], IDS[60:]
TABLES = [
    "--clinical",
    "clinical.csv",
    "--set-column",
    "cohort",
    "--endpoints",
    "OS",
    "PFS",
    "--labels",
    "msi",
]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("paper"), np.random.default_rng(0)
    (folder / "slides").mkdir()
    risk = rng.normal(size=len(IDS))
    for number, name in enumerate(IDS):
        write_embeddings(folder / f"slides/{name}.h5", number, risk[number])
    death = 40 * np.exp(-risk + 0.4 * rng.normal(size=len(IDS)))
    table = {
        "patient_id": IDS,
        "os_months": np.minimum(death, 90).round(1),
        "os_event": (death < 90).astype(int),
        "pfs_months": np.minimum(death / 2, 90).round(1),
        "pfs_event": (death < 180).astype(int),
        "msi": np.where(risk + 0.4 * rng.normal(size=len(IDS)) > 0, "high", "stable"),
        "cohort": ["discovery" if name in DISCOVERY else "validation" for name in IDS],
    }
    pd.DataFrame(table).to_csv(folder / "clinical.csv", index=False)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Worker, "run", run_in_process)
        patch.chdir(folder)
        assert (
            call(
                "histomine",
                "run",
                "--slides",
                "slides",
                *TABLES,
                "-k",
                3,
                "--permutations",
                99,
                "-o",
                "out",
                "--threads",
                1,
            )
            == 0
        )
        yield folder


def test_the_validation_patients_train_nothing(study):
    assert not list(study.glob("out/**/*.failed.json"))
    assert read_codebook(study / "out/codebook.h5").header.slide_ids == DISCOVERY
    assert read_cohort(study / "out/cohort.h5").patient_id == DISCOVERY
    assert read_cohort(study / "out/validation/cohort.h5").patient_id == VALIDATION


def test_the_other_set_is_not_called_left_out(study):
    for name in ("cohort.h5", "validation/cohort.h5"):
        assert next(closing_lines(study / "out" / name)).endswith("; 0 patients left out.")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--slides", "slides", "--set-column", "cohort"], "--set-column needs --clinical"),
        (["--features", "out/slides", *TABLES, "--codewords", "names.csv"], "leave out --features"),
        (["--features", "out/slides", *TABLES, "--geojson"], "leave out --features"),
    ],
)
def test_an_option_that_would_do_nothing_is_refused(arguments, message, study, cli):
    assert message in cli("histomine", "plan", *arguments, "-o", "idle.json", status=2).stderr


def test_each_endpoint_and_label_is_fitted_and_then_tested_on_the_others(study):
    summaries = {
        path.parent.relative_to(study / "out").as_posix(): json.loads(path.read_text())
        for path in study.glob("out/**/summary.json")
    }
    (second,) = {path.name for path in study.glob("out/endpoints/*")}
    for prefix, patients in (("", 60), ("validation/", 40)):
        first, other = (summaries[f"{prefix}{name}survival"] for name in ("", f"endpoints/{second}/"))
        assert (first["endpoint"].lower()[:2], other["endpoint"].lower()[:3]) == ("os", "pfs")
        assert first["patients"] == other["patients"] == patients
        assert (
            max(first["image_score"]["p"], other["image_score"]["p"], summaries[f"{prefix}labels"]["p"])
            < 0.05
        )


def test_starting_from_features_gives_the_same_cohorts(study, cli):
    tables = sorted(study.glob("out/slides/*.parquet"))
    cli(
        "histomine",
        "run",
        "--features",
        *tables,
        *TABLES,
        "--permutations",
        19,
        "-o",
        "again",
        "--threads",
        1,
    )
    assert read_cohort(study / "again/validation/cohort.h5").patient_id == VALIDATION
    assert len(list(study.glob("again/validation/endpoints/*/survival"))) == 1


@pytest.mark.parametrize(
    ("sets", "training", "analysed"),
    [
        (["analysis", "", ""], "bc", "abc"),
        (["codebook", "", "analysis"], "ab", "bc"),
        (["codebook"] * 3, "abc", ""),
    ],
)
def test_an_empty_set_serves_both_and_a_held_out_slide_never_trains(sets, training, analysed, study, cli):
    rows = "".join(
        f"slides/{path}.h5,{name},{role}\n" for path, name, role in zip(IDS, "abc", sets, strict=False)
    )
    (study / "sheet.csv").write_text(f"path,slide_id,set\n{rows}")
    cli("histomine", "plan", "--slides", "sheet.csv", "-o", "plan.json")
    plan = read_run_plan(study / "plan.json")
    (fit,) = [job for job in plan.jobs if job.tool == "codebook-fit"]
    assert [file.name for file in fit.files if file.is_result] == [
        f"slides/{name}.desc.h5" for name in training
    ]
    assert "".join(slide.slide_id for slide in plan.slides if slide.is_analysed) == analysed
