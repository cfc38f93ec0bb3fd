"""Every estimate and test equals R's survival package, and the Cox screen equals lifelines."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter
from numpy.testing import assert_allclose
from scipy import stats
from sksurv.metrics import brier_score, cumulative_dynamic_auc
from sksurv.util import Surv

from calibration.survival_cohorts import outcomes
from histomine.shared.learning.concordance import concordance
from histomine.shared.survival.cox import CoxModel
from histomine.shared.survival.curves import kaplan_meier, survival_at
from histomine.shared.survival.follow_up import FollowUp
from histomine.shared.survival.hazards import proportional_hazards
from histomine.shared.survival.horizon import Horizon, fit_risk, survival_of
from histomine.shared.survival.screen import hazard_ratios, interaction_screen, screen

CASES = {
    "small": {"patients": 20},
    "no ties": {"patients": 200},
    "heavy ties": {"patients": 300, "step": 0.5},
    "adjusted, in strata, tied": {"patients": 300, "step": 0.1, "strata": 4, "covariates": 2},
}


def simulated(patients, step=0, strata=1, covariates=0):
    rng = np.random.default_rng(patients)
    normal = rng.standard_normal((6, patients))
    follow_up = outcomes(rng, normal[0] + 0.5 * normal[4], censoring=-1, step=step)
    columns = {
        "time": follow_up.time - follow_up.time.min(),  # some at zero
        "event": follow_up.event.astype(int),
        "stratum": rng.integers(strata, size=patients),
        "signature": normal[4] + 0.5 * normal[0],
        "x_strong": normal[0],
        "x_skewed": np.exp(2 * normal[1]),
        "x_counts": rng.poisson(2, patients),
        "x_far_from_zero": 1e6 + 1e3 * normal[2],
        "x_tiny": 1e-9 * normal[3],
    }
    return pd.DataFrame(columns | {f"z{term}": normal[5] ** (term + 1) for term in range(covariates)})


def ask_r(rscript, folder, cases):
    paths = [folder / f"{number}.csv" for number in range(len(cases))]
    for path, case in zip(paths, cases, strict=True):
        case.to_csv(path, index=False)
    return json.loads(rscript(Path(__file__).with_name("reference.R"), *paths))


def rows(case, prefix):
    return case.filter(regex=f"^{prefix}").to_numpy(float).T


def follow_up_of(case):
    return FollowUp(
        case.time.to_numpy(float), case.event.to_numpy(bool), case.stratum.to_numpy(), rows(case, "z")
    )


def assert_variables_equal(case, reference):
    expected = pd.DataFrame(reference["variables"], dtype=float).T
    follow_up, variables = follow_up_of(case), rows(case, "x")
    tests = screen(variables, CoxModel(follow_up))
    assert set(tests["status"]) == {"ok"}
    found = tests | hazard_ratios(tests)
    for name in ("hr", "hr_low", "hr_high", "p", "logrank_p"):
        assert_allclose(found[name], expected[name], rtol=1e-5, err_msg=name)

    expected = expected.dropna(subset="added_p")
    variables = variables[: len(expected)]
    added = interaction_screen(variables, CoxModel(follow_up.given(case.signature.to_numpy())))
    assert_allclose(np.exp(added["log_hr"]), expected.added_hr, rtol=1e-6)
    assert_allclose(added["p"], expected.added_p, rtol=1e-5)
    assert_allclose(added["interaction_p"], expected.interaction_p, rtol=1e-5)
    found = [concordance(row, follow_up.time, follow_up.event, follow_up.strata) for row in variables]
    assert_allclose([(each.value, each.se) for each in found], expected[["c_index", "c_index_se"]])


@pytest.fixture(scope="module")
def references(rscript, tmp_path_factory):
    cases = [simulated(**settings) for settings in CASES.values()]
    answers = ask_r(rscript, tmp_path_factory.mktemp("cases"), cases)
    return dict(zip(CASES, zip(cases, answers, strict=True), strict=True))


@pytest.mark.parametrize("name", CASES)
def test_cox_models_log_rank_and_concordance_equal_r(references, name):
    assert_variables_equal(*references[name])


@pytest.mark.parametrize("name", CASES)
def test_residuals_and_proportional_hazards_equal_r(references, name):
    case, reference = references[name]
    model = CoxModel(follow_up_of(case).given(case.signature.to_numpy()))
    assert_allclose(model.residuals, reference["residuals"], atol=1e-7)
    curve = kaplan_meier(case.time.to_numpy(), case.event.to_numpy(bool))
    tests = proportional_hazards(model, [*case.filter(regex="^z"), "signature"], curve)
    assert_allclose([test.p for test in tests.values()], reference["zph"][: len(tests)], rtol=1e-5)


@pytest.mark.parametrize("name", CASES)
def test_curves_equal_r(references, name):
    case, reference = references[name]
    follow_up = follow_up_of(case)
    curve = pd.DataFrame(kaplan_meier(follow_up.time, follow_up.event))
    assert curve.iloc[0, :5].tolist() == [0, len(case), 0, 0, 1]
    assert_allclose(curve[1:], pd.DataFrame(reference["curve"], dtype=float), atol=1e-12)
    horizon = survival_at(case.time.median(), case.signature.to_numpy(), follow_up.time, follow_up.event)
    assert_allclose(pd.DataFrame(horizon).iloc[[0, -1], 1:], pd.DataFrame(reference["horizon"]), rtol=1e-5)
    risk = fit_risk(
        case.time.median(), case.signature.to_numpy(), FollowUp.unadjusted(follow_up.time, follow_up.event)
    )
    assert_allclose(survival_of(horizon["value"], *risk), horizon["survival"])


@pytest.mark.parametrize("name", CASES)
def test_auc_and_brier_score_equal_scikit_survival(name):
    case = simulated(**CASES[name])
    time, event, score = case.time.to_numpy(), case.event.to_numpy(bool), case.x_strong.to_numpy().round(1)
    time[time == time.max()] += 1 - event[time == time.max()]  # it refuses a last event tied with a censoring
    at, outcome, survival = np.median(time), Surv.from_arrays(event, time), 1 / (1 + np.exp(score))
    horizon = Horizon(at, time, event)
    assert_allclose(
        horizon.auc(score, np.zeros(len(time), int)), cumulative_dynamic_auc(outcome, outcome, score, at)[0]
    )
    assert_allclose(horizon.brier(survival), brier_score(outcome, outcome, survival, at)[1])


def test_true_survival_chances_are_calibrated():
    rng = np.random.default_rng(0)
    log_risk = rng.standard_normal(5000)
    follow_up = outcomes(rng, log_risk)
    horizon, truth = Horizon(0.5, follow_up.time, follow_up.event), np.exp(-0.5 / 1.5 * np.exp(log_risk))
    groups = horizon.calibration(truth)
    assert groups["patients"].tolist() == [1000] * 5
    assert_allclose(groups["survival"], groups["predicted"], atol=0.04)
    assert horizon.brier(truth) < horizon.brier()


def test_the_lung_cohort_equals_r(data, rscript, tmp_path):
    clinical, image, genes = (
        pd.read_csv(data / "tables" / "lung" / f"{name}.csv", index_col=0)
        for name in ("clinical", "imaging_features", "expression")
    )
    variables = image.join(genes.iloc[:, 10:110])
    variables = variables.loc[:, variables.quantile(0.75) > variables.quantile(0.25)]
    case = pd.DataFrame(
        {
            "time": clinical["OS.time"],
            "event": clinical.OS,
            "stratum": 0,
            "signature": genes.iloc[:, :10].mean(axis=1),
        }
    )
    case = case.join(variables.add_prefix("x_")).dropna()
    assert_variables_equal(case, ask_r(rscript, tmp_path, [case])[0])


@pytest.mark.parametrize("name", ["no ties", "heavy ties"])
def test_the_screen_equals_lifelines(name):
    case = simulated(**CASES[name])[["time", "event", "x_strong"]]
    exact = {"precision": 1e-12, "r_precision": 1e-16}
    fitted = CoxPHFitter().fit(case, "time", "event", fit_options=exact)
    tests = screen(rows(case, "x"), CoxModel(follow_up_of(case.assign(stratum=0))))
    iqr = stats.iqr(case.x_strong)
    assert_allclose(tests["log_hr"], fitted.params_ * iqr, rtol=1e-5)
    assert_allclose(tests["se"], fitted.standard_errors_ * iqr, rtol=1e-5)
    assert_allclose(tests["p"], fitted.log_likelihood_ratio_test().p_value, rtol=1e-5)
