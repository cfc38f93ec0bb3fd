"""A run touches only what runs wrote, whatever else happens in its folder."""

import itertools
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from histomine.orchestration.runner.workers import Worker
from histomine_schemas.codebook import read_codebook
from histomine_schemas.run_plan import read_run_plan
from tests.conftest import call
from tests.runner.studies import run_in_process, write_embeddings

PATIENTS = 24
RUN = [
    "run",
    "--slides",
    "slides",
    "--clinical",
    "clinical.csv",
    "-k",
    2,
    "--permutations",
    19,
    "--threads",
    1,
]
RUN += ["--codebook-fit-args=--refits=0", "--survival-model-args=--repeats=1"]


def write_clinical(folder, seed):
    rng = np.random.default_rng(seed)
    rows = (f"P{n:02},{rng.uniform(1, 90):.1f},{int(n % 5 > 0)}\n" for n in range(PATIENTS))
    (folder / "clinical.csv").write_text("patient_id,os_months,os_event\n" + "".join(rows))


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    (folder / "slides").mkdir()
    for number in range(PATIENTS):
        write_embeddings(folder / f"slides/P{number:02}.h5", number)
    write_clinical(folder, 0)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Worker, "run", run_in_process)
        patch.chdir(folder)
        assert call("histomine", *RUN, "-o", "out") == 0
        yield folder


@pytest.fixture
def study(finished, tmp_path, monkeypatch):
    shutil.copytree(finished, tmp_path / "study", symlinks=True)
    monkeypatch.chdir(tmp_path / "study")
    return tmp_path / "study"


def contents(folder):
    return {
        file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*") if file.is_file()
    }


def results(folder):
    aside = (".ledger/", "superseded/", "altered/", "plan.json")
    return {name: content for name, content in contents(folder).items() if not name.startswith(aside)}


