from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter
from numpy.testing import assert_allclose
from scipy.stats import false_discovery_control

from histomine.survival_model.wording import findings
from histomine_schemas.cohort import Block, Outcome
from histomine_schemas.kinds import validate
from histomine_schemas.survival import read_survival_summary


def summary_of(folder):
    return read_survival_summary(folder / "summary.json")


def test_planted_effects_are_found_and_every_file_is_valid(cohort, fit, genes):
    folder = fit(cohort(), "--signature", genes)
    assert len([validate(path) for path in folder.iterdir()]) == 8
    summary = summary_of(folder)
    chosen = {(one.feature, one.sign, one.fold_share) for one in summary.features[:3]}
    assert chosen == {("C01_freq", 1, 1), ("C02_freq", 1, 1), ("C03_freq", -1, 1)}
    image = summary.image_score
    assert image.p == summary.added_value.p == 1 / 200
    assert image.hr_low > 1 and 0.6 < image.c_index < image.apparent.c_index
    assert summary.combined_score.c_index > max(image.c_index, summary.genomic_score.c_index)
    for score, row in zip(
        (summary.genomic_score, image, summary.combined_score), summary.models, strict=True
    ):
        assert (score.c_index, score.c_index_low) == pytest.approx((row.c_index, row.c_index_low))
    assert summary.added_value.c_index > summary.added_value.c_index_without
    cox = pd.read_parquet(folder / "cox.parquet")
    planted = {"C01_freq", "C02_freq", "C03_freq"}
    assert planted < set(cox.feature[cox.q < 0.05]) <= planted | {"G0", "G1", "G2"}
    for _, block in cox.groupby("block"):
        assert_allclose(block.q, false_discovery_control(block.p))


def test_the_terminal_claims_no_effect_beside_an_interval_that_holds_none(cohort, fit):
    summary = summary_of(fit(cohort()))
    wide = summary.image_score.model_copy(update={"c_index_low": 0.49})
    assert "outcome: yes" in next(findings(summary))
    assert "outcome: unclear" in next(findings(summary.model_copy(update={"image_score": wide})))


def test_curves_agree_with_the_scores_of_the_patients(cohort, fit, genes):
    folder = fit(cohort(), "--signature", genes)
    scores, curves, horizon = (
        pd.read_parquet(folder / f"{name}.parquet") for name in ("scores", "kaplan_meier", "horizon")
    )
    assert len(curves.groupby(["score", "view", "group"])) == 12
    for (score, view, group), curve in curves.groupby(["score", "view", "group"]):
        inside = scores[f"{score}{'_apparent' * (view == 'apparent')}_high"] == (group == "high")
        assert (curve.at_risk.iloc[0], curve.events.sum()) == (inside.sum(), scores.event[inside].sum())
    assert horizon.groupby(["score", "view"]).survival.is_monotonic_decreasing.tolist() == [True] * 6


def test_covariates_strata_and_sites_reach_the_screen(cohort, fit):
    made = cohort()
    made.clinical["Age"][:4] = [""] * 4
    folder = fit(made, "--covariates", "age", "stage", "--strata", "run", "--site", "SITE")
    summary = summary_of(folder)
    assert (summary.patients, summary.exclusions[0].ids) == (146, made.patient_id[:4])
    assert (summary.covariates, summary.site, summary.sites) == (["Age", "stage"], "site", 3)
    table = pd.DataFrame(made.clinical | vars(made.outcome) | {"x": made.image.values[:, 0]})[4:]
    fitted = CoxPHFitter().fit(
        table.astype({"Age": float}), "time", "event", strata=["run", "site"], formula="x + Age + stage"
    )
    iqr = table.x.quantile(0.75) - table.x.quantile(0.25)
    assert_allclose(
        pd.read_parquet(folder / "cox.parquet").hr[0], np.exp(fitted.params_["x"] * iqr), rtol=1e-4
    )
    terms = [check.term for check in summary.proportional_hazards if check.model == "image"]
    assert terms == ["Age", "stage", "image", "global"]


def test_a_score_that_follows_site_or_tissue_area_is_flagged(cohort, fit):
    made = cohort()
    made = replace(made, image=Block(made.image.values[:, :2], made.image.names[:2]), expression=None)
    checks = summary_of(fit(made, "--batch", "run", "--site", "none")).confounding
    assert {check.factor: check.flagged for check in checks} == {
        "site": True,
        "batch": False,
        "tissue_area": True,
    }


