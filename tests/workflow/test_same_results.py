"""However it is run, the workflow gives the results folder of `histomine run`, byte for byte."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import h5py

from histomine import __version__
from histomine.orchestration.planning.graph import stages
from tests.workflow.conftest import (
    TEST_PROFILE,
    assert_same_results,
    histomine_run,
    study_options,
    write_regions,
)
from tests.workflow.engine import NO_TOOLS, OLD, REGISTRY, SIFS, STRICT, run_workflow

SLURM = ["-profile", "slurm,apptainer", "--sifs", SIFS]


def test_the_strict_parser_with_each_step_in_its_own_podman_container(reference, tmp_path):
    run = run_workflow(
        tmp_path, "-profile", "test,podman", "--registry", REGISTRY, engine=STRICT, path=NO_TOOLS
    )
    assert_same_results(run.results, reference)
    for task in run.tasks:
        is_planning = task["process"] in ("SIMULATE", "READ_SHEET", "PLAN", "FINISH")
        tool = "histomine" if is_planning else stages()[task["process"].lower().replace("_", "-")].tool
        assert task["container"] == f"{REGISTRY}/{tool}:{__version__}"
    assert len({task["container"] for task in run.tasks}) >= 11
    assert "30 of 30 slides have features" in run.output


def test_the_old_engine_without_containers(reference, tmp_path):
    run = run_workflow(tmp_path, "-profile", "test", engine=OLD)
    assert_same_results(run.results, reference)


def test_slurm_with_apptainer(study, reference, tmp_path):
    options = [*SLURM, "--queue", "main", *study_options(study), *TEST_PROFILE]
    run = run_workflow(tmp_path, *options, engine=OLD, path=NO_TOOLS, slurm=True)
    assert_same_results(run.results, reference)
    for task in run.tasks:
        assert task["container"].endswith(".sif")
        assert "#SBATCH -p main" in Path(task["workdir"], ".command.run").read_text()


def test_slurm_with_apptainer_on_the_real_slides(data, tmp_path):
    reference = histomine_run(tmp_path / "reference", "--slides", data / "slides")
    run = run_workflow(
        tmp_path / "run", *SLURM, "--slides", data / "slides", engine=STRICT, path=NO_TOOLS, slurm=True
    )
    assert len(list(run.results.glob("slides/*.features.parquet"))) == 9
    assert_same_results(run.results, reference)


def test_starting_from_feature_tables(study, reference, tmp_path):
    tables = sorted(reference.glob("slides/*.features.parquet"))
    options = ["--slides", study / "slides.csv", "--clinical", study / "clinical.csv", "--no-outcome"]
    expected = histomine_run(tmp_path / "reference", "--features", *tables, *options)
    run = run_workflow(
        tmp_path / "run", "--features", f"{reference}/slides/*.features.parquet", *options, engine=STRICT
    )
    assert_same_results(run.results, expected)
    assert set(run.executed()) == {
        "READ_SHEET",
        "PLAN",
        "FINISH",
        "COHORT_BUILD",
        "ASSOC_STATS",
        "COHORT_REPORT",
    }


def test_another_programs_descriptors_with_k_chosen_from_examples(reference, tmp_path):
    (tmp_path / "embeddings").mkdir()
    (tmp_path / "examples").mkdir()
    for name in ("S001", "S002", "S003"):
        with (
            h5py.File(reference / f"slides/{name}.desc.h5") as ours,
            h5py.File(tmp_path / f"embeddings/{name}.h5", "w") as theirs,
        ):
            theirs["features"], theirs["coords"] = ours["features"][()], ours["coords"][()]
        write_regions(tmp_path / f"examples/{name}.geojson", left=(0, 2048), right=(2048, 4096))
    (tmp_path / "embeddings/damaged.h5").write_text("not HDF5")
    options = ["--slides", tmp_path / "embeddings", "--examples", tmp_path / "examples"]
    options += ["--k-range", "3", "6", "1", "--codebook-fit-args=--refits=2"]
    expected = histomine_run(tmp_path / "reference", *options)
    run = run_workflow(tmp_path / "run", *options, engine=OLD)
    assert (run.results / "slides/damaged.codebook-recode.failed.json").is_file()
    assert_same_results(run.results, expected)


def test_slides_at_uris_that_no_task_can_see(study, reference, tmp_path):
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=study))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    sheet = tmp_path / "slides.csv"
    sheet.write_text(f"path\nhttp://127.0.0.1:{server.server_port}/slides/S001.tif\n")
    options = ["--slides", sheet, "--codebook", reference / "codebook.h5", "--no-nuclei"]
    try:
        run = run_workflow(
            tmp_path, *options, "-profile", "podman", "--registry", REGISTRY, engine=STRICT, path=NO_TOOLS
        )
    finally:
        server.shutdown()
        server.server_close()
    name = "slides/S001.features.parquet"
    assert (run.results / name).read_bytes() == (reference / name).read_bytes()
