import numpy as np
import pytest
from scipy.stats import zscore

from histomine.shared.statistics.arrays import in_pieces, span, standardise, without


@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
@pytest.mark.parametrize("axis", [0, -1])
def test_standardise_equals_scipy_at_any_scale(scale, axis):
    values = np.random.default_rng(0).normal(size=(5, 9))
    np.testing.assert_allclose(standardise(values * scale, axis), zscore(values, axis))


def test_a_constant_becomes_zeros_whatever_its_rounding():
    assert not standardise(np.array([[0.3, 0.1 + 0.2, 0.3], [0, 0, 0]])).any()


def test_pieces_cover_everything_once_and_nothing_is_one_piece():
    assert in_pieces(lambda piece: "abcde"[piece], 5, 2) == ["ab", "cd", "e"]
    assert in_pieces(lambda piece: ""[piece], 0) == [""]


def test_residuals_equal_least_squares_on_collinear_terms():
    terms, rows = np.random.default_rng(0).normal(size=(2, 3, 20))
    expected = rows - np.linalg.lstsq(terms.T, rows.T)[0].T @ terms
    np.testing.assert_allclose(without(rows, span(np.vstack([terms, terms.sum(axis=0)]))), expected)