def test_a_ready_column_is_as_good_as_the_gene_list(cohort, fit, genes):
    listed = summary_of(fit(cohort(), "--signature", genes))
    ready = summary_of(fit(cohort(), "--signature-column", "risk"))
    assert (ready.added_value.p, ready.added_value.hr) == pytest.approx(
        (listed.added_value.p, listed.added_value.hr)
    )


def test_threads_change_nothing_and_the_seed_changes_the_folds(cohort, fit, genes):
    one, three, other = (
        summary_of(fit(cohort(), "--signature", genes, *options)).model_dump(exclude={"inputs", "parameters"})
        for options in (["--threads", 1], ["--threads", 3], ["--seed", 1])
    )
    assert one == three != other


@pytest.mark.parametrize(
    ("unit", "years", "reason"),
    [(None, 4, "time unit"), ("days", 4, "followed"), ("months", 0.01, "first event")],
)
def test_a_horizon_that_the_data_cannot_give_is_explained_and_an_old_one_is_removed(
    cohort, fit, unit, years, reason
):
    made = replace(cohort(patients=40, time_unit=unit), expression=None)
    if unit is None:
        assert (fit(replace(made, header=cohort().header)) / "horizon.parquet").exists()
    folder = fit(made, "--horizon-years", years)
    assert not (folder / "horizon.parquet").exists() and not (folder / "calibration.parquet").exists()
    assert summary_of(folder).horizon_years is None
    assert reason in " ".join(summary_of(folder).notes)


def test_copies_and_constants_never_enter_the_papers_score(cohort, fit):
    made = cohort()
    first, second = made.image.values[:, :2].T
    image = Block(np.array([first, 5 - 2 * first, np.full(150, 0.1), second, first]).T, list("abcde"))
    assert {
        one.feature
        for one in summary_of(fit(replace(made, image=image, expression=None), "--top", 5)).features
    } == {"a", "d"}


def test_a_site_without_events_or_a_covariate_that_repeats_it_stops_nothing(cohort, fit, genes):
    made = cohort()
    made.outcome.event[np.array(made.clinical["site"]) != "hospital 0"] = False
    summary = summary_of(fit(made, "--site", "site", "--covariates", "site", "--signature", genes))
    assert summary.covariates == [] and "adds nothing" in summary.notes[1]
    assert 0 < summary.image_score.p <= 1


def few_events(made, count):
    return replace(made, outcome=Outcome(made.outcome.time, np.arange(len(made.patient_id)) < count))


@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [
        (lambda made: replace(made, outcome=None), [], "no outcomes"),
        (lambda made: few_events(made, 0), [], "too few events"),
        (lambda made: few_events(made, 4), [], "4 events in 150 patients"),
        (lambda made: few_events(made, 9), ["--covariates", "stage", "age"], "3 covariate terms"),
        (lambda made: replace(made, image=Block(np.ones((150, 1)), ["flat"])), [], "no image feature"),
        (lambda made: replace(made, image=Block(np.ones((150, 0)), [])), [], "no image feature"),
        (lambda made: made, ["--strata", "risk"], "within a stratum"),
        (lambda made: made, ["--site", "sight"], "choose among site"),
        (
            lambda made: made,
            ["--signature-column", "risk", "--covariates", "risk"],
            "fixed by the covariates",
        ),
        (
            lambda made: replace(made, clinical={"months": [str(time) for time in made.outcome.time]}),
            ["--covariates", "months"],
            "leave the outcome out",
        ),
    ],
)
def test_an_unfit_cohort_gets_one_line_and_no_output(
    cohort, saved, refusal, tmp_path, change, options, cause
):
    assert cause in refusal(
        "survival-model", "fit", saved(change(cohort())), "-o", tmp_path / "out", *options
    )
    assert not (tmp_path / "out").exists()


def test_a_feature_that_gives_away_the_outcome_has_a_status_and_stops_nothing(cohort, fit, genes):
    made = cohort()
    folder = fit(
        replace(made, image=Block(made.outcome.time[:, None], ["leak"])), "--signature", genes, "--trim", 0
    )
    assert summary_of(folder).image_score.apparent.status == "monotone"
    assert pd.read_parquet(folder / "horizon.parquet").survival.between(0, 1).all()
