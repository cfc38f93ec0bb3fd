"""What the page says of each stage, and what it refuses to show."""

import json
import re
import shutil
from dataclasses import replace

import pandas as pd
import pytest

from histomine.cohort_report.blocks import Fact, Section
from histomine.cohort_report.results import read_results
from histomine.cohort_report.sections.cards import _facts
from histomine_schemas.codebook import read_codebook, write_codebook
from histomine_schemas.document import write_document
from histomine_schemas.failure import Failure
from histomine_schemas.prep import read_prep, write_prep
from histomine_schemas.run_plan import RunPlan
from tests.cohort_report.study import MADE_BY, run, write_csv

CLAIM = "the slides predict overall survival beyond stage in 60 held-out patients."


def edit_summary(folder, **image_score):
    path = folder / "survival" / "summary.json"
    summary = json.loads(path.read_text()) | {"genomic_score": None, "added_value": None, "gains": []}
    summary["image_score"] |= image_score
    path.write_text(json.dumps(summary))


def page_data(folder):
    return json.loads(re.search(r'id="data">(.*?)</script>', (folder / "report.html").read_text())[1])


def test_the_first_finding_names_the_endpoint_and_covariates_and_has_the_validated_numbers(
    part, report, results
):
    words = report(part("cohort.h5", "survival"))
    score = json.loads((results / "survival" / "summary.json").read_text())["image_score"]
    numbers = "{hr:.2f} ({hr_low:.2f} to {hr_high:.2f}), p = {p:.1g}, C-index {c_index:.2f}".format(**score)
    assert f"T{CLAIM[1:]} Hazard ratio {numbers}" in words
    assert (
        "Image score validated {hr:.2f} {hr_low:.2f} {hr_high:.2f} {p:.1g} {c_index:.2f}".format(**score)
        in words
    )
    assert re.search(
        r"61 patients in the inputs 1 left out: .*? 60 in the cohort none left out 60 in the", words
    )


@pytest.mark.parametrize(
    ("figures", "claim"),
    [
        ({"p": 0.4}, f"No evidence that {CLAIM}"),
        ({"p": 0.03, "hr": 1.4, "hr_low": 0.97}, f"It is unclear whether {CLAIM}"),
        ({"p": 0.001, "hr": 0.5}, "The image score runs the wrong way"),
        ({"p": 0.99, "hr": 0.5, "wrong_way": True}, "The image score runs the wrong way"),
    ],
)
def test_no_effect_is_claimed_against_its_numbers(part, report, figures, claim):
    edit_summary(folder := part("survival"), **figures)
    words = report(folder)
    assert claim in words
    assert "No effect is shown in this run" in words


def test_a_score_that_failed_puts_no_codeword_on_the_first_screen_as_a_risk(part, report):
    folder = part("survival", "codebook.h5", "slides/2[01].*")
    assert "Leading codewords of the image score" in report(folder)
    edit_summary(folder, p=0.4)
    assert "Leading codewords of the image score" not in report(folder)


def test_one_quantity_has_one_value(part, report, results):
    totals = report(part("cohort.h5", "slides/2[01].prep.h5"))
    assert "events (overall survival)60 slides" in totals
    figures = pd.read_csv(results / "report" / "score-figures.csv")
    assert figures[figures["score"] == "Image, given the signature"]["c_index"].isna().all()
    assert "Gene score" not in (results / "report" / "kaplan-meier-apparent.svg").read_text()
    assert set(pd.read_csv(results / "report" / "score-by-codeword.csv")["codeword"]) == {"C01", "C02"}


def test_a_card_gives_the_significant_feature_beside_a_share_that_is_not(part):
    facts = [Fact("C01_soft", "Survival", "strong"), Fact("C01_freq", "Survival", "weak", significant=False)]
    [branch] = read_results(part("codebook.h5")).branches
    assert _facts(branch, [Section("", "", facts=facts)])[0] == {"Survival": "weak; by soft share: strong"}


def test_names_and_drops_are_known_without_maps(part, report):
    folder = part("codebook.h5", "slides/01.desc.h5")
    book = read_codebook(folder / "codebook.h5").header.codebook_id
    header = ["codebook_id", "codeword", "name", "merge_into", "drop"]
    names = write_csv(
        folder / "n.csv", [header, [book, "C01", "stroma", "", ""], [book, "C02", "", "", "yes"]]
    )
    options = "--codebook", folder / "codebook.h5", "--codewords", names
    run(
        "codebook-recode", folder / "slides/01.desc.h5", *options, "-o", folder / "slides/01.features.parquet"
    )
    words = report(folder)
    assert "C01 stroma" in words
    assert "the findings need a new cohort" in words


