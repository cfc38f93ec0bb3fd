import json
import subprocess

import pytest

from histomine.orchestration.demo.cohort import write_study

TEST_PROFILE = ["--k", "6", "--tiles", "1", "--permutations", "99"]
TEST_PATIENTS = 30


def histomine_run(results, *arguments):
    done = subprocess.run(["histomine", "run", *arguments, "-o", results], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return results


def study_options(study):
    names = {"slides": "slides.csv", "clinical": "clinical.csv", "expression": "expression.csv"}
    names |= {"signature": "signature.txt", "gene-sets": "pathways.gmt"}
    files = [word for option, name in names.items() for word in (f"--{option}", study / name)]
    return [*files, "--labels", "mutation"]


def write_regions(path, **spans):
    """An upright band of the slide for each class name, from one x to another."""
    features = [
        {
            "type": "Feature",
            "properties": {"classification": {"name": name}},
            "geometry": {"type": "Polygon", "coordinates": [[[a, 0], [b, 0], [b, 4096], [a, 4096], [a, 0]]]},
        }
        for name, (a, b) in spans.items()
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))


def files_under(folder):
    names = {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}
    return {name for name in names if not name.startswith((".ledger/", "superseded/", "altered/"))}


def assert_same_results(folder, reference):
    """The same names and the same bytes. The plan alone holds paths."""
    assert files_under(folder) == files_under(reference)
    compared = files_under(reference) - {"plan.json"}
    assert {
        name for name in compared if (folder / name).read_bytes() != (reference / name).read_bytes()
    } == set()


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    """The cohort that the test profile simulates."""
    folder = tmp_path_factory.mktemp("study")
    write_study(folder, TEST_PATIENTS, 0)
    return folder


@pytest.fixture(scope="session")
def reference(study, tmp_path_factory):
    results = histomine_run(tmp_path_factory.mktemp("reference"), *study_options(study), *TEST_PROFILE)
    assert not list(results.rglob("*.failed.json"))
    return results
