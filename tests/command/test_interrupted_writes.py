"""A full disk or a kill leaves nothing that validates, and a rerun equals a clean run."""

import resource
import signal
import subprocess
import sys

import numpy as np
import pytest

from histomine_schemas.atomic import output_folder
from histomine_schemas.cohort import Block, Cohort, CohortHeader, Outcome, write_cohort
from histomine_schemas.errors import InputError
from histomine_schemas.kinds import validate

JOBS = {
    "file": ("cond_test", ["cohort.h5", "--test", "genes", "-o", "out/genes.parquet"]),
    "folder": ("survival_model", ["fit", "cohort.h5", "--permutations", "20", "-o", "out"]),
}


@pytest.fixture
def folder(tmp_path):
    rng = np.random.default_rng(0)
    image, genes = (Block(rng.normal(size=(80, 200)), [f"{kind}{n}" for n in range(200)]) for kind in "fg")
    outcome = Outcome(rng.exponential(size=80), rng.random(80) < 0.8)
    header = CohortHeader(tool="test", tool_version="1")
    write_cohort(
        tmp_path / "cohort.h5", Cohort(header, [f"P{n:02}" for n in range(80)], image, outcome, genes)
    )
    return tmp_path


def run(job, folder, *, room_bytes=resource.RLIM_INFINITY, when_full=signal.SIG_IGN):
    """Past `room_bytes` a write fails or, with the default signal action, kills the tool on the spot."""
    package, arguments = JOBS[job]
    script = (
        f"import resource, signal; from histomine.{package}.cli import main;"
        f"signal.signal(signal.SIGXFSZ, signal.{when_full.name});"
        "resource.setrlimit(resource.RLIMIT_CORE, (0, 0));"
        f"resource.setrlimit(resource.RLIMIT_FSIZE, ({room_bytes}, {room_bytes})); raise SystemExit(main())"
    )
    command = [sys.executable, "-B", "-c", script, *arguments, "--quiet"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def visible(folder):
    return {file.name: file.read_bytes() for file in folder.glob("out/[!.]*")}


@pytest.mark.parametrize("job", JOBS)
def test_a_kill_then_a_rerun_then_a_full_disk(folder, job, tmp_path_factory):
    assert run(job, folder, room_bytes=4000, when_full=signal.SIG_DFL).returncode == -signal.SIGXFSZ
    leftovers = [file for file in (folder / "out").rglob("*") if file.is_file()]
    assert leftovers
    for file in leftovers:
        with pytest.raises(InputError):
            validate(file)

    clean = tmp_path_factory.mktemp("clean")
    (clean / "cohort.h5").write_bytes((folder / "cohort.h5").read_bytes())
    assert run(job, folder).returncode == run(job, clean).returncode == 0
    assert visible(folder) == visible(clean) != {}

    before = sorted(clean.rglob("*"))
    full = run(job, clean, room_bytes=4000)
    assert full.returncode == 74
    assert len(full.stderr.splitlines()) == 1
    assert sorted(clean.rglob("*")) == before
    assert visible(clean) == visible(folder)


def test_a_folder_drops_an_earlier_runs_files_and_keeps_the_users(tmp_path):
    for name in ("old", "notes"):
        (tmp_path / name).write_text("before")
    with output_folder(tmp_path, owned=("old", "new"), vouched_for=True) as scratch:
        (scratch / "new").write_text("after")
    assert sorted(file.name for file in tmp_path.iterdir()) == ["new", "notes"]
