"""The accelerated failure time model of the outcome, and its rank scores."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from histomine.shared.statistics.arrays import Flags, Floats

RHO = 0.5
"""Of the Harrington-Fleming family: halfway between the log-rank test (0) and Wilcoxon's (1), which is
close to the best test for Weibull and for log-normal times alike."""


_RIDGE = 0.1
"""Keeps the fit bounded when a predictor separates the events from the rest."""


@dataclass(frozen=True)
class OutcomeModel:
    """The arrays have a value per patient."""

    predictors: Floats
    """Orthonormal rows, the intercept among them."""
    residuals: Floats
    """Log time less the linear predictor."""
    scores: Floats
    """Positive for a longer survival than the predictors explain."""
    sensitivity: Floats
    """The derivative of the score by log time."""
    variance: Floats
    """Of the score, given the patient's risk and length of follow-up but not the outcome."""
    third_moment: Floats

    def regression(self, weights: Floats) -> Floats:
        """The matrix that takes a row to its weighted least-squares coefficients on the predictors."""
        weighted = self.predictors * weights
        return np.asarray(np.linalg.lstsq(weighted @ self.predictors.T, weighted)[0], dtype=np.float64)


def rank_scores(residuals: Floats, event: Flags) -> Floats:
    """Weighted log-rank scores of each row of residuals. Ties fall in any order."""
    order = np.argsort(residuals, axis=-1)
    scores = np.empty(residuals.shape)
    np.put_along_axis(scores, order, _ordered_scores(event[order]), axis=-1)
    return scores


def _ordered_scores(event: Flags) -> Floats:
    hazard = event / np.arange(event.shape[-1], 0, -1)
    weight = np.exp(-RHO * (np.cumsum(hazard, axis=-1) - hazard))
    return np.cumsum(weight * hazard, axis=-1) - event * weight


def tied_rank_scores(residuals: Floats, event: Flags) -> Floats:
    """Events come before censorings at a tie, and tied patients share the mean of their scores."""
    _, group = np.unique(np.column_stack([residuals.round(9), ~event]), axis=0, return_inverse=True)
    order = np.argsort(group)
    return (np.bincount(group[order], _ordered_scores(event[order])) / np.bincount(group))[group]


def _maximise(design: Floats, event: Flags) -> tuple[Floats, Floats]:
    """Newton's method, for errors u = parameters @ design whose survival function is (1 + RHO e^u)^(-1/RHO).

    The last parameter is 1/scale, which makes the likelihood concave.
    """
    events, power = event.sum(), event + 1 / RHO

    def likelihood(parameters: Floats) -> float:
        u = parameters @ design
        terms = event * u - power * np.logaddexp(0, u + np.log(RHO))
        return float(terms.sum() + events * np.log(parameters[-1]) - _RIDGE * parameters @ parameters / 2)

    parameters = np.eye(len(design))[-1]
    for _ in range(100):
        share = expit(parameters @ design + np.log(RHO))
        information = power * share * (1 - share)
        gradient = design @ (event - power * share) - _RIDGE * parameters
        gradient[-1] += events / parameters[-1]
        hessian = (design * information) @ design.T + _RIDGE * np.eye(len(design))
        hessian[-1, -1] += events / parameters[-1] ** 2
        step = np.linalg.solve(hessian, gradient)
        if gradient @ step < 1e-10:
            break
        while step[-1] <= -parameters[-1] or likelihood(parameters + step) < likelihood(parameters):
            step /= 2
        parameters = parameters + step
    return parameters, information


def _end_of_follow_up(log_time: Floats, event: Flags) -> Floats:
    """When each patient was censored; after an event, the median time at which that would have happened."""
    order = np.lexsort((~event, log_time))
    hazard = np.cumsum(~event[order] / np.arange(len(event), 0, -1))
    halved = np.searchsorted(hazard, hazard + np.log(2)).clip(max=len(event) - 1)
    return np.where(event, log_time[order][halved][np.argsort(order)], log_time)


def _score_moments(weight: Floats) -> tuple[Floats, Floats]:
    """Second and third, for follow-up that ends where survival^RHO has fallen to `weight`.

    With w = survival^RHO, an event scores (1 - w)/RHO - w and a censoring (1 - w)/RHO.
    """
    event_score = np.polynomial.Polynomial([1 / RHO, -1 / RHO - 1])
    density = np.polynomial.Polynomial.basis(round(1 / RHO) - 1) / RHO
    second, third = (
        -(event_score**k * density).integ(lbnd=1)(weight) + ((1 - weight) / RHO) ** k * weight ** (1 / RHO)
        for k in (2, 3)
    )
    return second, third


def fit_outcome(log_time: Floats, event: Flags, basis: Floats) -> OutcomeModel:
    """`basis` holds the predictors as orthonormal rows, and spans the intercept."""
    unit_variance = basis * np.sqrt(len(event))
    centred, spread = log_time - log_time.mean(), log_time.std()
    parameters, information = _maximise(np.vstack([-unit_variance, centred / spread]), event)
    scale = spread / parameters[-1]
    linear_predictor = scale * parameters[:-1] @ unit_variance
    residuals = centred - linear_predictor
    horizon = (_end_of_follow_up(centred, event) - linear_predictor) / scale
    variance, third_moment = _score_moments(expit(-horizon - np.log(RHO)))
    scores = tied_rank_scores(residuals, event)
    return OutcomeModel(basis, residuals, scores, information / scale, variance, third_moment)
