"""What `histomine run` would ask of these tools."""

import numpy as np
import pytest

from histomine_schemas.document import read_document
from histomine_schemas.run_plan import RunPlan
from tests.codebook.files import codebook_file, headerless_file, names_file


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
