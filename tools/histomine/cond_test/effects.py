"""The effect on log time: the multiple of a variable that, taken off log time, zeroes its statistic."""

import numpy as np
from scipy.special import ndtri

from histomine.cond_test.outcome_model import OutcomeModel, rank_scores
from histomine.cond_test.problem import Problem
from histomine.cond_test.score_test import Scores
from histomine.shared.statistics.arrays import Floats

_SHORTEST_SECANT = 3
"""In standard errors. The statistic is a step function, and an interval needs its slope over this reach."""
_QUANTILE = float(ndtri(0.975))
_GOLDEN_RATIO = (1 + 5**0.5) / 2


def _spread_ties(problem: Problem) -> Floats:
    """Shifts in log time that spread tied events back towards the previous time.

    Left tied, they would all change ranks at the smallest effect, and shrink the estimate.
    """
    distinct, group, counts = np.unique(problem.log_time, return_inverse=True, return_counts=True)
    gap_share = -np.expm1(-np.diff(distinct, prepend=-np.inf))[group]
    position = np.arange(1, len(group) + 1) * _GOLDEN_RATIO % 1
    shifts: Floats = np.log1p(-position * gap_share * (problem.event & (counts[group] > 1)))
    return shifts


class Effects:
    def __init__(self, problem: Problem, outcome: OutcomeModel) -> None:
        self._event, self._outcome = problem.event, outcome
        self._residuals = outcome.residuals + _spread_ties(problem)
        self._null_scores = rank_scores(self._residuals, self._event)
        self._regression = outcome.regression(outcome.sensitivity)
        # The fitted scale is too small by the share of events that the fit has spent, and that sets how far
        # censored times are carried forward.
        spent, patients = len(outcome.predictors), len(problem.event)
        self._shrinkage = np.sqrt((1 - spent / problem.event.sum()) / (1 - spent / patients))

    def _slopes(self, tested: Floats, weights: Floats, fall: Floats, shortest: float) -> Floats:
        """Of the secant from no effect to the one that lowers the statistic by `fall`, or by `shortest`."""
        slope = abs(np.vecdot(weights, tested * self._outcome.sensitivity))
        target = np.copysign(np.maximum(abs(fall), shortest), fall)
        rows = np.flatnonzero(np.isfinite(fall))
        for _ in range(8):
            effect = target[rows] / slope[rows]
            moved = rank_scores(self._residuals - effect[:, None] * tested[rows], self._event)
            reached = np.vecdot(weights[rows], self._null_scores - moved) / target[rows]
            slope[rows] *= reached.clip(1 / 3, 3)
            rows = rows[(abs(reached - 1) > 0.01) & (abs(fall[rows]) > shortest)]
        return np.asarray(slope * self._shrinkage)

    def intervals(self, tested: Floats, scores: Scores) -> tuple[Floats, Floats, Floats]:
        """The standard error, of which the estimate is `z`, and the 95% limits: they exclude 0 if p < 0.05.

        A skewed variable's statistic flattens as the effect grows, so the limit near 0 has its own secant.
        """
        # The outcome's predictors have taken up their part of the effect already.
        tested = tested - tested @ self._regression.T @ self._outcome.predictors
        z, statistic = scores.z, scores.weights @ self._outcome.scores
        deflation = np.divide(statistic, z, out=np.ones(len(z)), where=abs(z) > 1e-3)
        se = deflation / self._slopes(tested, scores.weights, statistic, _SHORTEST_SECANT)
        sign, clear = np.copysign(1, z), abs(z) > _QUANTILE
        near, far = (z - sign * _QUANTILE) * se, (z + sign * _QUANTILE) * se
        fall = (statistic - sign * _QUANTILE * deflation)[clear]
        inverted = abs(fall) / self._slopes(tested[clear], scores.weights[clear], fall, 1)
        near[clear] = sign[clear] * np.minimum(inverted, abs(near[clear]))
        return se, np.minimum(near, far), np.maximum(near, far)
