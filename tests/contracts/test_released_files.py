"""One file of each kind as a release wrote it, from simulated data. They are never regenerated."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import h5py
import pyarrow.parquet as pq
import pytest

from histomine_schemas.cohort import read_cohort
from histomine_schemas.json_schema import schema_files
from histomine_schemas.kinds import all_kinds, validate
from tests.conftest import ROOT

RELEASED = sorted((Path(__file__).parent / "released").glob("*/*"))
each_file = pytest.mark.parametrize("path", RELEASED, ids=lambda path: f"{path.parent.name}/{path.name}")


def test_the_json_schemas_are_current():
    committed = {file.name: file.read_text(encoding="utf-8") for file in (ROOT / "schemas/json").iterdir()}
    assert committed == schema_files(), "run `make schemas`"


def test_every_version_of_every_kind_has_a_released_file_and_a_place_in_the_manual():
    kinds = {model.kind_name() for model in all_kinds()}
    versions = {(each.kind_name(), at + 1) for each in all_kinds() for at in range(each.NEWEST_VERSION)}
    assert {(path.stem, validate(path).format_version) for path in RELEASED} == versions
    assert kinds <= set(re.findall(r"`(\w+)`", (ROOT / "docs/formats.md").read_text(encoding="utf-8")))


@each_file
def test_a_released_file_opens(cli, path):
    assert json.loads(cli("histomine", "inspect", path).stdout)["kind"] == path.stem


@each_file
def test_a_truncated_file_is_refused_by_name(refusal, tmp_path, path):
    (tmp_path / path.name).write_bytes(path.read_bytes()[: path.stat().st_size * 9 // 10])
    assert re.search(f"{path.name}: is truncated", refusal("histomine", "validate", tmp_path / path.name))


@each_file
def test_a_future_version_is_refused_by_name(refusal, tmp_path, path):
    future = validate(path).model_copy(update={"format_version": 99}).model_dump_json()
    copy = Path(shutil.copy(path, tmp_path))
    if path.suffix == ".h5":
        with h5py.File(copy, "r+") as file:
            file.attrs["histomine"] = future
    elif path.suffix == ".parquet":
        pq.write_table(pq.read_table(path).replace_schema_metadata({"histomine": future}), copy)
    else:
        copy.write_text(future, encoding="utf-8")
    assert f"{path.name}: has format version 99" in refusal("histomine", "validate", copy)


def test_validate_goes_on_after_a_bad_file(cli):
    lines = cli("histomine", "validate", __file__, RELEASED[0], status=65).stderr.splitlines()
    assert "is not an HDF5, Parquet or JSON file" in lines[0]
    assert "valid" in lines[1]


@pytest.mark.parametrize(
    "path", [path for path in RELEASED if path.suffix == ".h5"], ids=lambda path: path.name
)
def test_stock_hdf5_reads_every_dataset(path):
    if not shutil.which("h5dump"):
        pytest.skip("h5dump is not installed")
    dump = subprocess.run(["h5dump", path], capture_output=True, text=True, check=True)
    assert not dump.stderr
    assert path.stem in dump.stdout


def test_the_manuals_r_code_reads_a_cohort_and_a_table(rscript, tmp_path, monkeypatch):
    folder = RELEASED[0].parent
    (tmp_path / "results/survival").mkdir(parents=True)
    shutil.copy(folder / "cohort.h5", tmp_path / "results")
    shutil.copy(folder / "survival_cox.parquet", tmp_path / "results/survival/cox.parquet")
    (code,) = re.findall(r"```r\n(.*?)```", (ROOT / "docs/formats.md").read_text(encoding="utf-8"), re.DOTALL)
    (tmp_path / "read.R").write_text(code + 'cat(header$kind, image["P002", "C01_freq"], cox$p[1])')
    monkeypatch.chdir(tmp_path)
    kind, frequency, p = rscript("read.R").split()
    assert kind == "cohort"
    assert float(frequency) == pytest.approx(read_cohort(folder / "cohort.h5").image.values[1, 0], rel=1e-6)
    assert float(p) == pytest.approx(pq.read_table(folder / "survival_cox.parquet")["p"][0].as_py(), rel=1e-6)
