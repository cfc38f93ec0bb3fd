import numpy as np
from numpy.testing import assert_allclose

from histomine.shared.statistics.adjustment import Adjustment

SITES = np.array([0] * 12 + [4] * 7 + [9])


def test_products_are_partial_correlations_and_collinear_terms_cost_nothing():
    values = np.random.default_rng(0).normal(size=(3, 20))
    adjustment = Adjustment(SITES, np.array([values[2], 3 * values[2], SITES == 4]))
    x, y = adjustment.unit(values[:2])
    precision = np.linalg.inv(np.cov([*values, SITES == 4, SITES == 9]))
    assert_allclose(x @ y, -precision[0, 1] / np.sqrt(precision[0, 0] * precision[1, 1]))
    assert adjustment.dimensions == 16


def test_nothing_is_left_of_a_variable_that_the_site_decides():
    assert not Adjustment(SITES, np.empty((0, 20))).unit(np.array([0.1 * SITES + 7])).any()


def test_shuffles_stay_within_sites_and_reach_every_order():
    sites = np.array([3, 1, 3, 0, 1, 3])
    orders = np.array([*Adjustment(sites, np.empty((0, 6))).shuffles(200, np.random.default_rng(0))])
    assert (sites[orders] == sites).all()
    assert len(np.unique(orders, axis=0)) == 6 * 2
