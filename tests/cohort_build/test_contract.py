import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from histomine_schemas.cohort import (
    Block,
    Cohort,
    CohortHeader,
    FurtherEndpoint,
    Outcome,
    read_cohort,
    write_cohort,
)
from histomine_schemas.errors import InputError
from histomine_schemas.slide_features import (
    SlideFeatures,
    SlideFeaturesHeader,
    read_slide_features,
    write_slide_features,
)
from tests.conftest import ROOT


@pytest.fixture
def two_endpoints(tmp_path):
    further = [FurtherEndpoint(name="PFI", time_unit="months")]
    header = CohortHeader(
        tool="t", tool_version="1", endpoint="OS", time_unit="days", further_endpoints=further
    )
    cohort = Cohort(
        header,
        ["a", "b", "c"],
        Block(np.arange(9.0).reshape(3, 3), ["x", "y", "z"]),
        Outcome(np.array([1, 2, np.nan]), np.array([True, False, False])),
        clinical={"age": ["50", "60", "70"]},
        block_by_feature={"x": "one", "y": "two", "z": "one"},
        further_outcomes=[Outcome(np.array([np.nan, 5, 6]), np.array([False, False, True]))],
    )
    write_cohort(tmp_path / "cohort.h5", cohort)
    return read_cohort(tmp_path / "cohort.h5")


def test_each_endpoint_has_its_own_patients(two_endpoints):
    assert two_endpoints.endpoints == ["OS", "PFI"]
    first, second = (two_endpoints.for_endpoint(name, Path("c.h5")) for name in (None, "pfi"))
    assert (first.patient_id, first.outcome.time.tolist()) == (["a", "b"], [1, 2])
    assert (second.endpoints, second.header.time_unit, second.clinical) == (
        ["PFI"],
        "months",
        {"age": ["60", "70"]},
    )
    assert (second.outcome.event.tolist(), second.image.values[:, 0].tolist()) == ([False, True], [3, 6])
    assert second.header.exclusions[-1].ids == ["a"]
    with pytest.raises(InputError, match="choose among OS, PFI"):
        two_endpoints.for_endpoint("DSS", Path("c.h5"))


def test_only_a_gap_in_the_first_endpoint_needs_version_2(two_endpoints, tmp_path):
    write_cohort(tmp_path / "whole.h5", two_endpoints.for_endpoint(None, tmp_path))
    assert (
        two_endpoints.header.format_version,
        read_cohort(tmp_path / "whole.h5").header.format_version,
    ) == (2, 1)


def test_blocks_are_read_back(two_endpoints):
    assert {name: at.tolist() for name, at in two_endpoints.image_blocks.items()} == {
        "one": [0, 2],
        "two": [1],
    }


def test_a_released_cohort_gets_its_blocks_from_the_names():
    cohort = read_cohort(ROOT / "tests/contracts/released/0.1.0/cohort.h5")
    assert list(cohort.image_blocks) == ["codewords"]
    cohort = replace(cohort, image=Block(cohort.image.values[:, :2], ["C01_freq", "mine"]))
    assert list(cohort.image_blocks) == ["codewords", "table"]


@pytest.fixture
def slide_file(tmp_path):
    header = SlideFeaturesHeader(tool="t", tool_version="1", family="f", family_id="1")
    write_slide_features(tmp_path / "s.parquet", SlideFeatures(header, "s", {"x": np.nan, "y": 2.0}))
    return tmp_path / "s.parquet"


def test_a_slide_file_is_read_without_decoding_its_columns(slide_file, monkeypatch):
    assert pq.read_table(slide_file).to_pydict() == {"slide_id": ["s"], "x": [None], "y": [2]}
    monkeypatch.delattr("histomine_schemas.slide_features.read_table")
    np.testing.assert_equal(read_slide_features(slide_file).values, {"x": np.nan, "y": 2})


def test_an_edited_slide_file_is_read_from_its_columns(slide_file):
    edited = pq.read_table(slide_file).set_column(2, "y", pa.array([3.0]))
    pq.write_table(edited.replace_schema_metadata(pq.read_metadata(slide_file).metadata), slide_file)
    assert read_slide_features(slide_file).values["y"] == 3


def test_writing_a_slide_file_does_not_import_pandas(slide_file):
    script = f"""
import pathlib, sys
from histomine_schemas.slide_features import *
path = pathlib.Path({str(slide_file)!r})
write_slide_features(path, read_slide_features(path))
sys.exit("pandas" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@pytest.mark.parametrize("command", ["assoc-stats", "survival-model fit", "cond-test --test genes"])
def test_a_cohort_from_elsewhere_with_huge_values_gets_one_line(two_endpoints, refusal, tmp_path, command):
    huge = Block(two_endpoints.image.values * 1e200, two_endpoints.image.names)
    write_cohort(tmp_path / "huge.h5", replace(two_endpoints, image=huge))
    assert "`x` reaches 6e+200" in refusal(*command.split(), tmp_path / "huge.h5", "-o", tmp_path / "out")
