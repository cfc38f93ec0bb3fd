"""The slide sheet, and the check of a study before any slide is touched."""

from pathlib import Path

import pytest

from histomine.shared.tables.options import TableOptions
from histomine.shared.tables.slide_sheet import SlideRow, read_slide_sheet
from histomine.shared.tables.study import check_study
from histomine_schemas.errors import InputError
from tests.tables.studies import save, table


def read(folder, content):
    return read_slide_sheet(save(folder / "slides.csv", content))


def test_every_column_is_read_and_paths_start_at_the_sheet(tmp_path):
    sheet = (
        "Path;Slide ID;Patient;Set;MPP;ROI\nscans\\b (1).svs;007;01;Codebook;0,25;b.geojson\n/data/a.v2.h5\n"
    )
    assert read(tmp_path, sheet) == [
        SlideRow("007", "01", tmp_path / "scans/b (1).svs", "codebook", 0.25, tmp_path / "b.geojson"),
        SlideRow("a.v2", "a.v2", Path("/data/a.v2.h5")),
    ]


def test_a_sheet_of_one_column_keeps_spaces_and_commas(tmp_path):
    assert [row.slide_id for row in read(tmp_path, "path\na b.svs\nc,d.svs\ne.svs\n")] == ["a b", "c,d", "e"]


def test_a_file_name_may_begin_like_a_comment(tmp_path):
    rows = read(tmp_path, "path,patient\n# 1.svs,A\n# scanned later\n#2.svs,B\n")
    assert [row.slide_id for row in rows] == ["# 1", "#2"]


def test_barcodes_give_the_patient_and_tell_normal_tissue(tmp_path):
    rows = read(
        tmp_path,
        "path,slide_id,patient_id\nTCGA-AA-0001-01Z-00-DX1.12ab.svs,a,\nTCGA-AA-0001-11A-01-TS1.svs,b,\n"
        "c.svs,,tcga.aa.0002.01\nTCGA-AA-0003_12.svs,,\n",
    )
    assert {row.slide_id: (row.patient_id, row.normal) for row in rows} == {
        "a": ("TCGA-AA-0001", False),
        "b": ("TCGA-AA-0001", True),
        "c": ("TCGA-AA-0002", False),
        "TCGA-AA-0003_12": ("TCGA-AA-0003", False),
    }


@pytest.mark.parametrize(
    ("sheet", "cause"),
    [
        ("path\na/x.svs\nb/x.svs\n", r"two slides have the file name `x\.svs`: .*a/x\.svs and .*b/x\.svs"),
        ("path\nx.svs\nX.tif\n", "two slides have the slide id `X`"),
        ("path,slide_id\nx.svs,a\n./x.svs,b\n", "twice"),
        ("path,slide_id\nx.svs,../a\n", "cannot be a file name"),
        (f"path,slide_id\nx.svs,{'a' * 300}\n", "cannot be a file name"),
        ("path,slide_id\nx.svs,a\n,b\n", "line 3 has no path"),
        ("path,set\nx.svs,train\n", "line 2 has the set `train`"),
        ("path,mpp\nx.svs,0\n", "line 2 has an mpp of 0"),
        ("path,mpp\nx.svs,20x\n", "`20x` is not a number"),
        ("scan,patient\nx.svs,a\n", "no column `path`; its columns are scan and patient"),
    ],
)
def test_a_faulty_sheet_is_refused(tmp_path, sheet, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, sheet)


def test_one_file_name_is_fine_under_two_stated_ids(tmp_path):
    assert len(read(tmp_path, "path,slide_id\na/x.svs,a\nb/x.svs,b\n")) == 2


def test_a_folder_gives_its_slides_or_else_its_embeddings(tmp_path):
    with pytest.raises(InputError, match="holds no slides"):
        read_slide_sheet(tmp_path)
    (tmp_path / "e.h5").touch()
    assert [row.slide_id for row in read_slide_sheet(tmp_path)] == ["e"]
    (tmp_path / "a.1.svs").touch()
    assert read_slide_sheet(tmp_path) == [SlideRow("a.1", "a.1", tmp_path / "a.1.svs")]
    with pytest.raises(InputError, match="single slide"):
        read_slide_sheet(tmp_path / "a.1.svs")
    (tmp_path / "more").mkdir()
    (tmp_path / "more/a.1.svs").touch()
    with pytest.raises(InputError, match="two slides have the file name"):
        read_slide_sheet(tmp_path)