def test_slides_alone_with_failures_flags_and_notes(part, report):
    folder = part("slides/0[012].prep.h5")
    (folder / "slides" / "02.prep.h5").write_bytes(b"cut short")
    write_document(folder / "slides" / "x.failed.json", Failure(**MADE_BY, slide_id="x", reason="is blank"))
    write_document(folder / "cond-test.failed.json", Failure(**MADE_BY, reason="has 3 events"))
    write_document(folder / "plan.json", RunPlan(**MADE_BY, slides=[], steps={}, notes=["A note."]))
    words = report(folder)
    for expected in ("Nothing was tested", "2 slides could be read", "x test is blank", "A note."):
        assert expected in words
    assert "02.prep.h5: is truncated, damaged" in words
    assert "No result from test: has 3 events" in words


def test_flagged_slides_and_an_unstable_codebook_are_read_with_care(part, report):
    folder = part("codebook.h5", "slides/0[12].*")
    old = read_codebook(folder / "codebook.h5")
    shaky = old.header.stability.model_copy(update={"window_agreement": 0.4})
    write_codebook(
        folder / "codebook.h5", replace(old, header=old.header.model_copy(update={"stability": shaky}))
    )
    prep = read_prep(path := folder / "slides" / "02.prep.h5")
    write_prep(path, replace(prep, header=prep.header.model_copy(update={"artefact_share": 0.5})))
    care = report(folder).partition("Read with care")[2].partition("The commonest codewords")[0]
    assert "The codebook is unstable: on a refit, only 40% of windows" in care
    assert "much ink or debris" in care
    assert pd.read_csv(folder / "report" / "slides.csv")["slide"].tolist() == ["S02", "S01"]


def test_embeddings_without_prep_files_are_shown_as_maps(part, report):
    folder = part("codebook.h5", "cohort.h5", "survival", "slides/*.map.h5", "slides/*.parquet")
    words = report(folder)
    assert "The codewords have no pictures" in words
    assert words.count(", whole slide") == 6


def test_results_of_another_cohort_or_codebook_are_not_shown(part, report, results):
    folder = part("assoc", "survival", "conditional", "codebook.h5")
    rows = [line.split(",") for line in (results / "clinical.csv").read_text().splitlines()]
    clinical = write_csv(folder / "clinical.csv", [rows[0], *rows[2:]])
    run(
        "cohort-build",
        "--features",
        *results.glob("slides/*.parquet"),
        "--clinical",
        clinical,
        "-o",
        folder / "cohort.h5",
    )
    words = report(folder)
    assert "not shown: survival, assoc and conditional, made from another cohort.h5" in words
    assert "Nothing was tested" in words

    shutil.copy(results / "cohort.h5", folder)
    old = read_codebook(folder / "codebook.h5")
    write_codebook(folder / "codebook.h5", replace(old, centers=old.centers + 1))
    words = report(folder)
    assert "made from another codebook.h5" in words
    assert "Nothing was tested" in words


def test_a_frozen_model_validates_nothing_on_its_own_patients_and_is_gone_after_a_refit(part, report):
    folder = part("survival", "cohort.h5")
    model = folder / "survival" / "model.json"
    run("survival-model", "apply", model, folder / "cohort.h5", "-o", folder / "survival" / "applied")
    (sets := folder / "sets.gmt").write_text("\t".join(["set", "", *(f"G{index}" for index in range(8))]))
    scores = "--scores", model.parent / "scores.parquet"
    run("assoc-stats", folder / "cohort.h5", "--gene-sets", sets, *scores, "-o", folder / "assoc")
    words = report(folder)
    assert "which validates nothing" in words
    assert "Out of date" not in words
    run("survival-model", "fit", folder / "cohort.h5", "-o", model.parent, "--top", 2, "--permutations", 100)
    words = report(folder)
    assert "frozen model" not in words.lower()
    assert "not shown: survival/applied, made from another survival/model.json" in words
    assert "not shown: assoc, made from another survival/scores.parquet" in words
    assert "the mean of the 2 most prognostic features" in words


