import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from scipy.stats import multivariate_t
from sklearn.linear_model import Ridge

from histomine.shared.learning import ridge
from histomine.shared.learning.options import Method
from histomine.shared.learning.ridge import BlockRidge
from histomine.shared.learning.top import TopFeatures
from histomine.shared.learning.validation import choose_learner
from histomine.shared.statistics.adjustment import Adjustment

BLOCKS = {"wide": np.arange(400), "narrow": np.arange(400, 440)}
LEARNERS = [BlockRidge(BLOCKS, 0.025), TopFeatures(5, 0.025)]


def accuracy(learner, features, signal, rng, training=150):
    """The correlation, in new patients, of the learned score with the signal."""
    target = signal + 1.5 * rng.standard_normal(len(signal))
    model = learner.fit(features[:, :training], target[None, :training], Adjustment.pooled(training))
    return np.corrcoef(model.predict(features[:, training:])[0], signal[training:])[0, 1]


@pytest.mark.parametrize("count", [8, 90])
def test_a_block_is_scikit_learns_ridge_averaged_by_marginal_likelihood(count):
    rng, patients = np.random.default_rng(count), 40
    rows = Adjustment.pooled(patients).unit(rng.standard_normal((count, patients)))
    target = Adjustment.pooled(patients).unit(rows[:4].sum(axis=0) + 0.3 * rng.standard_normal(patients))
    variances = ridge._SHARES / (1 - ridge._SHARES) * patients / count
    # With the noise's variance integrated out, the target has a t distribution of vanishing freedom.
    likelihoods = [
        multivariate_t(shape=np.eye(patients) + each * rows.T @ rows, df=1e-9).logpdf(target)
        for each in variances
    ]
    slopes = [Ridge(1 / each, fit_intercept=False).fit(rows.T, target).coef_ for each in variances]
    found, _ = ridge._Ridge(rows, patients).solve(target[None])
    assert_allclose(found[0], softmax(likelihoods) @ slopes, atol=1e-5)


def test_one_strong_feature_among_hundreds_is_found():
    rng = np.random.default_rng(0)
    features = rng.standard_normal((440, 1000))
    assert accuracy(LEARNERS[0], features, features[7], rng) > 0.9


def test_a_large_block_of_noise_does_not_drown_a_small_one_that_matters():
    rng = np.random.default_rng(0)
    features, factor = rng.standard_normal((440, 1000)), rng.standard_normal(1000)
    features[400:] += 0.35 * factor
    one_block = BlockRidge({"all": np.arange(440)}, 0.025)
    by_block, pooled, top = (
        accuracy(learner, features, factor, np.random.default_rng(1))
        for learner in (LEARNERS[0], one_block, LEARNERS[1])
    )
    assert by_block > 0.8 and by_block > max(pooled, top) + 0.1


@pytest.mark.parametrize("learner", LEARNERS)
def test_targets_are_learned_apart_whatever_the_units_and_the_sites_offsets(learner):
    rng = np.random.default_rng(2)
    features, targets = rng.standard_normal((440, 60)), rng.standard_normal((3, 60))
    sites = Adjustment(rng.integers(3, size=60), np.empty((0, 60)))
    together = learner.fit(features, targets, sites).predict(features)
    rescaled = features * np.logspace(-40, 40, 440)[:, None]
    alone = learner.fit(rescaled, 5 * targets[1:2] + sites.sites, sites).predict(rescaled)
    assert_allclose(alone[0], together[1], atol=1e-4 * np.abs(together).max())


@pytest.mark.parametrize("learner", LEARNERS)
def test_features_that_are_constant_or_fixed_by_the_site_get_no_weight(learner):
    rng = np.random.default_rng(3)
    sites = Adjustment(np.arange(60) % 3, np.empty((0, 60)))
    features = np.vstack([np.tile(sites.sites, (400, 1)), np.ones((38, 60)), rng.standard_normal((2, 60))])
    weights = learner.fit(features, rng.standard_normal((1, 60)), sites).weights[0]
    assert_array_equal(np.flatnonzero(weights), [438, 439])
    assert not learner.fit(0 * features, rng.standard_normal((1, 60)), sites).weights.any()


def test_blocks_may_interleave():
    rng = np.random.default_rng(4)
    features, target = rng.standard_normal((440, 60)), rng.standard_normal((1, 60))
    order = rng.permutation(440)
    mixed = BlockRidge({name: np.flatnonzero(np.isin(order, rows)) for name, rows in BLOCKS.items()}, 0.025)
    plain = LEARNERS[0].fit(features, target, Adjustment.pooled(60)).weights[:, order]
    assert_allclose(mixed.fit(features[order], target, Adjustment.pooled(60)).weights, plain, atol=1e-7)


def test_the_papers_score_chooses_among_the_papers_features():
    rng = np.random.default_rng(5)
    features, blocks = (
        rng.standard_normal((6, 60)),
        {"soft": [0], "neural_pooled": [1, 2], "nuclei": [3, 4, 5]},
    )
    learner = choose_learner(Method(top=2), {name: np.array(rows) for name, rows in blocks.items()})
    weights = learner.fit(features, features[:3].sum(axis=0)[None], Adjustment.pooled(60)).weights[0]
    assert np.count_nonzero(weights[3:]) == np.count_nonzero(weights) == 2
