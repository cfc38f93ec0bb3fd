from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import roc_auc_score

from histomine.shared.learning import permutation
from histomine.shared.learning.concordance import concordance
from histomine.shared.learning.folds import choose_folds, draw_folds
from histomine.shared.learning.options import Method
from histomine.shared.learning.permutation import permutation_test
from histomine.shared.learning.validation import (
    LearningProblem,
    Target,
    choose_learner,
    cross_validate,
    nested_scores,
)
from histomine.shared.statistics.adjustment import Adjustment
from histomine_schemas.errors import InputError


def problem(features, outcome, sites=None, top=None):
    adjustment = Adjustment.pooled(outcome.shape[1])
    adjustment = adjustment if sites is None else replace(adjustment, sites=sites)
    target = Target(adjustment, lambda kept: adjustment.subset(kept).residuals(outcome[:, kept]))
    return LearningProblem(
        choose_learner(Method(top=top), {"all": np.arange(len(features))}), features, target
    )


@pytest.mark.parametrize("top", [None, 3])
def test_nothing_about_held_out_patients_reaches_the_scores_of_the_others(top):
    rng, splits = np.random.default_rng(0), draw_folds(60, 5, 1, 0)
    first, second = rng.standard_normal((2, 31, 60))
    second[:, splits[0] != 0] = first[:, splits[0] != 0]
    scores = []
    for values in (first, second):
        posed = problem(values[1:], values[:1], top=top)
        held_out = cross_validate(posed, splits)
        scores.append(np.array([held_out.folds[0].scores, nested_scores(posed, held_out)[0]]))
    assert_array_equal(*(each[..., splits[0] != 0] for each in scores))


def test_inner_scores_do_not_flatter_the_training_patients():
    values = np.random.default_rng(1).standard_normal((501, 200))
    posed = problem(values[1:], values[:1])
    held_out = cross_validate(posed, draw_folds(200, 5, 1, 0))
    training = held_out.folds[0].training
    plain, nested = (
        np.corrcoef(scores[0, training], values[0, training])[0, 1]
        for scores in (held_out.folds[0].scores, nested_scores(posed, held_out)[0])
    )
    assert plain > 0.5 and abs(nested) < 0.25


def test_standard_errors_are_inflated_for_a_score_of_noise_and_not_for_a_settled_one():
    values, splits = np.random.default_rng(1).standard_normal((301, 200)), draw_folds(200, 5, 2, 0)
    assert cross_validate(problem(values[1:], values[:1]), splits).inflation > 1.3
    assert cross_validate(problem(values[1:], values[:1] + 3 * values[1]), splits).inflation < 1.02


@pytest.mark.parametrize("classes", [1, 3])
def test_an_outcome_that_follows_the_site_is_found_only_when_sites_are_pooled(classes):
    rng, splits = np.random.default_rng(2), draw_folds(120, 5, 1, 0)
    sites = rng.integers(30, size=120)
    values = rng.standard_normal((60, 120)) + 2 * rng.standard_normal((60, 30))[:, sites]
    pooled, within = (
        permutation_test(problem(values[classes:], values[:classes], each), splits, 199, 0).p
        for each in (None, sites)
    )
    assert pooled == 1 / 200 and within > 0.05


def test_the_permutations_are_the_cross_validation_again_however_they_are_batched(monkeypatch):
    values, splits = np.random.default_rng(3).standard_normal((21, 50)), draw_folds(50, 5, 2, 0)
    posed = problem(values[1:], values[:1])
    null = permutation_test(posed, splits, 30, 0)
    judged = null.judging(cross_validate(posed, splits).scores, posed.target)
    assert judged.score.observed == pytest.approx(null.score.observed, abs=1e-4)
    monkeypatch.setattr(permutation, "_TARGETS_AT_ONCE", 7)
    assert_allclose(permutation_test(posed, splits, 30, 0).score.null, null.score.null, atol=1e-4)


@given(st.integers(0, 2**32), st.integers(1, 400), st.sampled_from([1, 3, 10**6]), st.integers(1, 4))
def test_concordance_counts_every_pair_within_a_fold_and_a_site(seed, patients, times, groups):
    rng = np.random.default_rng(seed)
    time, event = rng.integers(times, size=patients), rng.random(patients) < rng.choice([0, 0.3, 1])
    sites, *splits = rng.integers(groups, size=(3, patients))
    scores = rng.integers(20, size=(2, patients))
    outlives = (time > time[:, None]) | ((time == time[:, None]) & ~event)
    pairs = event[:, None] & outlives & (sites == sites[:, None]) & [each == each[:, None] for each in splits]
    signs = np.sign(scores[:, :, None] - scores[:, None])[pairs]
    expected = (signs.mean() + 1) / 2 if pairs.any() else np.nan
    assert_allclose(concordance(scores, time, event, sites, np.array(splits)).value, expected)


def test_concordance_without_times_is_the_area_under_the_roc_curve():
    rng = np.random.default_rng(4)
    label = rng.random(90) < 0.3
    score, none = (label + rng.standard_normal(90)).round(), np.zeros(90, int)
    assert concordance(score, none, label, none).value == pytest.approx(roc_auc_score(label, score))


def folds_of(cells):
    return choose_folds(Method(fold_column="FOLD"), {"fold": cells}, len(cells), Path("c.h5"))


def test_a_fold_column_is_one_split():
    assert_array_equal(folds_of(["2", "1", "3", "3"] * 10), [[1, 0, 2, 2] * 10])


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["1", "2", ""] * 10, "empty for 10"),
        (list(map(str, range(30))), "30 folds"),
        (["a"] * 30, "0 patients"),
    ],
)
def test_a_column_that_makes_no_folds_is_refused(cells, cause):
    with pytest.raises(InputError, match=cause):
        folds_of(cells)


def test_the_interval_of_a_fixed_score_covers_95_percent_in_sites_of_three():
    """The jackknife alone would cover nearly always."""
    rng, sites, covered = np.random.default_rng(0), np.arange(150) // 3, []
    for _ in range(400):
        found = concordance(*rng.normal(size=(2, 150)), np.ones(150, bool), sites)
        low, high = found.interval()
        covered.append(low < 0.5 < high)
    assert 0.93 < np.mean(covered) < 0.975