def test_further_endpoints_a_validation_cohort_and_exclusions_that_follow_the_outcome(part, report, results):
    folder, table = part(), pd.read_csv(results / "clinical.csv").head(60)
    is_new = table.index % 3 == 0
    early = table[~is_new].nsmallest(8, "os_months").index
    table = table.assign(pfi_months=table["os_months"] / 2, pfi_event=1, age=table.index * 7 % 30 + 40.0)
    table.loc[early, "age"] = None
    for name, rows in (("cohort.h5", ~is_new), ("validation/cohort.h5", is_new)):
        table[rows].to_csv(folder / "clinical.csv", index=False)
        inputs = "--features", *results.glob("slides/*.parquet"), "--clinical", folder / "clinical.csv"
        run("cohort-build", *inputs, "--endpoints", "os", "pfi", "-o", folder / name)
    fit = "survival-model", "fit", folder / "cohort.h5", "--permutations", 100, "--repeats", 1, "-o"
    run(*fit, folder / "survival", "--covariates", "age")
    run(*fit, folder / "endpoints/pfi/survival", "--endpoint", "pfi")
    frozen = folder / "survival/model.json", folder / "validation/cohort.h5"
    run("survival-model", "apply", *frozen, "-o", folder / "validation/survival")
    front = report(folder).partition("Outcome by score, validated")[0]
    for words in (
        "overall survival beyond age in 32 held-out patients",
        "progression-free interval in 40 held-out patients",
        "overall survival in 20 new patients",
        "differ in overall survival from those kept",
    ):
        assert words in front


def test_a_second_codebook_has_its_own_cards_and_maps(part, report):
    folder = part("codebook.h5", "slides/2[01].*")
    descriptors, second = sorted(folder.glob("slides/*.desc.h5")), folder / "neural" / "codebook.h5"
    run("codebook-fit", *descriptors, "-k", 3, "--name", "neural", "--refits", 0, "-o", second)
    for path in descriptors:
        stem = folder / "neural" / "slides" / path.name.removesuffix(".desc.h5")
        run(
            "codebook-recode",
            path,
            "--codebook",
            second,
            "-o",
            f"{stem}.features.parquet",
            "--map",
            f"{stem}.map.h5",
        )
    assert "5 codewords" in report(folder)
    assert re.findall(r'id="card-(\w+)"', (folder / "report.html").read_text())[1:3] == ["C02", "neural_C01"]
    assert [each["book"] for each in page_data(folder)["slides"][0]["maps"]] == [0, 1]


def test_a_users_files_under_our_names_neither_break_nor_enter_the_report(part, report):
    folder = part("codebook.h5", "survival", "conditional", "slides/0[12].*")
    report(folder)
    before = (folder / "report.html").read_bytes()
    (folder / "assoc").mkdir()
    (folder / "slides" / "folder.failed.json").mkdir()
    for name, text in {
        "x.failed.json": '{"reason": "mine"}',
        "slides/y.failed.json": "mine",
        "plan.json": "[]",
        "assoc/summary.json": '{"kind": "mine"}',
        "survival/notes.txt": "mine",
    }.items():
        (folder / name).write_text(text)
    for name in ("conditional/mine.parquet", "slides/mine.features.parquet"):
        pd.DataFrame({"p": [1e-9]}).to_parquet(folder / name)
    report(folder)
    assert (folder / "report.html").read_bytes() == before


def test_a_page_with_outcomes_hidden_holds_none(part, report):
    folder = part("codebook.h5", "cohort.h5", "survival", "assoc", "slides/2[01].*")
    words = report(folder, "--hide-outcomes")
    data = page_data(folder)
    assert "Save codewords.csv" in words
    assert not re.search(r"hazard|event|survival|Genes", words)
    assert not data["patientWords"]
    assert [each["risk"] for slide in data["slides"] for each in slide["maps"]] == [None, None]


def test_the_methods_give_the_counts_and_cite_what_they_list(results):
    text, references = (results / "report" / "methods.txt").read_text().rsplit("\n\n", 1)
    assert list(dict.fromkeys(re.findall(r"\[\d+\]", text))) == [
        line.split()[0] for line in references.splitlines()
    ]
    for words in (
        "comprised 60 patients",
        "Left out of the cohort: 1 patient",
        "200 permutations",
        "one-sided",
        "over image features and over genes apart",
        "The test was not theirs",
    ):
        assert words in text


def test_refusals_write_nothing(cli, refusal, part):
    folder = part()
    page = folder / "report.html"
    assert "holds no results" in refusal("cohort-report", folder, "-o", page)
    assert "is not a folder" in refusal("cohort-report", folder / "absent", "-o", page)
    assert ".html" in cli("cohort-report", folder, "-o", folder, status=2).stderr
    (folder / "cohort.h5").write_bytes(b"cut short")
    assert "cohort.h5: is truncated, damaged" in refusal("cohort-report", folder, "-o", page)
    page.write_text("mine")
    assert "so it stays" in cli("cohort-report", folder, "-o", page, status=74).stderr
    assert sorted(path.name for path in folder.iterdir()) == ["cohort.h5", "report.html"]
