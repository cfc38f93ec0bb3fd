"""These tools in `histomine run`."""

import numpy as np
import pytest

from histomine.orchestration.runner.workers import Worker
from histomine_schemas.document import read_document
from histomine_schemas.gallery import read_gallery
from histomine_schemas.label_map import read_label_map
from histomine_schemas.run_plan import RunPlan
from tests.codebook.files import codebook_file, grid_coords, headerless_file, names_file
from tests.runner.studies import run_in_process
from tests.slides.made import section, write_pyramid


@pytest.fixture
def plan(cli, tmp_path):
    def run(sheet, *arguments, status=0):
        for name in ("a.png", "b.png", "c.png"):
            (tmp_path / name).write_text(name)
        headerless_file(tmp_path / "e.h5", np.eye(3), None)
        (tmp_path / "sheet.csv").write_text(sheet)
        arguments = ["--slides", tmp_path / "sheet.csv", "-o", tmp_path / "plan.json", *arguments]
        finished = cli("histomine", "plan", *arguments, status=status)
        return finished.stderr if status else read_document(tmp_path / "plan.json", RunPlan).jobs

    return run


def flags(jobs, tool):
    """By slide: the words of the tool's command line, without its files."""
    return {
        job.slide_id: [getattr(argument, "flag", argument) for argument in job.arguments]
        for job in jobs
        if job.tool == tool
    }


def test_only_slides_with_an_image_get_a_gallery_and_embeddings_get_the_sheets_scale(plan):
    jobs = plan("slide_id,path,mpp\nA,a.png,\nB,b.png,\nC,c.png,\nE,e.h5,0.25\n", "--mpp", 0.5)
    galleries = flags(jobs, "gallery-cut")
    assert set(galleries) == {"A", "B", "C"}
    assert "--study-size=4" in galleries["A"]
    assert flags(jobs, "codebook-recode")["E"][3:6] == ["--mpp", "0.25", "-o"]


def test_names_for_another_codebook_are_refused_before_any_work(plan, tmp_path):
    own, other = (codebook_file(tmp_path / f"{scale}.h5", scale * np.eye(3)) for scale in (1, 2))
    sheet, names = "slide_id,path\nA,a.png\n", names_file(tmp_path / "names.csv", own, ["C01,fat,,"])
    assert (
        "--codewords" in flags(plan(sheet, "--codebook", own, "--codewords", names), "codebook-recode")["A"]
    )
    assert "another codebook" in plan(sheet, "--codebook", other, "--codewords", names, status=65)


@pytest.fixture
def run(cli, tmp_path, monkeypatch):
    """Two slides, each with another program's embeddings of a 4 x 4 grid of windows."""
    monkeypatch.setattr(Worker, "run", run_in_process)
    monkeypatch.chdir(tmp_path)

    def run(coords, *arguments):
        for seed, name in enumerate("AB"):
            write_pyramid(tmp_path / f"{name}.tif", section(0.3 + seed / 10), 4)
            headerless_file(tmp_path / f"{name}.h5", np.random.default_rng(seed).normal(size=(16, 3)), coords)
        (tmp_path / "sheet.csv").write_text("path,descriptors\nA.tif,A.h5\nB.tif,B.h5\n")
        options = ["-k", 2, "--no-nuclei", "--codebook-fit-args=--refits=0", "--threads", 1]
        cli("histomine", "run", "--slides", "sheet.csv", *options, *arguments, "-o", "out")
        assert not list(tmp_path.glob("out/**/*.failed.json"))
        return tmp_path / "out"

    return run


def test_embeddings_given_with_their_slides_get_maps_and_galleries(run):
    coords = 192 + grid_coords(16, 4) // 8
    out = run(coords)
    for name in "AB":
        label_map = read_label_map(out / f"slides/{name}.map.h5")
        assert label_map.coords.tolist() == coords.tolist()
        assert label_map.header.tissue_area_mm2 == pytest.approx(16 * 0.128**2)
        examples = read_gallery(out / f"slides/{name}.gallery.h5").header.examples
        assert {example.codeword for example in examples} == {0, 1}
    assert "data:image/jpeg" in (out / "report.html").read_text("utf-8")


def test_embeddings_at_random_positions_can_be_run_with_frequencies_only(run):
    coords = np.random.default_rng(0).integers(150, 350, (16, 2))
    out = run(coords, "--codebook-recode-args=--frequencies-only")
    assert len(list(out.glob("slides/*.features.parquet"))) == 2
    assert not list(out.glob("slides/*.map.h5"))
