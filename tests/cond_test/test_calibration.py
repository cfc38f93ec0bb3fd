"""A quick part of `make calibration`."""

import pytest

from calibration.conditional import LEVELS, compare_power, measure, shuffled_within_hospitals
from calibration.conditional_cohorts import Scenario


def assert_level_holds(rates):
    assert all(0.025 < rates[name] < 0.08 for name in LEVELS), rates
    assert rates["Coverage"] > 0.9


@pytest.mark.parametrize(
    "scenario",
    [
        Scenario(772, 150, "all"),
        Scenario(
            100, 65, 5, censored=0.5, dependent_censoring=True, distinct_times=20, shape="zero-inflated"
        ),
    ],
)
def test_hard_nulls_hold_the_level(scenario):
    assert_level_holds(measure(scenario, 100))


@pytest.mark.usefixtures("data")
def test_hard_nulls_hold_the_level_given_real_features():
    assert_level_holds(measure(Scenario("lung features", 150, 20, sites=10), 100))


@pytest.mark.usefixtures("data")
def test_outcomes_shuffled_within_hospitals_hold_the_level():
    rates = shuffled_within_hospitals("kirc", "genes", 50)
    assert all(0.03 < rate < 0.07 for name, rate in rates.items() if name != "SE"), rates


def test_the_published_method_breaks_its_level_and_has_under_half_the_power():
    rates = compare_power(Scenario(200, 316, 5), 15)
    assert rates["Lasso Level"] > 0.15
    assert rates["Power at 1%"] > 2 * rates["Lasso Power at 1%"]
