"""The workflow touches only what runs wrote, and one of its processes can serve another pipeline."""

import json
import shutil

from fasteners import InterProcessLock

from tests.workflow.conftest import assert_same_results, histomine_run
from tests.workflow.engine import NO_TOOLS, ROOT, STRICT, TOOLS, nextflow, run_workflow


def test_a_folder_is_shared_with_the_runner_and_with_the_user(study, reference, tmp_path):
    (tmp_path / "slides").mkdir()
    shutil.copy(study / "slides/S001.tif", tmp_path / "slides")
    options = ["--slides", tmp_path / "slides", "--codebook", reference / "codebook.h5", "--no-nuclei"]
    results, page = tmp_path / "results", tmp_path / "results/report.html"
    results.mkdir()
    page.write_text("mine")
    refused = run_workflow(tmp_path, *options, engine=STRICT, fails=True)
    assert f"{page}: is in the way" in refused.output
    assert "WSI_PREP" not in refused.executed()

    page.unlink()
    histomine_run(results, *options, "--geojson")
    with InterProcessLock(results / ".ledger/lock"):
        assert "another run" in run_workflow(tmp_path, *options, engine=STRICT, fails=True).output

    page.write_text("my notes on the report")
    run_workflow(tmp_path, *options, "--publish", "link", engine=STRICT)
    assert_same_results(results, histomine_run(tmp_path / "fresh", *options))
    assert (results / "altered/report.html").read_text() == "my notes on the report"
    assert (results / "superseded/slides/S001.geojson").is_file()


def test_a_file_inside_a_tools_arguments_is_staged(study, reference, tmp_path):
    shutil.copy(study / "signature.txt", tmp_path / "my genes.txt")
    options = ["--features", f"{reference}/slides/*.features.parquet", "--slides", study / "slides.csv"]
    options += [
        "--clinical",
        study / "clinical.csv",
        "--expression",
        study / "expression.csv",
        "--no-outcome",
    ]
    run = run_workflow(tmp_path, *options, "--assoc-stats-args", '--signature "my genes.txt"', engine=STRICT)
    assert (run.results / "assoc/signature.parquet").is_file()


def test_a_process_can_be_lifted_into_another_pipeline(study, reference, tmp_path):
    """As docs/clusters.md shows."""
    slide = study / "slides/S001.tif"
    jobs = {
        "links": {"S001.tif": "staged/file1"},
        "jobs": [{"tool": "wsi-prep", "arguments": ["S001.tif", "-o", "results/S001.prep.h5"]}],
    }
    (tmp_path / "jobs.json").write_text(json.dumps(jobs))
    (tmp_path / "mine.nf").write_text(
        f"include {{ WSI_PREP }} from '{ROOT}/nextflow/modules/local/wsi_prep'\n"
        f"workflow {{ WSI_PREP(channel.of(['S001', file('jobs.json'), [], [file('{slide}')]])) }}\n"
    )
    done = nextflow(tmp_path, "run", "mine.nf", engine=STRICT, path=f"{TOOLS}:{NO_TOOLS}")
    assert done.returncode == 0, done.stdout
    assert len(list(tmp_path.glob("work/*/*/results/S001.prep.h5"))) == 1
