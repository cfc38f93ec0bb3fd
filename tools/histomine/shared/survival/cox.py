"""Many Cox models at once, by Newton's method with Efron's ties."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from histomine.shared.learning.validation import Target
from histomine.shared.statistics.arrays import Flags, Floats, standardise
from histomine.shared.survival.follow_up import FollowUp
from histomine.shared.survival.risk_sets import RiskSets

_MOST_STEPS = 60
_TOLERANCE = 1e-10
_RIDGE = 1e-11
LARGEST_LOG_RISK = 300


@dataclass(frozen=True)
class Fits:
    """A row per model."""

    coefficients: Floats
    covariance: Floats
    log_likelihood: Floats
    converged: Flags


class Likelihood:
    """The partial likelihood at `coefficients`. `terms` is models x terms x patients, in risk-set order."""

    def __init__(self, terms: Floats, coefficients: Floats, sets: RiskSets) -> None:
        self._terms, self._sets = terms, sets
        log_risk = np.einsum("mt,mtp->mp", coefficients, terms)
        np.clip(log_risk, -LARGEST_LOG_RISK, LARGEST_LOG_RISK, out=log_risk)
        self._risk = np.exp(log_risk)
        totals = sets.sums(self._risk)
        self.value = (log_risk.take(sets.events, axis=-1) - np.log(totals)).sum(axis=-1)
        self.hazard_steps = 1 / totals
        self.means = sets.sums(terms * self._risk[:, None]) * self.hazard_steps[:, None]
        self.schoenfeld = terms.take(sets.events, axis=-1) - self.means

    def expected_events(self, weights: Floats | float = 1) -> Floats:
        return np.asarray(self._risk * self._sets.exposure(self.hazard_steps * weights))

    def information(self, weights: Floats | float = 1) -> Floats:
        """The sum over events, each with its weight, of the terms' covariance in the risk set."""
        squares = (self._terms * self.expected_events(weights)[:, None]) @ self._terms.mT
        return np.asarray(squares - (self.means * weights) @ self.means.mT)


def invert(information: Floats) -> Floats:
    """A term that carries no information gets a huge variance, and stops no other model."""
    ridge = _RIDGE * (1 + np.abs(information)) * np.eye(information.shape[-1])
    return np.asarray(np.linalg.inv(information + ridge))


def newton(terms: Floats, start: Floats, sets: RiskSets) -> Fits:
    """`terms` as for Likelihood, each centred and of about unit spread."""
    count, width = terms.shape[:2]
    fits = Fits(
        np.tile(start, (count, 1)),
        np.zeros((count, width, width)),
        np.full(count, -np.inf),
        np.zeros(count, bool),
    )
    active, step = np.arange(count), np.zeros((count, width))
    for _ in range(_MOST_STEPS):
        at = Likelihood(terms, fits.coefficients[active] + step, sets)
        gradient, covariance = at.schoenfeld.sum(axis=-1), invert(at.information())
        better = at.value >= fits.log_likelihood[active] - 1e-9
        fits.coefficients[active[better]] += step[better]
        fits.covariance[active[better]] = covariance[better]
        fits.log_likelihood[active[better]] = at.value[better]
        step = np.where(better[:, None], np.einsum("mst,mt->ms", covariance, gradient), step / 2)
        done = better & (np.abs(np.vecdot(step, gradient)) < _TOLERANCE)
        fits.coefficients[active[done]] += step[done]
        fits.converged[active[done]] = True
        if done.all():
            break
        if done.any():
            active, step, terms = active[~done], step[~done], terms[~done]
    return fits


class CoxModel:
    """The model that holds a follow-up's covariates, standardised. There may be none."""

    def __init__(self, follow_up: FollowUp) -> None:
        self.follow_up, self.sets = follow_up, follow_up.risk_sets
        standardised = standardise(follow_up.covariates)
        self._terms = standardised[None, :, self.sets.order]
        fit = newton(self._terms, np.zeros(len(standardised)), self.sets)
        self.coefficients, self.covariance = fit.coefficients[0], fit.covariance[0]
        self.converged = bool(fit.converged[0])
        self.likelihood = Likelihood(self._terms, fit.coefficients, self.sets)
        self.log_risk = self.coefficients @ standardised

    @property
    def weights(self) -> Floats:
        """The coefficients in the covariates' own units."""
        return np.asarray(self.coefficients / self.scales)

    @property
    def scales(self) -> Floats:
        """The covariates' standard deviations; infinite for a constant."""
        return np.asarray(np.where(self._terms[0].any(axis=1), self.follow_up.covariates.std(axis=1), np.inf))

    @cached_property
    def expected_events(self) -> Floats:
        return np.asarray(self.likelihood.expected_events()[0, np.argsort(self.sets.order)])

    @property
    def residuals(self) -> Floats:
        """Martingale residuals. A variable's product with them is its Cox score."""
        return np.asarray(self.follow_up.event - self.expected_events)

    @cached_property
    def target(self) -> Target:
        """What is left for a learner to predict."""
        return Target(
            self.follow_up.adjustment,
            lambda training: CoxModel(self.follow_up.subset(training)).residuals[None],
            self.log_risk if len(self.coefficients) else None,
        )

    def extend(self, added: Floats) -> Fits:
        """Fit a larger model per row of `added` (as `terms` of `newton`), whose terms come last."""
        shared = np.broadcast_to(self._terms, (len(added), *self._terms.shape[1:]))
        start = np.append(self.coefficients, np.zeros(added.shape[1]))
        return newton(np.concatenate([shared, added], axis=1), start, self.sets)
