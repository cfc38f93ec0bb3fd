"""The partial correlation of each tested variable with the outcome's scores.

With the variable as the response, the test holds its level however the outcome's predictors were chosen.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammainc, gammaincc, ndtri, stdtr

from histomine.cond_test.outcome_model import OutcomeModel
from histomine.shared.statistics.arrays import NEGLIGIBLE, Floats, Indices, without


@dataclass(frozen=True)
class Scores:
    z: Floats
    weights: Floats
    """Variables x patients. The statistic is their product with the outcome's scores, and has variance 1."""


def _allow_for_skew(t: Floats, degrees: int, skew: Floats) -> Floats:
    """The normal deviate with the two-sided p that a Pearson type III distribution gives to `t`.

    Skewness may raise p, but never lowers it.
    """
    tail = np.maximum(stdtr(degrees, -abs(t)), 1e-300)
    shape = 4 / np.maximum(skew**2, 1e-4)
    reach = -ndtri(tail) * np.sqrt(shape)
    p = gammaincc(shape, shape + reach) + gammainc(shape, np.maximum(shape - reach, 0))
    return np.asarray(np.copysign(ndtri(np.maximum(p / 2, tail)), t))


def or_nan(sums_of_squares: Floats) -> Floats:
    """NaN for a variable of which nothing is left."""
    return np.where(sums_of_squares > 1e-6, sums_of_squares, np.nan)


class ScoreTest:
    def __init__(self, outcome: OutcomeModel, removed: Floats, sites: Indices) -> None:
        """`removed` holds orthonormal rows to project out. They span the sites and the predictors."""
        self._outcome, self._removed = outcome, removed
        self._left = without(outcome.scores, removed)
        self._dimensions = removed.shape[1] - len(removed)
        room = 1 - np.vecdot(removed.T, removed.T)
        # The model knows little of the sites, so each site's variance is scaled to what its patients show.
        seen, expected = (
            np.bincount(sites, each) + NEGLIGIBLE for each in (self._left**2, room * outcome.variance)
        )
        scale = (seen / expected / (seen.sum() / expected.sum()))[sites]
        self._variance, self._third_moment = outcome.variance * scale, outcome.third_moment * scale**1.5
        self._centring = outcome.regression(self._variance)
        spent = np.vdot(self._centring, without(outcome.predictors * self._variance, removed))
        self._usual_variance = (room @ self._variance - spent) / self._dimensions

    def judge(self, weights: Floats) -> Scores:
        """For weights whose product with the scores would be a correlation, were all patients alike.

        They aren't: a variable may vary most among those who tell least about the outcome, or the reverse.
        """
        unexplained = np.maximum(1 - (weights @ self._left) ** 2, NEGLIGIBLE)
        centred = weights - weights @ self._centring.T @ self._outcome.predictors
        squares = centred**2
        variance = squares @ self._variance
        skew = (squares * centred) @ self._third_moment / variance**1.5
        inflation = variance / (self._usual_variance * np.vecdot(weights, weights))
        weights = weights * np.sqrt((self._dimensions - 1) / (unexplained * inflation))[:, None]
        return Scores(_allow_for_skew(weights @ self._left, self._dimensions - 1, skew), weights)

    def __call__(self, tested: Floats) -> Scores:
        left = without(tested, self._removed)
        return self.judge(left / np.sqrt(or_nan(np.vecdot(left, left)) * (self._left @ self._left))[:, None])
