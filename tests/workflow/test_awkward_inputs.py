"""Odd names, slides of several files and bad slides, all in one study that runs in containers."""

import csv
import json
import shutil
import unicodedata

import pytest
import tifffile
from PIL import Image

from tests.workflow.conftest import assert_same_results, histomine_run, write_regions
from tests.workflow.engine import NO_TOOLS, REGISTRY, STRICT, run_workflow

ODD_IDS = ["a $HOME b", 'it\'s "quoted"', "-dash", "007", "`date`;$(date)", "é & [1] *", "END"]
ODD_COLUMN = "age $AT 'diagnosis' (y)"


def write_csv(path, rows):
    with path.open("w", newline="") as stream:
        csv.writer(stream).writerows(rows)


def write_hamamatsu(path, source):
    """A slide of three files."""
    image = Image.fromarray(tifffile.imread(source))
    image.save(path.with_name("part 0.jpg"), restart_marker_blocks=16, subsampling=0)
    image.reduce(8).save(path.with_name("map.jpg"), restart_marker_blocks=16, subsampling=0)
    keys = ["NoLayers=1", "NoJpegColumns=1", "NoJpegRows=1", "ImageFile=part 0.jpg", "MapFile=map.jpg"]
    path.write_text("\n".join(["[Virtual Microscope Specimen]", *keys, ""]))


@pytest.fixture(scope="module")
def awkward(study, data, tmp_path_factory):
    """The options that name the study's files."""
    folder = tmp_path_factory.mktemp("awkward") / 'my "study" (it\'s new) & é'
    for name in ("tables", "one", "two", "scan 1.2"):
        (folder / name).mkdir(parents=True)
    slides = sorted((study / "slides").iterdir())
    rows = [[slide, name, "", "", ""] for slide, name in zip(slides, ODD_IDS, strict=False)]
    for name, slide in zip(("one", "two"), slides[7:], strict=False):
        shutil.copy(slide, folder / name / "same [1] name.tif")
        rows.append([f"..\\{name}\\same [1] name.tif", name, "", "", ""])
    shutil.copy(slides[9], folder / unicodedata.normalize("NFD", "café.tif"))
    (folder / "link.tif").symlink_to(slides[10])
    write_regions(folder / "half.geojson", tumour=(0, 3000))
    write_hamamatsu(folder / "three files.vms", slides[11])
    (folder / "corrupt.tif").write_bytes(slides[12].read_bytes()[:5000])
    Image.new("RGB", (64, 64)).save(folder / "scan 1.2.mrxs", "JPEG")
    (folder / "scan 1.2" / "Slidedat.ini").write_text("[GENERAL]\n")
    rows += [
        ["../café.tif", "accent", "", "", ""],
        ["../link.tif", "link", "", "", "../half.geojson"],
        ["../three files.vms", "vms", "", "0.5", ""],
        ["../corrupt.tif", "corrupt", "", "", ""],
        ["../scan 1.2.mrxs", "mirax", "", "0.5", ""],
        [data / "odd-slides" / "cmu-1-small-region-dicom", "dicom", "", "", ""],
        *([slide, slide.stem, "", "", ""] for slide in slides[13:19]),
        *([slide, slide.stem, "codebook", "", ""] for slide in slides[19:22]),
    ]
    header = ["path", "slide_id", "set", "mpp", "roi", "patient_id"]
    write_csv(folder / "tables/slides.csv", [header, *([*row, f"P{n:03}"] for n, row in enumerate(rows, 1))])
    clinical = (
        (study / "clinical.csv").read_text().replace(",age,", f",{ODD_COLUMN},").replace(",batch", ",007")
    )
    (folder / "tables/follow up.csv").write_text(clinical)
    tables = ["--slides", folder / "tables/slides.csv", "--clinical", folder / "tables/follow up.csv"]
    return [*tables, "--expression", study / "expression.csv"]


OPTIONS = [
    *("--k", "5", "--tiles", "1", "--permutations", "19", "--time-unit", "months", "--batch", "007"),
    *(
        "--covariates",
        ODD_COLUMN,
        "site",
        "--groups",
        "007",
        "--cohort-report-args",
        "--title \"Costs in $USD, and 'more'\"",
    ),
]


@pytest.fixture(scope="module")
def results(awkward, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    outdir = folder / "the $results"
    # With type detection, which would read the column 007 as a number.
    engine = STRICT | {"NXF_DISABLE_PARAMS_TYPE_DETECTION": "false"}
    options = ["-profile", "podman", "--registry", REGISTRY, "--outdir", outdir]
    run_workflow(folder, *options, *awkward, *OPTIONS, engine=engine, path=NO_TOOLS)
    return outdir


def reason(results, name):
    return json.loads((results / f"{name}.failed.json").read_text())["reason"]


def test_the_results_are_those_of_histomine_run(awkward, results, tmp_path):
    assert_same_results(results, histomine_run(tmp_path, *awkward, *OPTIONS))


def test_ids_options_and_paths_reach_the_tools_as_text(results):
    for name in [*ODD_IDS, "one", "two", "accent", "link"]:
        assert (results / f"slides/{name}.features.parquet").is_file()
    assert ODD_COLUMN in (results / "survival/summary.json").read_text()
    assert "Costs in $USD" in (results / "report.html").read_text()


def test_slides_of_several_files_are_staged_whole(results):
    assert (results / "slides/vms.features.parquet").is_file()
    assert "missing" not in reason(results, "slides/mirax.wsi-prep")
    assert "H&E" in reason(results, "slides/dicom.wsi-prep")  # it was read, and its colours were refused


def test_a_corrupt_slide_is_listed_in_the_report_and_the_rest_finish(results):
    assert {path.name.partition(".")[0] for path in results.glob("slides/*.wsi-prep.failed.json")} == {
        "corrupt",
        "mirax",
        "dicom",
    }
    assert (
        reason(results, "slides/corrupt.wsi-prep").partition(";")[0][:20]
        in (results / "report.html").read_text()
    )
    assert (results / "survival/cox.parquet").is_file()


def test_a_step_that_refuses_a_small_cohort_is_recorded(results):
    assert "patients" in reason(results, "cond-test-genes")
