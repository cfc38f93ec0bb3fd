import json
from pathlib import Path

import pytest

from tests.workflow.conftest import files_under
from tests.workflow.engine import OLD, ROOT, STRICT, nextflow, run_workflow

SLIDES = 2000
LONGEST_ARGUMENT = 128 * 1024  # Linux's limit on one argument, and so on the text of `bash -c`
LONGEST_JOB_SCRIPT = 1024 * 1024  # a quarter of Slurm's max_script_size


def test_a_stub_run_of_2000_slides_fits_a_cluster(tmp_path):
    """Named and filed as the GDC delivers them."""
    patients = [f"TCGA-AA-{number:04}" for number in range(SLIDES)]
    for number, patient in enumerate(patients):
        uuid = f"{number:08x}-0000-4000-8000-000000000000"
        (tmp_path / "slides" / uuid).mkdir(parents=True)
        (tmp_path / "slides" / uuid / f"{patient}-01Z-00-DX1.{uuid}.svs").touch()
    for name, header in {"clinical": "os_months,os_event", "expression": "GENE1,GENE2"}.items():
        rows = (f"{patient},{number % 13 + 1},{number % 2}" for number, patient in enumerate(patients))
        (tmp_path / f"{name}.csv").write_text("\n".join([f"patient_id,{header}", *rows]))
    inputs = ["--slides", "slides", "--clinical", "clinical.csv", "--expression", "expression.csv"]
    run = run_workflow(tmp_path, "-stub-run", *inputs, engine=STRICT)

    assert {"WSI_PREP", "COND_TEST", "COHORT_REPORT"} <= run.executed().keys()
    assert len(run.tasks) <= 420
    assert not files_under(run.results)
    prepared = []
    for task in run.tasks:
        folder = Path(task["workdir"])
        assert (folder / ".command.run").stat().st_size < LONGEST_JOB_SCRIPT
        for script in folder.glob(".command.*"):
            assert max(map(len, script.read_bytes().splitlines()), default=0) < LONGEST_ARGUMENT
        if task["process"] == "WSI_PREP":
            jobs = json.loads((folder / "jobs.json").read_text())["jobs"]
            assert len(jobs) <= 40
            prepared += [job["slide_id"] for job in jobs]
    assert len(prepared) == len(set(prepared)) == SLIDES


@pytest.mark.parametrize("engine", [STRICT, OLD], ids=["strict", "old"])
@pytest.mark.parametrize(
    ("profile", "setting"),
    [
        ("docker", "docker.enabled = true"),
        ("awsbatch", "process.executor = 'awsbatch'"),
        ("google-batch", "process.executor = 'google-batch'"),
    ],
)
def test_the_profiles_that_cannot_be_run_here_parse(profile, setting, engine, tmp_path):
    done = nextflow(tmp_path, "config", "-flat", "-profile", profile, ROOT / "nextflow", engine=engine)
    assert setting in done.stdout.splitlines()
