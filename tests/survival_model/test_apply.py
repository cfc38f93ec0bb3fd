import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from histomine.label_model.stage import STAGES as label_stages
from histomine.shared.command.stage import VALIDATION, Draft, Product
from histomine.survival_model.stage import STAGES as survival_stages
from histomine_schemas.cohort import Block, read_cohort
from histomine_schemas.kinds import validate
from histomine_schemas.survival import read_survival_summary


@pytest.fixture
def model(cohort, fit, genes):
    return fit(cohort(), "--signature", genes) / "model.json"


@pytest.fixture
def apply(cli, model, saved, tmp_path):
    def run(cohort, *options):
        said = cli("survival-model", "apply", model, saved(cohort), "-o", tmp_path / "new", *options).stderr
        for path in (tmp_path / "new").iterdir():
            validate(path)
        return pd.read_parquet(tmp_path / "new" / "scores.parquet"), said

    return run


def test_the_fitted_cohort_gets_its_apparent_scores_back_whatever_the_order_of_features(cohort, model, apply):
    made = cohort()
    scores, _ = apply(replace(made, image=Block(made.image.values[:, ::-1], made.image.names[::-1])))
    fitted = pd.read_parquet(model.with_name("scores.parquet"))
    for name in ("image", "genomic", "combined"):
        assert_allclose(scores[name], fitted[f"{name}_apparent"])
        assert scores[f"{name}_high"].equals(fitted[f"{name}_apparent_high"])


def renamed(made):
    return replace(made, patient_id=[f"X{patient}" for patient in made.patient_id])


def test_the_fitted_patients_validate_nothing_even_rebuilt_and_renamed(cohort, model, apply, tmp_path):
    scores, said = apply(renamed(cohort(choices=["rebuilt"])))
    summary = read_survival_summary(tmp_path / "new" / "summary.json")
    assert scores.training.all() and "Nothing is validated" in said
    assert (summary.validation.method, summary.image_score.p) == ("none", None)
    assert "P00" not in model.read_text()


def test_only_the_new_patients_of_a_mixed_cohort_are_tested(cohort, apply, tmp_path):
    old, new, known = cohort(), cohort(seed=1), np.arange(150) < 60
    new.image.values[known], new.outcome.time[known] = old.image.values[known], old.outcome.time[known]
    scores, _ = apply(renamed(new))
    mixed = read_survival_summary(tmp_path / "new" / "summary.json")
    apply(new.only(~known, "left out"))
    alone = read_survival_summary(tmp_path / "new" / "summary.json")
    assert scores.training.tolist() == known.tolist() and mixed.validation.training_patients == 60
    assert mixed.patients == 90 and mixed.image_score.p == pytest.approx(alone.image_score.p)


def test_a_score_that_runs_the_wrong_way_is_no_success(cohort, apply, tmp_path):
    made = cohort(seed=1)
    made.image.values[:, :3] *= -1
    _, said = apply(made, "--covariates", "age")
    summary = read_survival_summary(tmp_path / "new" / "summary.json")
    for found in (summary.image_score, summary.added_value, summary.multivariable[-1]):
        assert found.wrong_way and found.p > 0.95
    assert summary.image_score.logrank_p > 0.95 and all(gain.gain <= 0 for gain in summary.gains)
    assert said.count("runs the wrong way") == 2 and "yes" not in said


def test_a_model_of_the_first_release_scores_as_it_did_and_knows_its_cohort_rebuilt(cli, saved, tmp_path):
    released = Path(__file__).parents[1] / "contracts" / "released" / "0.1.0"
    made = read_cohort(released / "cohort.h5")
    model = released / "survival_model.json"
    cli("survival-model", "apply", model, saved(renamed(made)), "-o", tmp_path / "new")
    scores, before = map(
        pd.read_parquet, (tmp_path / "new/scores.parquet", released / "survival_scores.parquet")
    )
    for name in ("image", "genomic", "combined"):
        assert_allclose(scores[name], before[f"{name}_apparent"], atol=1e-12)
    assert scores.training.all()


def test_a_learned_genomic_score_bears_the_loss_of_light_genes_only(cohort, fit, cli, saved, tmp_path):
    model, made = fit(cohort()) / "model.json", cohort(seed=1)
    terms = json.loads(model.read_text())["genomic"]["learned"]["terms"]
    for term, expected in ((terms[-1], "taken as average"), (terms[0], "Only the image score")):
        kept = [at for at, gene in enumerate(made.expression.names) if gene != term["feature"]]
        fewer = replace(made, expression=Block(made.expression.values[:, kept], [f"G{at}" for at in kept]))
        assert expected in cli("survival-model", "apply", model, saved(fewer), "-o", tmp_path / "new").stderr


