"""`histomine run` on a small simulated study."""

import os
import shutil

import numpy as np
import pytest
import tifffile
from PIL import Image

from histomine.orchestration.demo.cohort import write_study
from histomine.orchestration.runner.workers import ToolCrash, Worker
from histomine_schemas.codebook import read_codebook
from histomine_schemas.cohort import read_cohort
from histomine_schemas.failure import read_failure
from histomine_schemas.prep import read_prep
from histomine_schemas.slide_features import read_slide_features
from tests.conftest import call

QUICK = ["-k", 4, "--no-nuclei", "--permutations", 20, "--threads", 1]
TABLES = ["--clinical", "clinical.csv", "--expression", "expression.csv"]
WHOLE = ["run", "--slides", "slides.csv", *TABLES, *QUICK, "-o", "out"]


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    write_study(folder, patients=20, seed=1)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        assert call("histomine", *WHOLE) == 0
    return folder


@pytest.fixture
def study(finished, tmp_path, monkeypatch):
    """A finished run, moved to a new folder that is the working directory."""
    shutil.copytree(finished, tmp_path / "study")
    monkeypatch.chdir(tmp_path / "study")
    return tmp_path / "study"


@pytest.fixture
def redone(study, cli):
    """Run, and return the names of the results that were written again."""

    def times():
        files = [*study.glob("out/[!.]*/*"), *study.glob("out/*.h5")]
        return {
            file.name: file.stat().st_mtime_ns
            for file in files
            if file.parent.name not in ("report", "superseded", "altered")
        }

    def run(*arguments):
        before = times()
        cli("histomine", *arguments)
        return {name for name, time in times().items() if before.get(name) != time}

    return run


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def test_a_second_run_redoes_nothing_even_after_a_move_or_a_touch(study, redone):
    os.utime(study / "clinical.csv")
    assert redone(*WHOLE) == set()


def test_a_changed_clinical_table_redoes_no_image_step(study, redone):
    edit(study / "clinical.csv", "north", "east")
    names = redone(*WHOLE)
    assert {"cohort.h5", "cox.parquet"} <= names
    assert not [name for name in names if name.startswith(("S0", "codebook"))]


def test_a_changed_option_redoes_only_its_tool(redone):
    names = redone(*WHOLE, "--horizon-years", 2)
    assert "cox.parquet" in names
    assert not names & {"cohort.h5", "correlations.parquet"}


def test_a_damaged_result_is_made_again_and_its_followers_are_spared(study, redone):
    (study / "out/slides/S003.desc.h5").write_bytes(b"damaged")
    assert redone(*WHOLE) == {"S003.desc.h5"}
    assert (study / "out/altered/slides/S003.desc.h5").read_bytes() == b"damaged"


def test_a_slide_gone_bad_is_listed_and_its_old_results_are_set_aside(study, cli):
    slide = study / "slides/S002.tif"
    slide.write_bytes(slide.read_bytes()[:100_000])
    assert "No wsi-prep result for S002" in cli("histomine", *WHOLE).stderr
    assert [file.name for file in study.glob("out/slides/S002*")] == ["S002.wsi-prep.failed.json"]
    assert read_failure(study / "out/slides/S002.wsi-prep.failed.json").slide_id == "S002"
    assert (study / "out/superseded/slides/S002.features.parquet").exists()
    assert "P002" not in read_cohort(study / "out/cohort.h5").patient_id
    assert "S002" in (study / "out/report.html").read_text()


def test_a_results_folders_own_codebook_can_be_given_back_to_it(study, redone):
    arguments = ["--slides", "slides", "--no-nuclei", "--codebook", "out/codebook.h5"]
    assert redone("run", *arguments, "-o", "out") == set()
    assert read_codebook(study / "out/codebook.h5")
    assert not (study / "out/survival").exists()
    assert (study / "out/superseded/survival/summary.json").exists()


def test_codebook_slides_and_analysis_slides_stay_apart(study, cli):
    rows = [f"slides/S{n:03}.tif,P{n:03},{'codebook' if n <= 4 else 'analysis'}" for n in range(1, 21)]
    (study / "slides.csv").write_text("\n".join(["path,patient_id,set", *rows]))
    cli("histomine", *WHOLE)
    training = [file.name for file in read_codebook(study / "out/codebook.h5").header.inputs]
    assert training == [f"S{n:03}.desc.h5" for n in range(1, 5)]
    assert read_cohort(study / "out/cohort.h5").patient_id == [f"P{n:03}" for n in range(5, 21)]