def test_the_check_reports_the_joins_and_refuses_as_cohort_build_would(tmp_path):
    rows = read(tmp_path, "path,set\nA.svs,\nB.svs,analysis\nC.svs,codebook\nD.svs,\n")
    clinical = save(tmp_path / "clinical.csv", table(os_days="1|2|3|4", event="1|0|1|1"))
    expression = save(tmp_path / "expression.csv", table(TP53="1|2|3"))
    check = check_study(rows, clinical, expression, TableOptions())
    assert (check.sets, check.endpoints) == ({"A": "discovery", "B": "discovery"}, ["event"])
    assert check.lines[-1] == "The tables give 2 patients, 1 event, 1 gene."
    assert (check.clinical_columns, check.genes) == (["patient_id", "os_days", "event"], ["TP53"])
    assert "Left out 1 slide (in the codebook set): C." in check.lines
    assert "Left out 1 patient (no expression): D." in check.lines
    with pytest.raises(InputError, match="is one of the patients"):
        check_study(rows, save(clinical, "id,time,event\nX,1,1\n"), None, TableOptions())


@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
def test_a_link_to_a_listed_slide_is_refused(tmp_path, link):
    link(tmp_path / "b.svs", save(tmp_path / "a.svs", "slide"))
    with pytest.raises(InputError, match=r"a\.svs twice, the second time as .*b\.svs"):
        read_slide_sheet(tmp_path)


def test_thumbnails_beside_embeddings_are_no_slides(tmp_path):
    (inner := tmp_path / "uni-1a2b").mkdir()
    for name in ("a.h5", "a.jpg", "b.h5", "b.jpg", "blank.jpg"):
        (inner / name).touch()
    for folder in (inner, tmp_path):
        assert [row.path for row in read_slide_sheet(folder)] == [inner / "a.h5", inner / "b.h5"]


def test_descriptors_stand_beside_a_slide_or_alone(tmp_path):
    rows = read(tmp_path, "path,descriptors\na.svs,uni/1.h5\nb.svs,\n,uni/c.h5\n")
    assert [(row.slide_id, row.path.name, row.descriptors) for row in rows] == [
        ("a", "a.svs", tmp_path / "uni/1.h5"),
        ("b", "b.svs", None),
        ("c", "c.h5", None),
    ]
    with pytest.raises(InputError, match="give the slide as the path"):
        read(tmp_path, "path,descriptors\n1.h5,a.svs\n")
    with pytest.raises(InputError, match=r"1\.h5 twice"):
        read(tmp_path, "path,descriptors\na.svs,1.h5\nb.svs,1.h5\n")


def test_a_runs_own_files_among_the_embeddings_are_not_slides(tmp_path):
    for folder in ("a", "b", "results/slides", "results/.ledger"):
        (tmp_path / folder).mkdir(parents=True)
    for name in ("a/P.h5", "b/Q.desc.h5", "results/slides/P.desc.h5", "results/codebook.h5"):
        save(tmp_path / name, name)
    (tmp_path / "a/P.desc.h5").symlink_to("P.h5")
    (tmp_path / "a/Q.desc.h5").symlink_to(tmp_path / "b/Q.desc.h5")
    assert [row.path for row in read_slide_sheet(tmp_path)] == [tmp_path / "a/P.h5", tmp_path / "b/Q.desc.h5"]


def test_a_job_folder_of_trident_gives_its_features_and_not_its_positions(tmp_path):
    for name in ("20x_256px/patches/S1_patches.h5", "20x_256px/features_uni_v1/S1.h5"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).touch()
    assert [row.slide_id for row in read_slide_sheet(tmp_path)] == ["S1"]
