import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

from histomine.assoc_stats.correlation import Partners
from histomine.assoc_stats.gene_tests import correlate
from histomine.assoc_stats.options import OPTIONS
from histomine.assoc_stats.screen import by_strength, strongest_pairs, survey
from histomine.shared.statistics.adjustment import Adjustment


def screen(features, genes):
    pooled = Adjustment.pooled(features.shape[1])
    features, genes = (values[values.any(axis=1)] for values in (features, genes))
    return correlate(features, Partners(genes, pooled), OPTIONS).rows


@settings(max_examples=20)
@given(
    seed=st.integers(0, 10**6),
    patients=st.integers(8, 200),
    shared=st.sampled_from([0, 0.1, 0.3, 1]),
    keep=st.integers(1, 3000),
)
def test_q_is_benjamini_hochberg_over_all_pairs(seed, patients, shared, keep):
    random = np.random.default_rng(seed)
    factor, pooled = shared * random.normal(size=patients), Adjustment.pooled(patients)
    features, genes = (factor + random.normal(size=(count, patients)) for count in (12, 600))
    genes[1] = genes[0]
    r, p = stats.pearsonr(features[:, None], genes, axis=-1)
    q = stats.false_discovery_control(p, axis=None).reshape(p.shape)
    partners = Partners(genes, pooled)
    values, ranks = survey(partners.of_values(features), 600, 0.5), partners.of_ranks(features, 0)
    pairs = strongest_pairs({"": (values, keep), "robust_": (survey(ranks, 600), 50)}, values.correlation)
    kept = by_strength(pairs, "r", keep)
    assert values.passing == np.sum(np.abs(r) >= 0.5)
    assert_allclose(kept["r"].abs(), np.sort(np.abs(r), axis=None)[::-1][:keep])
    assert_allclose(kept["q"], q[kept["feature"], kept["gene"]], rtol=1e-8)
    excess = pairs["q"] / q[pairs["feature"], pairs["gene"]]
    assert excess.between(1 - 1e-8, 1.01).all()


def test_a_gene_equal_to_a_feature_has_r_one():
    values = np.random.default_rng(0).normal(size=(5, 30))
    best = screen(values, -3 * values)[:5]
    assert_allclose(best[["r", "robust_r"]], -1, rtol=1e-6)
    assert (best["q"] < 1e-60).all()


def test_extreme_patients_fool_p_but_make_no_discovery():
    random = np.random.default_rng(1)
    features, genes = (random.lognormal(0, 2, (count, 65)) for count in (50, 500))
    pairs = screen(
        features * (random.random(features.shape) < 0.1), genes * (random.random(genes.shape) < 0.2)
    )
    assert np.sum(pairs["p"] < 1e-6) > 50
    assert pairs[["q", "robust_q"]].min().min() > 0.05


def test_a_sound_pair_is_found_behind_thousands_that_rest_on_one_patient():
    random = np.random.default_rng(2)
    features, genes = random.normal(size=(150, 300)), random.normal(size=(500, 300))
    features[1:, 0], genes[1:, 0] = 20, 20
    genes[0] += 0.45 * features[0]
    pairs = screen(features, genes)
    assert pairs.loc[pairs["robust_q"] < 0.01, ["feature", "gene"]].to_numpy().tolist() == [[0, 0]]
    assert np.sum(pairs["r"] > pairs["r"].iloc[0]) > 10_000
