"""A tool replaces only an earlier output of the same kind."""

import shutil

import pytest

from histomine_schemas.atomic import output_folder, write_bytes
from histomine_schemas.errors import OutputError
from histomine_schemas.recognition import kind_of
from tests.conftest import ROOT

RELEASED = ROOT / "tests/contracts/released/0.1.0"


def test_a_slide_named_as_the_output_by_mistake_stays(cli, tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.tif").write_bytes(b"II*\0 the only copy")
    assert "so it stays" in cli("wsi-prep", "-o", *sorted(tmp_path.iterdir()), status=74).stderr
    assert (tmp_path / "a.tif").read_bytes() == b"II*\0 the only copy"


def test_descriptors_named_as_the_output_by_mistake_stay(cli, tmp_path):
    files = [shutil.copy(RELEASED / "descriptors.h5", tmp_path / f"{name}.h5") for name in "ab"]
    assert "`descriptors`" in cli("codebook-fit", "-k", 2, "-o", *files, status=74).stderr
    assert files[0].read_bytes() == files[1].read_bytes()


def test_an_earlier_output_or_an_empty_file_is_replaced(cli, tmp_path):
    (tmp_path / "empty").touch()
    for output in (shutil.copy(RELEASED / "descriptors.h5", tmp_path), tmp_path / "empty"):
        cli("gabor-desc", RELEASED / "prep.h5", "-o", output)
    assert (tmp_path / "empty").read_bytes() == (tmp_path / "descriptors.h5").read_bytes()


@pytest.mark.parametrize("file", sorted(RELEASED.iterdir()), ids=lambda file: file.stem)
def test_every_released_kind_is_recognised(file):
    assert kind_of(file) == file.stem


@pytest.mark.parametrize(
    "content",
    [
        b'{"kind": "survival_summary"}',
        b'{"type":"FeatureCollection"}',
        b"<!doctype html>",
        b"\x89HDF",
        b"PAR1",
    ],
)
def test_look_alikes_are_not_ours(content, tmp_path):
    (tmp_path / "file").write_bytes(content)
    assert kind_of(tmp_path / "file") is None


def test_a_folder_keeps_a_users_file_that_has_the_name_of_an_output(tmp_path):
    summary = (RELEASED / "survival_summary.json").read_bytes()
    for name in ("unused.json", "summary.json"):
        (tmp_path / name).write_text("mine")
    owned = ("unused.json", "model.json", "summary.json")
    with pytest.raises(OutputError, match=r"summary\.json"), output_folder(tmp_path, owned=owned) as scratch:
        write_bytes(scratch / "model.json", summary)
        write_bytes(scratch / "summary.json", summary)
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == dict.fromkeys(owned[::2], "mine")
    with output_folder(tmp_path, owned=owned[:2]) as scratch:
        write_bytes(scratch / "model.json", summary)
    assert (tmp_path / "unused.json").read_text() == "mine"


def test_a_folder_loses_only_the_same_tools_earlier_files(tmp_path):
    shutil.copy(RELEASED / "survival_cox.parquet", tmp_path / "cox.parquet")
    shutil.copy(RELEASED / "codebook.h5", tmp_path / "summary.json")
    with output_folder(tmp_path, owned=("cox.parquet", "model.json", "summary.json")) as scratch:
        shutil.copy(RELEASED / "survival_model.json", scratch / "model.json")
    assert sorted(file.name for file in tmp_path.iterdir()) == ["model.json", "summary.json"]
