"""A Cox model and a log-rank test for each of many variables."""

from collections.abc import Callable

import numpy as np
from scipy.special import erfc

from histomine.shared.learning.concordance import Z_95
from histomine.shared.learning.learner import quantiles
from histomine.shared.statistics.arrays import Flags, Floats, in_pieces, standardise
from histomine.shared.survival.cox import CoxModel, Fits
from histomine.shared.survival.risk_sets import RiskSets
from histomine.shared.survival.table import Table, stack

_PIECE_VALUES = 1 << 18
NO_INFORMATION = 1e4
"""A variance of the log hazard ratio above this means that the data don't bound it."""


def logrank_z(high: Flags, sets: RiskSets) -> Floats:
    """Positive when the high group has more events than expected; NaN when there is nothing to compare."""
    member = high.take(sets.order, axis=-1).astype(float)
    at_risk = sets.reduce(np.add, np.ones(len(sets.order)))
    share = sets.reduce(np.add, member) / at_risk
    excess = (member.take(sets.events, axis=-1) - share).sum(axis=-1)
    variance = np.vecdot(share * (1 - share), (at_risk - sets.tie_size) / np.maximum(at_risk - 1, 1))
    return np.asarray(excess / np.sqrt(np.where(variance > 0, variance, np.nan)))


def chi2_p(statistic: Floats) -> Floats:
    """On one degree of freedom."""
    return np.asarray(erfc(np.sqrt(np.maximum(statistic, 0) / 2)))


def _bounded(fits: Fits) -> Flags:
    variance = fits.covariance[:, -1, -1]
    return np.asarray(fits.converged & (variance > 0) & (variance < NO_INFORMATION))


def _monotone(ordered: Floats, sets: RiskSets) -> Flags:
    """Whether every event has the highest value of its risk set, or every event the lowest."""
    at_events = ordered[:, sets.events]
    highest = (at_events == sets.reduce(np.maximum, ordered)).all(axis=1)
    lowest = (at_events == sets.reduce(np.minimum, ordered)).all(axis=1)
    return np.asarray(highest != lowest)


def cox_tests(variables: Floats, model: CoxModel) -> Table:
    """Add each variable to the model. `log_hr` and `se` are per interquartile range."""
    ordered = variables.take(model.sets.order, axis=1)
    least, lower, median, upper, most = quantiles(ordered, 0, 0.25, 0.5, 0.75, 1)
    constant, zero_iqr = most == least, upper == lower
    scale = np.where(constant, 1, np.where(zero_iqr, most - least, upper - lower))
    fits = model.extend(((ordered - median[:, None]) / scale[:, None])[:, None])

    status = np.where(zero_iqr, "zero_iqr", "ok").astype(object)
    # A likelihood that levels off at infinity leaves a large variance, so only those fits need the check.
    doubtful = np.flatnonzero(~_bounded(fits) | (fits.covariance[:, -1, -1] > 1))
    status[doubtful] = np.select(
        [
            constant[doubtful],
            model.follow_up.explains(variables[doubtful]),
            _monotone(ordered[doubtful], model.sets),
            ~_bounded(fits)[doubtful],
        ],
        ["constant", "collinear", "monotone", "not_converged"],
        status[doubtful],
    )
    ok = status == "ok"
    log_likelihood = np.where(ok | (status == "zero_iqr"), fits.log_likelihood, np.nan)
    return {
        "log_hr": np.where(ok, fits.coefficients[:, -1], np.nan),
        "se": np.sqrt(np.where(ok, fits.covariance[:, -1, -1], np.nan)),
        "log_likelihood": log_likelihood,
        "p": chi2_p(2 * (log_likelihood - model.likelihood.value)),
        "median": median,
        "status": status,
    }


def hazard_ratios(tests: Table, critical_z: float = Z_95) -> Table:
    margin = critical_z * tests["se"]
    return {
        "hr": np.exp(tests["log_hr"]),
        "hr_low": np.exp(tests["log_hr"] - margin),
        "hr_high": np.exp(tests["log_hr"] + margin),
    }


def _for_all(test: Callable[[Floats], Table], variables: Floats) -> Table:
    """In pieces that are small enough to stay in the CPU's cache."""
    size = max(_PIECE_VALUES // variables.shape[1], 32)
    return stack(in_pieces(lambda rows: test(np.ascontiguousarray(variables[rows])), len(variables), size))


def screen(variables: Floats, model: CoxModel) -> Table:
    """`cox_tests`, and the log-rank test of the patients below the median against the rest."""

    def test(piece: Floats) -> Table:
        tests = cox_tests(piece, model)
        return tests | {"logrank_p": chi2_p(logrank_z(piece >= tests["median"][:, None], model.sets) ** 2)}

    return _for_all(test, variables)


def interaction_screen(variables: Floats, model: CoxModel) -> Table:
    """`cox_tests`, and the test of each variable's product with the model's last covariate."""
    partner = standardise(model.follow_up.covariates[-1])[model.sets.order]

    def test(piece: Floats) -> Table:
        tests = cox_tests(piece, model)
        ordered = standardise(piece.take(model.sets.order, axis=1))
        fits = model.extend(np.stack([ordered, ordered * partner], axis=1))
        gain = np.where(_bounded(fits), fits.log_likelihood - tests["log_likelihood"], np.nan)
        return tests | {"interaction_p": chi2_p(2 * gain)}

    return _for_all(test, variables)
