import json
import re

from histomine_schemas.document import write_document
from histomine_schemas.failure import Failure
from histomine_schemas.run_plan import RunPlan
from tests.cohort_report.study import MADE_BY, run, write_csv


def edit_summary(folder, **image_score):
    path = folder / "survival" / "summary.json"
    summary = json.loads(path.read_text()) | {"genomic_score": None, "added_value": None}
    summary["image_score"] |= image_score
    path.write_text(json.dumps(summary))


def test_the_first_finding_has_the_validated_numbers(part, report, results):
    words = report(part("cohort.h5", "survival"))
    score = json.loads((results / "survival" / "summary.json").read_text())["image_score"]
    numbers = "{hr:.2f} ({hr_low:.2f} to {hr_high:.2f}), p = {p:.1g}, C-index {c_index:.2f}".format(**score)
    assert f"The slides predict outcome in held-out patients. Hazard ratio {numbers}" in words
    assert "61 patients in the inputs 1 left out: in the clinical table, but no image features 60" in words
    assert "Nothing is significant" not in words


def test_an_apparent_result_is_never_a_finding(part, report):
    folder = part("survival")
    edit_summary(folder, p=0.4)
    words = report(folder)
    assert "Nothing is significant in this run" in words
    assert "No evidence that the slides predict outcome" in words
    assert "does not survive validation" in words


def test_a_score_that_runs_the_wrong_way_is_no_finding(part, report):
    folder = part("survival")
    edit_summary(folder, p=0.001, hr=0.5)
    assert "The image score runs the wrong way" in report(folder)


def test_slides_alone_with_failures_and_notes(part, report):
    folder = part("slides/0[012].prep.h5")
    (folder / "slides" / "02.prep.h5").write_bytes(b"cut short")
    write_document(folder / "slides" / "x.failed.json", Failure(**MADE_BY, slide_id="x", reason="is blank"))
    write_document(folder / "cond-test.failed.json", Failure(**MADE_BY, reason="has 3 events"))
    write_document(folder / "plan.json", RunPlan(**MADE_BY, slides=[], steps={}, notes=["A note."]))
    words = report(folder)
    for expected in ("Nothing was tested", "2 slides could be read", "x test is blank", "A note."):
        assert expected in words
    assert "02.prep.h5: is damaged" in words
    assert "No result from test: has 3 events" in words


def test_embeddings_without_prep_files_are_shown_as_maps(part, report):
    folder = part("codebook.h5", "cohort.h5", "survival", "slides/*.map.h5", "slides/*.parquet")
    words = report(folder)
    assert "The codewords have no pictures" in words
    assert words.count(", whole slide") == 6


def test_results_of_another_cohort_are_flagged_and_a_frozen_model_is_shown(part, report, results):
    folder = part("assoc")
    rows = [line.split(",") for line in (results / "clinical.csv").read_text().splitlines()]
    clinical = write_csv(folder / "clinical.csv", [rows[0], *rows[2:]])
    features, model = sorted(results.glob("slides/*.parquet")), results / "survival" / "model.json"
    run("cohort-build", "--features", *features, "--clinical", clinical, "-o", folder / "cohort.h5")
    run("survival-model", "apply", model, folder / "cohort.h5", "-o", folder / "applied")
    words = report(folder)
    assert "Out of date, and so not shown: assoc, made from another cohort.h5" in words
    assert "The slides predict outcome in the 59 patients given to the frozen model" in words


def test_a_frozen_model_on_its_own_cohort_validates_nothing(part, report, results):
    folder = part()
    run(
        "survival-model",
        "apply",
        results / "survival/model.json",
        results / "cohort.h5",
        "-o",
        folder / "applied",
    )
    words = report(folder)
    assert "which validates nothing" in words
    assert "validated" not in words


def test_the_published_conditional_test_carries_its_warning(part, report, results):
    folder = part()
    output = folder / "conditional" / "genes.parquet"
    run("cond-test", results / "cohort.h5", "--test", "genes", "--method", "debiased-lasso", "-o", output)
    words = report(folder)
    assert "Read with care" in words
    assert "whose p-values run small" in words
    assert not re.search(r"genes? adds? to what", words)


def test_the_methods_cite_what_they_list(results):
    text, _, *references = (results / "report" / "methods.txt").read_text().splitlines()
    assert list(dict.fromkeys(re.findall(r"\[\d\]", text))) == [line[:3] for line in references]
    assert "the 2 most prognostic features" in text
    assert "1,000 permutations" in text


def test_refusals_write_nothing(cli, refusal, part):
    folder = part()
    page = folder / "report.html"
    assert "holds no results" in refusal("cohort-report", folder, "-o", page)
    assert "is not a folder" in refusal("cohort-report", folder / "absent", "-o", page)
    assert ".html" in cli("cohort-report", folder, "-o", folder, status=2).stderr
    (folder / "cohort.h5").write_bytes(b"cut short")
    assert "cohort.h5: is damaged" in refusal("cohort-report", folder, "-o", page)
    assert [path.name for path in folder.iterdir()] == ["cohort.h5"]
