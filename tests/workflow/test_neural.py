"""Both kinds of descriptor in one study, with the model by name and from a folder."""

import shutil

import pytest

from histomine_schemas.cohort import read_cohort
from tests.workflow.conftest import assert_same_results, histomine_run
from tests.workflow.engine import NO_TOOLS, OLD, REGISTRY, STRICT, run_workflow


@pytest.fixture(scope="module")
def both(study, tmp_path_factory):
    """The options, and the runner's results."""
    folder = tmp_path_factory.mktemp("neural")
    (folder / "slides.csv").write_text(
        "path,patient_id\n" + "".join(f"{study}/slides/S{n:03}.tif,P{n:03}\n" for n in range(1, 7))
    )
    options = ["--slides", folder / "slides.csv", "--clinical", study / "clinical.csv", "--no-outcome"]
    options += ["--descriptors", "gabor", "neural", "--k", "3", "--no-nuclei", "--max-windows", "40"]
    return options, histomine_run(folder / "results", *options)


def test_the_model_is_fetched_once_and_both_codebooks_reach_the_cohort(both, tmp_path):
    options, expected = both
    run = run_workflow(tmp_path, *options, "--batch-size", "4", engine=OLD)
    assert len(run.of("NEURAL_FETCH")) == 1 < len(run.of("NEURAL_DESC"))
    assert_same_results(run.results, expected)
    assert {"codewords", "neural_codewords"} <= read_cohort(expected / "cohort.h5").image_blocks.keys()


def test_a_folder_serves_containers_without_a_network(both, tmp_path):
    options, expected = both
    shutil.copytree(expected / "neural-model", tmp_path / "my model")
    podman = ["-profile", "podman", "--registry", REGISTRY]
    run = run_workflow(tmp_path, *podman, *options, "--model", "my model", engine=STRICT, path=NO_TOOLS)
    assert not run.of("NEURAL_FETCH")
    name = "neural/slides/S001.desc.h5"
    assert (run.results / name).read_bytes() == (expected / name).read_bytes()