def test_feature_tables_give_the_same_cohort_as_their_slides(study, cli):
    features = sorted(study.glob("out/slides/*.features.parquet"))
    cli("histomine", "run", "--features", *features, "--slides", "slides.csv", *TABLES, "-o", "again")
    np.testing.assert_equal(
        *(read_cohort(study / name / "cohort.h5").image.values for name in ("out", "again"))
    )


def test_the_sheet_can_point_at_descriptor_files_and_ids_stay_text(study, cli):
    odd = "-a $(b) 'é'.1"
    (study / "own.csv").write_text(f"path,slide_id\nout/slides/S001.desc.h5,{odd}\n", encoding="utf-8")
    cli("histomine", "run", "--slides", "own.csv", "--codebook", "out/codebook.h5", "-o", "again")
    features = read_slide_features(study / f"again/slides/{odd}.features.parquet")
    assert features.slide_id == odd
    assert features.values == read_slide_features(study / "out/slides/S001.features.parquet").values


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["--covariates", "agee"], 65, "no clinical column `agee`"),
        (["--time", "months"], 65, "months"),
        (["--signature", "slides.csv"], 65, "slides.csv"),
        (["--wsi-prep-args", "--no-such-option 1"], 2, "--no-such-option"),
        (["--assoc-stats-args", "--signature gone.txt"], 65, "gone.txt"),
        (["--cohort-build-args", "--set-column batch"], 2, "directly"),
        (["--codebook", "out/codebook.h5"], 2, "leave out -k"),
    ],
)
def test_a_mistake_is_caught_before_any_slide_is_touched(study, cli, arguments, status, cause):
    assert cause in cli("histomine", *WHOLE[:-1], "new", *arguments, status=status).stderr
    assert not (study / "new").exists()


def test_a_mistyped_column_is_caught_when_starting_from_features(study, refusal):
    arguments = ["--features", "out/slides/S001.features.parquet", *TABLES, "--site", "cite"]
    assert "no clinical column `cite`" in refusal("histomine", "run", *arguments, "-o", "new")


def test_a_damaged_descriptor_file_fails_alone(study, cli):
    (study / "bad.h5").write_bytes(b"damaged")
    (study / "own.csv").write_text("path\nbad.h5\nout/slides/S001.desc.h5\nout/slides/S002.desc.h5\n")
    assert "2 of 3 slides" in cli("histomine", "run", "--slides", "own.csv", "-k", 3, "-o", "new").stderr
    assert (study / "new/slides/bad.codebook-recode.failed.json").exists()


def test_a_run_with_no_readable_slide_fails_with_a_reason(tmp_path, refusal):
    (tmp_path / "broken.svs").write_bytes(b"not a slide")
    line = refusal("histomine", "run", "--slides", tmp_path, "-o", tmp_path / "out")
    assert "no slide could be read; wsi-prep refused broken" in line


def test_a_studys_scale_only_fills_in_and_the_sheets_overrides(study, cli):
    Image.fromarray(tifffile.imread(study / "slides/S002.tif")).reduce(4).save(study / "bare.png")
    (study / "own.csv").write_text("path,mpp\nslides/S001.tif,\nbare.png,\nslides/S003.tif,1.5\n")
    options = ["--codebook", "out/codebook.h5", "--no-nuclei", "--mpp", 2, "--threads", 1]
    cli("histomine", "run", "--slides", "own.csv", *options, "-o", "new")
    stated = read_prep(study / "out/slides/S001.prep.h5").header.mpp_level0
    scales = [
        read_prep(study / f"new/slides/{name}.prep.h5").header.mpp_level0 for name in ("S001", "bare", "S003")
    ]
    assert scales == [stated, 2, 1.5]
    assert stated != 2


def test_a_killed_worker_costs_one_step(finished):
    worker, argv = Worker(), [str(finished / "out/slides/S001.prep.h5"), "-o", str(finished / "d.h5")]
    worker.run("gabor-desc", argv)
    worker._running[0].kill()
    with pytest.raises(ToolCrash, match="gabor-desc was killed"):
        worker.run("gabor-desc", argv)
    worker.run("gabor-desc", argv)
    worker.stop()
    assert (finished / "d.h5").read_bytes() == (finished / "out/slides/S001.desc.h5").read_bytes()
