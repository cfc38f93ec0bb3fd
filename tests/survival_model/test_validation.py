from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter
from numpy.testing import assert_allclose
from sksurv.metrics import concordance_index_censored

from calibration import survival_cohorts as cohorts
from calibration.survival import means, null_run
from histomine.shared.learning.folds import draw_folds
from histomine.survival_model.combination import Combiner, Ingredient
from histomine_schemas.cohort import Block, FurtherEndpoint, Outcome
from histomine_schemas.survival import read_survival_summary


def summary_of(folder):
    return read_survival_summary(folder / "summary.json")


@pytest.mark.parametrize(
    ("simulate", "figure"),
    [
        (cohorts.rough_signature_follows, "added"),
        (cohorts.covariates_follow, "image"),
        (cohorts.site_effect, "top five"),
    ],
)
def test_features_that_only_follow_a_cause_of_the_outcome_are_no_finding(simulate, figure):
    runs = [null_run(partial(simulate, count=80), figure, run) for run in range(40)]
    assert max(means(runs).values()) <= 6 / 40


def test_thirty_hospitals_in_barcodes_do_not_pass_for_biology_and_the_pooled_figure_stays(cohort, fit):
    made = cohorts.site_effect(np.random.default_rng(0), patients=250, count=60, site_count=30)
    assert 1 in np.bincount(made.follow_up.strata)
    ids = [f"TCGA-{site:02}-{number:04}" for number, site in enumerate(made.follow_up.strata)]
    outcome = Outcome(50 * made.follow_up.time, made.follow_up.event)
    made = replace(
        cohort(250), patient_id=ids, image=made.image, outcome=outcome, clinical={}, expression=None
    )
    within, pooled = (summary_of(fit(made, *options)) for options in ([], ["--site", "none"]))
    assert within.site == "TCGA barcodes" and "--site none" in within.notes[0]
    assert within.image_score.p > 0.05 and pooled.image_score.p < 0.01
    assert within.image_score.pooled.c_index == pooled.image_score.c_index > 0.6
    assert pooled.image_score.pooled is None


def test_the_comparison_holds_every_combination_and_agrees_with_the_scores(cohort, fit):
    made = cohort(300)
    folder = fit(made, "--covariates", "age", "stage")
    summary, scores = summary_of(folder), pd.read_parquet(folder / "scores.parquet")
    models = {model.name: model for model in summary.models}
    assert len(models) == 7 and max(models, key=lambda name: models[name].c_index) == "clinical+genes+image"
    assert models["clinical+genes+image"].brier < models["clinical"].brier
    assert {each.feature for each in summary.genes[:3]} == {"G0", "G1", "G2"}
    assert summary.genomic_score.p == 1 / 200 and summary.added_value is None
    for gain in summary.gains:
        name = "+".join(gain.over)
        assert gain.gain_low > 0
        assert gain.gain == pytest.approx(models[f"{name}+image"].c_index - models[name].c_index)
    assert set(pd.read_parquet(folder / "calibration.parquet").model) == set(models)
    assert summary_of(fit(replace(made, expression=None))).image_score.c_index == models["image"].c_index

    table = pd.DataFrame(made.clinical).astype({"Age": float}).join(scores)
    for level in ("I", "II", "III"):
        table[f"stage={level}"] = table.stage == level
    table[["genes", "image"]] = table[["genomic", "image"]].apply(
        lambda each: each / np.ptp(each.quantile([0.25, 0.75]))
    )
    terms = [ratio.term for ratio in summary.multivariable]
    fitted = CoxPHFitter().fit(table[[*terms, "time", "event", "site"]], "time", "event", strata="site")
    assert_allclose([ratio.hr for ratio in summary.multivariable], fitted.hazard_ratios_, rtol=1e-4)
    assert_allclose([ratio.p for ratio in summary.multivariable[:3]], fitted.summary.p[:3], rtol=1e-3)


def test_patients_of_one_stage_stay_tied_in_a_model_of_stage_alone():
    """Across folds they would be ranked the wrong way round, which would flatter the image's gain."""
    rng = np.random.default_rng(0)
    stage = rng.integers(2, size=300).astype(float)
    follow_up = cohorts.outcomes(rng, stage)
    found = Combiner(follow_up, draw_folds(300, 5, 5, 0)).predict([Ingredient.fixed(stage)])
    exact = concordance_index_censored(follow_up.event, follow_up.time, stage)[0]
    assert found.concordance(follow_up).value == pytest.approx(exact, abs=0.01)


def test_given_folds_and_a_second_endpoint_give_the_c_index_of_scikit_survival(cohort, fit):
    made = cohort(further_endpoints=[FurtherEndpoint(name="pfi", time_unit="days")])
    relapse = Outcome(np.where(np.arange(150) < 10, np.nan, 20 * made.outcome.time), made.outcome.event)
    made = replace(made, further_outcomes=[relapse], expression=None, clinical={"split": list("abc") * 50})
    folder = fit(made, "--endpoint", "PFI", "--fold-column", "split")
    summary, scores = summary_of(folder), pd.read_parquet(folder / "scores.parquet")
    assert (summary.endpoint, summary.time_unit, summary.patients) == ("pfi", "days", 140)
    assert summary.exclusions[0].ids == made.patient_id[:10]
    assert (summary.validation.folds, scores.fold.tolist()) == (3, ([1, 2, 3] * 50)[10:])
    counts = [
        concordance_index_censored(each.event, each.time, each.image)[1:3]
        for _, each in scores.groupby("fold")
    ]
    assert summary.image_score.c_index == pytest.approx(np.sum(counts, axis=0)[0] / np.sum(counts))


def test_the_score_is_explained_by_block_and_by_codeword(cohort, fit):
    made, noise = cohort(300), np.random.default_rng(1).standard_normal((300, 200))
    image = Block(np.hstack([noise, made.image.values]), [*map("N{}".format, range(200)), *made.image.names])
    blocks = {name: "nuclei" if name[0] == "N" else "codewords" for name in image.names}
    explanation = summary_of(
        fit(replace(made, image=image, block_by_feature=blocks, expression=None))
    ).explanation
    assert explanation.blocks[0].block == "codewords" and explanation.blocks[0].share > 0.9
    assert sum(block.share for block in explanation.blocks) == pytest.approx(1)
    leading = {each.feature: np.sign(each.correlation) for each in explanation.codewords[:3]}
    assert leading == {"C01_freq": 1, "C02_freq": 1, "C03_freq": -1}
