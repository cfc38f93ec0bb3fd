from pathlib import Path

import pytest

from histomine.shared.slides.files import default_slide_id, find_slides, slide_files

DICOM = bytes(128) + b"DICM"


def make(folder, *names, content=b""):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


@pytest.mark.parametrize(
    ("name", "slide_id"),
    [
        ("TCGA-A1-A0SB-01Z-00-DX1.B34C267B.svs", "TCGA-A1-A0SB-01Z-00-DX1.B34C267B"),
        ("case 1.2 (é).OME.TIFF", "case 1.2 (é)"),
        ("1.2.840.113", "1.2.840.113"),
        ("007.mrxs", "007"),
    ],
)
def test_ids_keep_their_dots(name, slide_id):
    assert default_slide_id(Path(name)) == slide_id


def test_parts_of_a_slide_are_not_slides(tmp_path):
    make(
        tmp_path, "a.svs", "._a.svs", "notes.txt", "b.mrxs", "b/inner.tif", "c.png", "c-1.jpg", "uuid/d.NDPI"
    )
    make(tmp_path, "report/figure.png", "dicom/0.dcm", "dicom/1.dcm")
    make(tmp_path, "archive/1.2.840", content=DICOM)
    make(tmp_path, "e.vms", content=b"[Virtual Microscope Specimen]\r\nImageFile=c-1.jpg\r\n")
    (tmp_path / "uuid" / "loop").symlink_to(tmp_path)
    found = [str(path.relative_to(tmp_path)) for path in find_slides(tmp_path)]
    assert found == ["a.svs", "archive", "b.mrxs", "c.png", "dicom", "e.vms", "uuid/d.NDPI"]


def test_a_slide_lists_the_files_that_must_travel_with_it(tmp_path):
    make(tmp_path, "a.b.mrxs", "dicom/0.dcm", "dicom/1.dcm", "t.tif", "t.tif-1b")
    assert slide_files(tmp_path / "a.b.mrxs") == [tmp_path / "a.b.mrxs", tmp_path / "a.b"]
    assert slide_files(tmp_path / "dicom/1.dcm") == [tmp_path / "dicom/1.dcm", tmp_path / "dicom/0.dcm"]
    assert slide_files(tmp_path / "dicom") == [tmp_path / "dicom"]
    assert slide_files(tmp_path / "t.tif") == [tmp_path / "t.tif", tmp_path / "t.tif-1b"]
