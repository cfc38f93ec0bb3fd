import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lifelines.statistics import logrank_test
from scipy import optimize, stats

from histomine.cond_test.mixed_model import MixedModel
from histomine.cond_test.moment_test import moment_weights
from histomine.cond_test.outcome_model import RHO, fit_outcome, rank_scores
from histomine.cond_test.predictors import select
from histomine.cond_test.spectrum import Spectrum
from histomine.shared.statistics.arrays import span, standardise, without
from histomine.shared.statistics.ranks import normal_scores
from tests.cond_test.cohorts import planted


@given(st.lists(st.integers(0, 5), min_size=3, max_size=30).filter(lambda values: len(set(values)) > 1))
def test_normal_scores_keep_order_and_ties_and_ignore_the_scale(values):
    row = np.array(values, dtype=float)
    plain, skewed, mirrored = normal_scores(np.array([row, np.exp(row), -row]))
    assert (stats.rankdata(plain) == stats.rankdata(row)).all()
    assert plain == pytest.approx(stats.norm.ppf((stats.rankdata(row) - 0.375) / (len(row) + 0.25)))
    assert plain == pytest.approx(skewed)
    assert plain == pytest.approx(-mirrored, abs=1e-12)


def test_rank_scores_sum_to_the_fleming_harrington_statistic():
    time, event, genes, _ = planted(patients=600)
    high = genes[:, 0] + 2 * genes[:, 2] > 0
    scores = rank_scores(np.log(time), event)
    z = scores[high].sum() / (scores.std() * np.sqrt(high.sum() * (1 - high.mean())))
    groups = time[high], time[~high], event[high], event[~high]
    expected = logrank_test(*groups, weightings="fleming-harrington", p=RHO, q=0).test_statistic
    assert z == pytest.approx(np.sqrt(expected), rel=0.03)


def test_the_outcome_model_is_the_censored_burr_regression():
    time, event, _, image = planted(patients=600)
    y, design = np.log(time), np.array([np.ones(600), image[:, 0]])

    def deviance(parameters):
        errors = stats.burr12(np.exp(parameters[2]), 1 / RHO, scale=np.exp(parameters[:2] @ design))
        return -np.where(event, errors.logpdf(time), errors.logsf(time)).sum()

    expected = optimize.minimize(deviance, np.zeros(3)).x[1]
    fitted = y - fit_outcome(y, event, span(design)).residuals
    assert np.polyfit(image[:, 0], fitted, 1)[0] == pytest.approx(expected, rel=0.01)


def test_the_stated_moments_are_those_of_the_scores():
    rng = np.random.default_rng(0)
    risk, end = rng.normal(size=(2, 20000))
    y = np.log(stats.burr12(2, 1 / RHO).rvs(20000, rng)) - risk
    model = fit_outcome(np.minimum(y, end), y < end, span(np.array([np.ones(20000), risk])))
    for half in (risk > 0, risk < 0):
        assert model.variance[half].mean() == pytest.approx(np.mean(model.scores[half] ** 2), rel=0.1)
        assert model.third_moment[half].mean() == pytest.approx(np.mean(model.scores[half] ** 3), abs=0.02)


def small_model(count, picks):
    """A block with one main axis; and the projection and the kernel of what is left, as whole matrices."""
    rng = np.random.default_rng(count)
    conditioning = normal_scores(rng.normal(size=(count, 40)) + rng.normal(size=40))
    spectrum = Spectrum(
        conditioning, np.arange(count) % 2, span(np.vstack([np.ones(40), rng.normal(size=40)]))
    )
    left = without(conditioning, spectrum.removed)
    projection = without(np.eye(40), span(np.vstack([spectrum.removed, conditioning[picks]])))
    kernel = left.T @ left * spectrum.dimensions / np.sum(left**2)
    return MixedModel(spectrum, picks), projection, projection @ kernel @ projection


@pytest.mark.parametrize("count", [20, 37, 38, 90])
def test_the_mixed_model_equals_generalised_least_squares_on_the_whole_covariance(count):
    model, projection, kernel = small_model(count, [])
    x = np.random.default_rng(0).normal(size=40) @ (projection + 2 * kernel)
    rotated = model.rotate(x[None])
    precision = model.precision(rotated)
    ratio = (1 / precision.min() - 1) / model.d.max()
    assert ratio > 0
    expected = np.linalg.solve(np.eye(40) + ratio * kernel, x)
    assert model.spectrum.rotate_back(rotated * precision)[0] == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize("count", [20, 90])
def test_with_chosen_predictors_the_two_variances_are_those_of_the_whole_matrices(count):
    model, projection, kernel = small_model(count, [0, 5, 7])
    contrast = np.cos(model.d)
    rotated = model.rotate(np.eye(40))
    assert contrast @ model.room == pytest.approx(np.trace(rotated * contrast @ rotated.T @ projection))
    assert contrast @ (model.room * model.d) == pytest.approx(
        np.trace(rotated * contrast @ rotated.T @ kernel)
    )


def test_with_few_conditioning_variables_the_moment_test_is_their_partial_correlation():
    rng = np.random.default_rng(0)
    conditioning, (x, y) = normal_scores(rng.normal(size=(3, 60))), rng.normal(size=(2, 60))
    model = MixedModel(Spectrum(conditioning, np.zeros(3, int), span(np.ones((1, 60)))), [])
    design = np.column_stack([np.ones(60), *conditioning])
    expected = stats.pearsonr(*(each - design @ np.linalg.lstsq(design, each)[0] for each in (x, y)))
    assert moment_weights(model, x[None], y) @ y == pytest.approx(expected.statistic)


def test_selection_finds_true_predictors_and_seldom_picks_noise():
    rng = np.random.default_rng(0)
    candidates, noise, weights = (
        standardise(rng.normal(size=(300, 80))),
        rng.normal(size=(100, 80)),
        np.ones(80),
    )
    assert np.mean([bool(select(row, candidates, weights, [], 80, 10)) for row in noise]) < 0.2
    response = noise[0] / 2 + candidates[:4].sum(axis=0)
    assert set(select(response, candidates, weights, [9], 80, 10)) == {0, 1, 2, 3, 9}