def test_one_patient_without_outcome_is_scored_as_the_json_reads(cohort, model, apply, tmp_path):
    made = replace(cohort(patients=1, seed=1), outcome=None)
    values = dict(zip(made.image.names, made.image.values[0], strict=True))
    terms = [
        term["sign"]
        * term["weight"]
        * (np.clip(values[term["feature"]], term["low"], term["high"]) - term["mean"])
        / term["sd"]
        for term in json.loads(model.read_text())["image"]["terms"]
    ]
    assert_allclose(apply(made)[0].image, np.mean(terms))
    assert [path.name for path in (tmp_path / "new").iterdir()] == ["scores.parquet"]


def test_a_new_cohort_with_outcomes_validates_the_scores(cohort, apply, tmp_path):
    apply(cohort(seed=1), "--covariates", "age", "--site", "site")
    summary = read_survival_summary(tmp_path / "new" / "summary.json")
    assert (summary.validation.method, summary.image_score.apparent) == ("external", None)
    assert max(summary.image_score.p, summary.added_value.p) < 1e-4 and summary.image_score.hr > 1
    models = {model.name: model for model in summary.models}
    assert [name for name in models if models[name].frozen] == ["genes", "image", "genes+image"]
    assert models["image"].c_index == summary.image_score.c_index
    assert models["genes+image"].brier < models["image"].brier < summary.brier_without_model


def test_a_small_cohort_is_scored_but_not_tested(cohort, apply):
    scores, said = apply(cohort(patients=8, seed=1))
    assert len(scores) == 8 and "not tested" in said


def test_a_missing_signature_gene_leaves_the_image_score_only(cohort, apply):
    made = cohort()
    scores, said = apply(
        replace(made, expression=Block(made.expression.values[:, 1:], made.expression.names[1:]))
    )
    assert "genomic" not in scores and "lacks the genes G0" in said


def test_expression_on_another_scale_is_pointed_out(cohort, apply):
    made = cohort()
    _, said = apply(replace(made, expression=Block(made.expression.values - 8, made.expression.names)))
    assert "0% of the patients are high by the genomic score" in said


@pytest.mark.parametrize("families", [{"codebook": "other"}, {}])
def test_features_of_another_or_an_unknown_codebook_are_refused(
    cohort, model, saved, refusal, tmp_path, families
):
    line = refusal("survival-model", "apply", model, saved(cohort(families=families)), "-o", tmp_path / "new")
    assert "another codebook" in line and not (tmp_path / "new").exists()


def test_a_missing_feature_is_named(cohort, model, saved, refusal, tmp_path):
    made = cohort()
    made = replace(made, image=Block(made.image.values[:, 1:], made.image.names[1:]))
    assert "C01_freq" in refusal("survival-model", "apply", model, saved(made), "-o", tmp_path / "new")


def test_applying_into_the_folder_of_the_fit_keeps_the_fit(cohort, model, saved, cli):
    before = {path: path.read_bytes() for path in model.parent.iterdir()}
    cli("survival-model", "apply", model, saved(cohort(seed=1)), "-o", model.parent)
    assert all(path.read_bytes() == content for path, content in before.items())
    assert (model.parent / "applied" / "scores.parquet").exists()


def test_nuclei_features_of_other_settings_are_refused(cohort, fit, saved, refusal, tmp_path):
    model = fit(cohort(families={"nuclei": "one"})) / "model.json"
    other = saved(cohort(families={"nuclei": "two"}))
    assert "other nuclei settings" in refusal("survival-model", "apply", model, other, "-o", tmp_path / "new")


def test_another_endpoint_and_a_constant_covariate_are_said_and_stop_nothing(
    cohort, fit, cli, saved, tmp_path
):
    model = fit(replace(cohort(endpoint="os"), expression=None)) / "model.json"
    new = replace(cohort(seed=1, endpoint="pfi"), clinical={"sex": ["female"] * 150})
    said = cli(
        "survival-model", "apply", model, saved(new), "-o", tmp_path / "new", "--covariates", "sex"
    ).stderr
    assert "of `os`, and is tested on `pfi`" in said and "sex is left out" in said and "outcome: yes" in said


@pytest.mark.parametrize(
    ("stages", "args", "shared"),
    [
        (
            survival_stages,
            "--top 3 --strata grade --horizon-years=3 --folds 4",
            "--strata grade --horizon-years=3",
        ),
        (label_stages, "--leave-out -1 x --folds 3 --site none", "--leave-out -1 x --site none"),
    ],
)
def test_a_run_asks_the_validation_cohort_the_question_of_the_fit(stages, args, shared):
    fit, apply = stages
    draft = Draft({f"{fit.name.replace('-', '_')}_args": args}, [], None, {"": ()}, True, Path.absolute)
    draft.stage = apply
    draft.products += [Product("cohort", "new.h5", VALIDATION), Product(fit.writes[0], "fit")]
    (job,) = apply.jobs(draft)
    assert [word for word in job.arguments if isinstance(word, str)] == ["apply", *shared.split()]
