"""Survival curves: over time by Kaplan-Meier, and over a score at one time."""

import numpy as np
from lifelines import KaplanMeierFitter

from histomine.shared.learning.concordance import Z_95
from histomine.shared.statistics.arrays import Flags, Floats, Indices, standardise
from histomine.shared.survival.cox import LARGEST_LOG_RISK, CoxModel
from histomine.shared.survival.follow_up import FollowUp
from histomine.shared.survival.table import Table

_STEPS = 101


def kaplan_meier(time: Floats, event: Flags) -> Table:
    """A first row at time zero, before any event, then one per distinct time. Log-log intervals."""
    times, rank = np.unique(time, return_inverse=True)
    # Ranks from 1 keep events at time zero out of the first row.
    fitted = KaplanMeierFitter().fit(rank + 1, event)
    counts = fitted.event_table[["at_risk", "observed", "censored"]].to_numpy(np.int64).T
    survival = fitted.survival_function_.to_numpy()[:, 0]
    low, high = np.where(survival > 0, fitted.confidence_interval_.to_numpy().T, np.nan)
    return (
        {"time": np.append(0, times)}
        | dict(zip(("at_risk", "events", "censored"), counts, strict=True))
        | {"survival": survival, "survival_low": low, "survival_high": high}
    )


def row_at(curve: Table, times: Floats) -> Indices:
    """The rows of a Kaplan-Meier curve that hold at these times."""
    return np.searchsorted(curve["time"][1:], times, side="right")


def median_follow_up(time: Floats, event: Flags) -> float | None:
    reverse = kaplan_meier(time, ~event)
    reached = reverse["time"][reverse["survival"] <= 0.5 + 1e-12]
    return float(reached[0]) if len(reached) else None


def survival_at(horizon: float, score: Floats, time: Floats, event: Flags) -> Table:
    """By a Cox model on the score alone, with the uncertainty of both its slope and its baseline."""
    model = CoxModel(FollowUp.unadjusted(time, event).given(score))
    reached = time[model.sets.order][model.sets.events] <= horizon
    steps, means = model.likelihood.hazard_steps[0, reached], model.likelihood.means[0, 0, reached]
    values, standardised = (
        np.linspace(scale.min(), scale.max(), _STEPS) for scale in (score, standardise(score))
    )
    log_hazard = np.log(steps.sum()) + model.coefficients[0] * standardised
    shares = steps / steps.sum()
    log_se = np.sqrt(shares @ shares + (standardised - means @ shares) ** 2 * abs(model.covariance[0, 0]))
    log_hazards = log_hazard + Z_95 * log_se * np.array([[0], [1], [-1]])
    survival, low, high = np.exp(-np.exp(np.minimum(log_hazards, LARGEST_LOG_RISK)))
    return {"value": values, "survival": survival, "survival_low": low, "survival_high": high}