def put(path, text="mine"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


@pytest.mark.parametrize(
    "name", ["report.html", "plan.json", "survival", "survival/summary.json", "slides/P03.desc.h5"]
)
def test_a_file_in_the_way_is_named_before_any_work(study, cli, name):
    put(study / "new" / name)
    assert f"new/{name}: " in cli("histomine", *RUN, "-o", "new", status=74).stderr
    assert contents(study / "new") == {name: b"mine"}


def test_results_made_by_hand_are_not_the_runs(study, cli):
    (study / "new").mkdir()
    shutil.copy(study / "out/codebook.h5", study / "new")
    assert "no run in this folder wrote it" in cli("histomine", *RUN, "-o", "new", status=74).stderr


def test_a_users_files_stay_when_their_neighbours_are_retired(study, cli):
    names = ["survival/notes.txt", "my.failed.json", "slides/x.failed.json", "superseded/survival/model.json"]
    for name in names:
        put(study / "out" / name)
    cli("histomine", *RUN, "-o", "out")
    cli("histomine", *RUN, "--no-outcome", "-o", "out")
    assert [(study / "out" / name).read_text() for name in names] == ["mine"] * len(names)
    assert os.listdir(study / "out/survival") == ["notes.txt"]  # noqa: PTH208


def test_inputs_that_have_the_names_of_results_are_never_replaced(study, cli):
    for number in range(4):
        write_embeddings(study / f"slides/{number}.desc.h5", number)
    rows = "".join(f"slides/{number}.desc.h5,{(number + 1) % 4}\n" for number in range(4))
    (study / "sheet.csv").write_text(f"path,slide_id\n{rows}")
    before = contents(study)
    assert (
        "is an input"
        in cli("histomine", "run", "--slides", "sheet.csv", "-k", 2, "-o", ".", status=74).stderr
    )
    assert contents(study) == before

    (study / "sheet.csv").write_text("path\n" + "".join(f"slides/{number}.desc.h5\n" for number in range(4)))
    cli("histomine", "run", "--slides", "sheet.csv", "-k", 2, "-o", ".")
    (study / "sheet.csv").write_text("path\nslides/0.desc.h5\nslides/1.desc.h5\n")
    cli("histomine", "run", "--slides", "sheet.csv", "-k", 2, "-o", ".")
    assert all(
        before[f"slides/{n}.desc.h5"] == (study / f"slides/{n}.desc.h5").read_bytes() for n in range(4)
    )


def test_starting_from_the_folders_own_features_keeps_what_they_came_from(study, cli):
    tables = sorted(study.glob("out/slides/*.parquet"))
    cli("histomine", "run", "--features", *tables, "--clinical", "clinical.csv", "--no-outcome", "-o", "out")
    assert {"codebook.h5", "slides/P00.map.h5", "slides/P00.desc.h5"} <= results(study / "out").keys()
    assert not (study / "out/survival").exists()


def test_a_folder_of_results_that_is_an_input_stays(study, cli):
    cli(
        "histomine",
        "run",
        "--features",
        "out/slides",
        "--clinical",
        "clinical.csv",
        "--no-outcome",
        "-o",
        "out",
    )
    assert {"codebook.h5", "slides/P00.features.parquet"} <= results(study / "out").keys()


def test_a_replaced_codebook_is_kept_for_the_names_and_models_that_need_it(study, cli):
    named = (study / "out/codebook.h5").read_bytes()
    write_embeddings(study / "slides/P00.h5", 99)
    cli("histomine", *RUN, "--no-outcome", "-o", "out")
    assert (study / "out/superseded/codebook.h5").read_bytes() == named


def test_names_that_a_new_slide_has_outdated_lead_to_their_codebook(study, cli):
    codebook_id = read_codebook(study / "out/codebook.h5").header.codebook_id
    put(study / "names.csv", f"codebook_id,codeword,name,merge_into,drop\n{codebook_id},C1,Fat,,\n")
    (study / "slides/P00.h5").unlink()
    shown = cli("histomine", *RUN, "--codewords", "names.csv", "-o", "out", status=65).stderr
    assert "need --codebook out/superseded/codebook.h5." in shown
    assert "is for another codebook" in shown


def test_a_worker_ends_with_a_runner_that_is_killed():
    """The worker holds the pipe open, so reading ends only when it does."""
    script = (
        "import multiprocessing, os, time; from histomine.orchestration.runner import workers;"
        "workers.parse_call = lambda *_: (os.kill(os.getppid(), 9), time.sleep(20), print('lived on'));"
        "ours, theirs = multiprocessing.Pipe(); ours.send(('', []));"
        "multiprocessing.get_context('fork').Process(target=workers._serve, args=(theirs, True)).start();"
        "time.sleep(20)"
    )
    ended = subprocess.run([sys.executable, "-u", "-c", script], capture_output=True, timeout=15)
    assert (ended.returncode, ended.stdout) == (-9, b"")


def test_a_report_made_again_by_hand_blocks_nothing(study, cli):
    write_clinical(study, 1)
    cli("cohort-build", "--features", "out/slides", "--clinical", "clinical.csv", "-o", "other.h5")
    cli("survival-model", "apply", "out/survival/model.json", "other.h5", "-o", "out/survival")
    cli("cohort-report", "out", "-o", "out/report.html", "--title", "By hand")
    cli("histomine", *RUN, "-o", "out")
    assert "By hand" in (study / "out/altered/report.html").read_text()
    assert (study / "out/survival/applied/scores.parquet").exists()


def test_planning_into_the_folder_keeps_its_record(study, cli):
    cli("histomine", "plan", *RUN[1:], "-o", "out/plan.json")
    assert "report.html" in read_run_plan(study / "out/plan.json").written


def test_deleting_the_ledger_redoes_everything(study, cli):
    before = results(study / "out")
    shutil.rmtree(study / "out/.ledger")
    assert "up to date" not in cli("histomine", *RUN, "-o", "out").stderr
    assert results(study / "out") == before
    assert not {"altered", "superseded"} & {path.name for path in study.glob("out/*")}


def test_a_second_run_is_refused_and_a_killed_one_blocks_nothing(study, cli):
    hold = (
        "import fasteners; lock = fasteners.InterProcessLock('out/.ledger/lock'); lock.acquire(); input('.')"
    )
    with subprocess.Popen(
        [sys.executable, "-c", hold], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as other:
        other.stdout.read(1)
        assert "out: is being written by another run" in cli("histomine", *RUN, "-o", "out", status=74).stderr
        other.kill()
    cli("histomine", *RUN, "-o", "out")


def test_a_file_inside_a_tools_arguments_is_tracked(study, cli):
    rows = "".join(f"P{n:02},{n % 7},{n % 11},{n % 3}\n" for n in range(PATIENTS))
    (study / "genes.csv").write_text(f"patient_id,A,B,C\n{rows}")
    options = ["--expression", "genes.csv", "--survival-model-args", "--repeats 1 --signature genes.txt"]
    for gene in "AB":
        put(study / "genes.txt", gene)
        cli("histomine", *RUN[:-1], *options, "-o", "out")
        assert f'"{gene}"' in (study / "out/survival/model.json").read_text()


def test_one_output_for_every_slide_is_refused_and_geojson_has_its_own_option(study, cli):
    arguments = [*RUN, "-o", "out", "--no-outcome"]
    assert (
        "Use --geojson"
        in cli("histomine", *arguments, "--codebook-recode-args", "--geojson x", status=2).stderr
    )
    cli("histomine", *arguments, "--geojson")
    assert len(list(study.glob("out/slides/*.geojson"))) == PATIENTS


def test_a_run_that_stops_leaves_no_report_on_older_results(study, cli):
    stopper = "--cohort-build-args=--time=absent"
    cli("histomine", *RUN, stopper, "-o", "out", status=65)
    assert (study / "out/report.html").exists()  # nothing that it shows has changed
    cli("histomine", *RUN, stopper, "--seed", 1, "-o", "out", status=65)
    assert not (study / "out/report.html").exists()


def test_a_folder_of_release_0_1_0_is_taken_over(study, cli):
    """Its plan lists no files, and its ledger is not read."""
    plan = read_run_plan(study / "out/plan.json")
    (study / "out/plan.json").write_text(plan.model_dump_json(exclude={"jobs", "adopted", "written"}))
    shutil.rmtree(study / "out/.ledger")
    released = Path(__file__).parents[1] / "contracts/released/0.1.0"
    shutil.rmtree(study / "out/survival")
    shutil.rmtree(study / "out/report/viewer", ignore_errors=True)
    for name in ("survival/notes.txt", "survival/copy.json"):
        put(study / "out" / name, (released / "survival_model.json").read_text())
    min(study.glob("out/report/*.csv")).write_text("edited")
    shutil.copy(released / "survival_added_value.parquet", study / "out/survival/added_value.parquet")
    cli("histomine", *RUN, "-o", "out")
    assert set(contents(study / "out/superseded")) == {"codebook.h5", "survival/added_value.parquet"}
    assert list(contents(study / "out/altered").values()) == [b"edited"]


def killed_run(arguments, changes):
    """The run dies at once, as it is about to change the disk for the time given."""
    if not (child := os.fork()):
        left = itertools.count(changes, -1)
        events = ("os.rename", "os.remove", "os.symlink")
        sys.addaudithook(lambda event, _: event in events and not next(left) and os._exit(9))
        try:
            call("histomine", *arguments, "--quiet")
        finally:
            os._exit(0)
    os.waitpid(child, 0)


@pytest.mark.filterwarnings("ignore:This process.*fork:DeprecationWarning")
@pytest.mark.parametrize("seed", range(3))
def test_any_history_leaves_foreign_files_intact_and_the_results_of_a_fresh_run(study, cli, seed):
    rng, foreign, edited, options = random.Random(seed), {}, set(), []
    for step in range(14):
        action = rng.choice(["run", "kill", "kill", "table", "slide", "option", "foreign", "edit", "delete"])
        ours = sorted(results(study / "out").keys() - foreign.keys())
        if action == "run":
            cli("histomine", *RUN, *options, "-o", "out")
        elif action == "kill":
            write_embeddings(study / "slides/P00.h5", [seed, step])
            killed_run([*RUN, *options, "-o", "out"], rng.randrange(300))
        elif action == "table":
            write_clinical(study, [seed, step])
        elif action == "slide":
            put(study / f"slides/P{rng.randrange(1, 4):02}.h5", "damaged")
        elif action == "option":
            options = rng.choice([[], ["--no-outcome"], ["--geojson"]])
        elif action == "foreign":
            folder = rng.choice(["", "slides/", "survival/", "report/", "superseded/"])
            name = f"{folder}{step}{rng.choice(['.txt', '.failed.json', '.svg'])}"
            put(study / "out" / name, foreign.setdefault(name, f"foreign {step}"))
        elif not (file := study / "out" / rng.choice(ours)).is_symlink():
            if action == "edit":
                put(file, f"edited {step}")
                edited.add(f"edited {step}".encode())
            elif file.read_bytes() not in edited:
                file.unlink()
    for folder in ("out", "fresh"):
        cli("histomine", *RUN, *options, "-o", folder)
    assert {name: (study / "out" / name).read_text() for name in foreign} == foreign
    assert edited <= set(contents(study / "out").values())
    made = {name: each for name, each in results(study / "out").items() if name not in foreign}
    assert made == results(study / "fresh")
