"""What is refused before any work, and what stops a run."""

import shutil

import pytest

from tests.workflow.conftest import files_under
from tests.workflow.engine import NO_TOOLS, OLD, STRICT, TOOLS, run_workflow


@pytest.fixture
def refused(tmp_path):
    def run(*options, engine=STRICT):
        done = run_workflow(tmp_path, *options, engine=engine, fails=True)
        assert set(done.executed()) <= {"READ_SHEET", "PLAN"}
        assert not files_under(done.results)
        (line,) = [
            line for line in done.output.splitlines() if not line.startswith(NOT_ABOUT_IT) and line.strip()
        ]
        return line

    return run


NOT_ABOUT_IT = ("N E X T", "Launching", "WARN: Unrecognized config", "[", " -- Check")


def copy_slide(study, *targets):
    for target in targets:
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(study / "slides/S001.tif", target)


def test_two_slides_with_one_file_name(study, refused, tmp_path):
    copy_slide(study, tmp_path / "slides/a/x.tif", tmp_path / "slides/b/x.tif")
    assert f"file name `x.tif`: {tmp_path}/slides/a/x.tif and {tmp_path}/slides/b/x.tif" in refused(
        "--slides", "slides"
    )


@pytest.mark.parametrize("names", [["$HOME.tif"], ["a[1].tif", "a1.tif"]])
def test_a_path_that_the_engine_would_stage_wrongly(names, study, refused, tmp_path):
    copy_slide(study, *(tmp_path / "slides" / name for name in names))
    assert f"{tmp_path}/slides/{names[0]}: Nextflow cannot stage" in refused("--slides", "slides", engine=OLD)


def test_a_slide_that_does_not_exist(refused, tmp_path):
    (tmp_path / "sheet.csv").write_text("path\ngone.svs\n")
    assert f"do not exist, such as {tmp_path}/gone.svs" in refused("--slides", "sheet.csv")


def test_a_column_that_the_clinical_table_lacks(study, refused):
    line = refused(
        "--slides", study / "slides.csv", "--clinical", study / "clinical.csv", "--covariates", "age,weight"
    )
    assert f"{study}/clinical.csv" in line
    assert "weight" in line


def test_a_misspelt_option(study, refused):
    assert "Did you mean --covariates?" in refused("--slides", study / "slides", "--covariate", "age")


def test_a_word_that_belongs_to_no_option(study, refused):
    assert "'extra' follows no --option" in refused("extra", "--slides", study / "slides")


@pytest.fixture
def with_stand_in(study, reference, tmp_path):
    """Run one slide, with a shell script on the PATH in place of gabor-desc."""

    def run(script, **how):
        program = tmp_path / "bin" / "gabor-desc"
        copy_slide(study, tmp_path / "slides/S001.tif")
        program.parent.mkdir()
        program.write_text(f"#!/bin/sh\n{script}\n")
        program.chmod(0o755)
        options = ["--slides", "slides", "--codebook", reference / "codebook.h5", "--no-nuclei"]
        return run_workflow(
            tmp_path, *options, engine=STRICT, path=f"{program.parent}:{TOOLS}:{NO_TOOLS}", **how
        )

    return run


def test_a_crash_fails_the_run_and_is_not_retried(with_stand_in):
    run = with_stand_in("echo a bug >&2; exit 1", fails=True)
    assert [task["exit"] for task in run.of("GABOR_DESC")] == ["1"]
    assert "a bug" in run.output
    assert "No slide" not in run.output
    assert not (run.results / "report.html").exists()


def test_a_kill_is_retried(with_stand_in, tmp_path):
    run = with_stand_in(f'mkdir {tmp_path}/tried && kill -9 $$\nexec {TOOLS}/gabor-desc "$@"')
    assert [task["exit"] for task in run.of("GABOR_DESC")] == ["137", "0"]
    assert (run.results / "slides/S001.features.parquet").is_file()


def test_a_run_with_no_usable_slide_fails_and_says_why(with_stand_in):
    run = with_stand_in("echo too few windows >&2; exit 65", fails=True)
    assert "S001, for one: too few windows" in run.output
