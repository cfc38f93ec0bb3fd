import shutil

import pytest

from tests.workflow.conftest import files_under
from tests.workflow.engine import STRICT, run_workflow

PLANNING = {"READ_SHEET": 1, "PLAN": 1, "FINISH": 1}
STATISTICS = {"COHORT_BUILD": 1, "ASSOC_STATS": 1, "SURVIVAL_MODEL": 1, "COHORT_REPORT": 1}


@pytest.fixture
def resume(study, tmp_path):
    """Runs on the first slides of the study, with `-resume`."""
    shutil.copy(study / "clinical.csv", tmp_path)
    header, *rows = (study / "slides.csv").read_text().splitlines()

    def run(chosen, *options):
        (tmp_path / "slides.csv").write_text("\n".join([header, *(f"{study}/{row}" for row in rows[chosen])]))
        inputs = ["--slides", "slides.csv", "--clinical", "clinical.csv", "--batch-size", "12"]
        return run_workflow(
            tmp_path, "-resume", *inputs, "--tiles", "1", "--permutations", "19", *options, engine=STRICT
        )

    return run


def test_resume_redoes_only_what_changed(resume, tmp_path):
    first = resume(slice(1, 18), "--k", "4")
    assert len(first.of("WSI_PREP")) > 1
    cox = (first.results / "survival/cox.parquet").read_bytes()

    clinical = tmp_path / "clinical.csv"
    rows = [line.split(",") for line in clinical.read_text().splitlines()]
    rows[3][1] = "1.5"
    clinical.write_text("\n".join(map(",".join, rows)))
    assert resume(slice(1, 18), "--k", "4").executed() == PLANNING | STATISTICS
    assert (first.results / "survival/cox.parquet").read_bytes() != cox

    # The codebook is taken from the very folder that the run writes to.
    fixed = ["--codebook", "results/codebook.h5"]
    assert "WSI_PREP" not in resume(slice(1, 18), *fixed).executed()
    # The new slide sorts first, which would shift every batch if they were cut from the list in order.
    one_batch = dict.fromkeys(["WSI_PREP", "GABOR_DESC", "NUCLEI_DESC", "CODEBOOK_RECODE", "GALLERY_CUT"], 1)
    assert resume(slice(0, 18), *fixed).executed() == PLANNING | one_batch | STATISTICS
    assert (first.results / "slides/S001.features.parquet").is_file()

    (first.results / "slides/notes.txt").write_text("the user's own")
    last = resume(slice(1, 18), *fixed, "--no-outcome")
    left = files_under(last.results)
    assert {"slides/notes.txt", "codebook.h5"} <= left
    assert not [name for name in left if name.startswith(("survival/", "slides/S001."))]
    assert (last.results / "superseded/survival/cox.parquet").is_file()
