import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from calibration.survival_cohorts import outcomes
from histomine.shared.survival.cox import CoxModel
from histomine.shared.survival.risk_sets import RiskSets
from histomine.shared.survival.screen import screen

cohorts = st.tuples(
    st.integers(0, 2**32), st.integers(1, 250), st.sampled_from([1, 3, 30, 10**6]), st.integers(1, 4)
)


def draw(seed, patients, times, strata):
    rng = np.random.default_rng(seed)
    event = rng.random(patients) < rng.choice([0, 0.3, 0.9, 1])
    return rng, rng.integers(times, size=patients).astype(float), event, rng.integers(strata, size=patients)


@given(cohorts)
def test_risk_set_sums_follow_efrons_definition(cohort):
    rng, *columns = draw(*cohort)
    sets = RiskSets(*columns)
    time, event, strata = (column[sets.order] for column in columns)
    weights = np.zeros((len(sets.events), len(time)))
    for row, patient in zip(weights, sets.events, strict=True):
        row[(strata == strata[patient]) & (time >= time[patient])] = 1
        tied = (strata == strata[patient]) & (time == time[patient]) & event
        row[tied] -= tied[:patient].sum() / tied.sum()
    values, steps = rng.random((2, len(time))), rng.random((2, len(weights)))
    assert_allclose(sets.sums(values), values @ weights.T)
    assert_allclose(sets.exposure(steps), steps @ weights)


@pytest.mark.parametrize("patients", [30, 400])
def test_a_variable_that_cannot_be_fitted_gets_a_status_and_no_numbers(patients):
    rng = np.random.default_rng(1)
    age, ordinary = rng.standard_normal((2, patients))
    follow_up = outcomes(rng, age).given(age)
    rare = np.where(np.arange(patients) % 5 == 0, rng.random(patients), 0)
    first = follow_up.time == follow_up.time[follow_up.event].min()
    variables = [
        ("ok", ordinary),
        ("ok", np.where(first, 1e5, ordinary)),
        ("ok", np.where(follow_up.time == follow_up.time.max(), 1e5, ordinary)),
        ("zero_iqr", rare),
        ("constant", np.full(patients, 0.1)),
        ("collinear", 2 * age + 1),
        ("monotone", follow_up.time),
        ("monotone", -np.argsort(np.argsort(follow_up.time))),
        ("monotone", follow_up.event),
        ("monotone", rare * ~follow_up.event),
        ("monotone", first),
    ]
    tests = screen(np.array([values for _, values in variables], float), CoxModel(follow_up))
    assert tests["status"].tolist() == [status for status, _ in variables]
    assert np.array_equal(np.isfinite(tests["log_hr"]), tests["status"] == "ok")
    assert np.array_equal(np.isfinite(tests["p"]), np.isin(tests["status"], ["ok", "zero_iqr"]))


def test_a_covariate_level_without_events_is_as_good_as_leaving_its_patients_out():
    rng = np.random.default_rng(2)
    variables = rng.standard_normal((5, 100))
    follow_up = outcomes(rng, variables[0])
    spared = ~follow_up.event & (np.arange(100) < 20)
    adjusted = screen(variables, CoxModel(follow_up.given(spared)))
    assert_allclose(
        adjusted["p"], screen(variables[:, ~spared], CoxModel(follow_up.subset(~spared)))["p"], rtol=1e-5
    )
