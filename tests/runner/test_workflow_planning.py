"""The Python side of the Nextflow workflow, which plans on a sketch of the storage and runs batches."""

import base64
import json

import pytest

from histomine.orchestration.workflow.modules import generated_files
from histomine.orchestration.workflow.named_options import options_from
from histomine_schemas.errors import UsageError
from histomine_schemas.failure import read_failure
from tests.conftest import ROOT

ENGINE = {"launch_folder": "/launch", "batch_size": 40}
FILE, FOLDER = {"kind": "file"}, {"kind": "folder"}


def starting_with(content):
    return FILE | {"start": base64.b64encode(content).decode()}


@pytest.fixture
def ask(cli, tmp_path):
    """Plan for a sheet with these lines, or with none for a folder, at `address`."""

    def run(address, lines, seen):
        (tmp_path / "staged").write_text("\n".join(lines))
        staged = {address: str(tmp_path / "staged")} if lines else {}
        (tmp_path / "answer.json").unlink(missing_ok=True)
        request = {"options": {"slides": [address]}, "home": "/home/me", "staged": staged, "seen": seen}
        (tmp_path / "request.json").write_text(json.dumps(ENGINE | request))
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("HOME", "/")
            cli("histomine", "workflow", "plan", tmp_path / "request.json", "-o", tmp_path / "answer.json")
        return json.loads((tmp_path / "answer.json").read_text())

    return run


def files_by_slide(answer):
    return {slide["slide_id"]: slide["files"] for slide in json.loads(answer["plan"])["slides"]}


def test_paths_in_a_sheet_become_addresses(ask):
    lines = [
        "path",
        "a.svs",
        "../b.svs",
        "/data/c.svs",
        "gs://other/d e.svs",
        "~/f.svs",
        "file:///data/g.svs",
    ]
    assert set(ask("s3://bucket/study/sheet.csv", lines, None)["look_at"]) == {
        *("s3://bucket/study/a.svs", "s3://bucket/b.svs", "/data/c.svs"),
        *("gs://other/d e.svs", "/home/me/f.svs", "/data/g.svs"),
    }


def test_a_bucket_gives_each_slide_with_all_its_files(ask):
    seen = {"a.mrxs": FILE, "a": FOLDER, "a/Data0000.dat": FILE, "b-0.jpg": FILE, "c": FOLDER}
    seen |= {"b.vms": starting_with(b"ImageFile=b-0.jpg"), "c/1.2.3": starting_with(bytes(128) + b"DICM")}
    answer = ask(
        "s3://b/s", [], {"s3://b/s": FOLDER} | {f"s3://b/s/{name}": each for name, each in seen.items()}
    )
    assert files_by_slide(answer) == {
        "a": ["s3://b/s/a.mrxs", "s3://b/s/a"],
        "b": ["s3://b/s/b.vms", "s3://b/s/b-0.jpg"],
        "c": ["s3://b/s/c"],
    }


def test_a_refusal_names_the_users_own_paths(ask):
    answer = ask(
        "s3://b/sheet.csv",
        ["path", "a.svs", "gone.svs"],
        {"s3://b/a.svs": FILE, "s3://b/gone.svs": {"kind": "broken link"}},
    )
    assert answer["refusal"].startswith(
        "s3://b/sheet.csv: lists 1 file(s) that do not exist, such as s3://b/gone.svs;"
    )


def test_a_roi_is_refused_for_ready_descriptors_which_it_could_not_limit(ask):
    answer = ask("/sheet.csv", ["path,roi", "a.h5,a.geojson"], {"/a.h5": FILE, "/a.geojson": FILE})
    assert "gives a roi for a" in answer["refusal"]


def test_the_sketch_is_never_written_into_a_staged_folder(cli, tmp_path):
    (tmp_path / "examples").mkdir()
    request = {
        "options": {"slides": ["/data"], "examples": ["/data/examples"]},
        "home": str(tmp_path.home()),
        "staged": {"/data/examples": str(tmp_path / "examples")},
        "seen": {"/data/a.svs": FILE, "/data/examples/deep/b.geojson": FILE},
    }
    (tmp_path / "request.json").write_text(json.dumps(ENGINE | request))
    cli("histomine", "workflow", "plan", tmp_path / "request.json", "-o", tmp_path / "answer.json")
    assert files_by_slide(json.loads((tmp_path / "answer.json").read_text())) == {"a": ["/data/a.svs"]}
    assert not list((tmp_path / "examples").iterdir())


@pytest.mark.parametrize(
    "options",
    [
        {
            "k_range": "10,30,5",
            "covariates": "age, t stage",
            "no_nuclei": "true",
            "no_outcome": "false",
            "id": "-1",
        },
        {
            "k_range": [10, 30, 5],
            "covariates": ["age", "t stage"],
            "no_nuclei": True,
            "no_outcome": False,
            "id": -1,
        },
    ],
)
def test_options_mean_the_same_as_text_or_typed(options):
    study = options_from(options)
    assert (study["k_range"], study["covariates"]) == ((10, 30, 5), ("age", "t stage"))
    assert (study["no_nuclei"], "no_outcome" in study, study["id"]) == (True, False, "-1")


@pytest.mark.parametrize(
    "options", [{"covariate": "age"}, {"k": "0"}, {"no_nuclei": "perhaps"}, {"k_range": "1,2"}]
)
def test_a_wrong_option_is_refused(options):
    with pytest.raises(UsageError):
        options_from(options)


@pytest.mark.parametrize(("record", "status"), [("slides/a.failed.json", 0), (None, 65)])
def test_a_refusal_fails_a_task_unless_it_is_to_be_recorded(record, status, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.prep.h5").write_text("not HDF5")
    job = {"tool": "gabor-desc", "arguments": ["a.prep.h5", "-o", "results/a.h5"], "record": record}
    (tmp_path / "jobs.json").write_text(json.dumps({"jobs": [job]}))
    said = cli("histomine", "workflow", "perform", "jobs.json", "-o", "results", status=status).stderr
    assert "HDF5" in (read_failure(tmp_path / "results" / record).reason if record else said)


def test_the_generated_files_are_up_to_date():
    stale = [
        name for name, text in generated_files().items() if (ROOT / "nextflow" / name).read_text() != text
    ]
    assert not stale, "run `make workflow`"
    by_hand = {f"modules/local/{name}.nf" for name in ("plan", "finish", "simulate")}
    modules = {f"modules/local/{file.name}" for file in ROOT.glob("nextflow/modules/local/*")}
    assert modules - by_hand <= generated_files().keys()


def test_a_new_slide_changes_one_batch_of_each_slide_tool(ask):
    def texts(count):
        seen = {"/s": FOLDER} | {f"/s/{number}.svs": FILE for number in range(count)}
        return {task["name"]: task["text"] for task in ask("/s", [], seen)["tasks"] if " " in task["name"]}

    before, after = texts(100), texts(101)
    changed = {name.split()[1] for name in after if after[name] != before.get(name)}
    assert len(changed) == 1 < len({name.split()[1] for name in after})
