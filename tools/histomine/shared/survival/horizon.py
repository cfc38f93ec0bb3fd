"""Predicting survival at one time, and how good such predictions are."""

import numpy as np

from histomine.shared.learning.concordance import concordance
from histomine.shared.statistics.arrays import Flags, Floats, Indices, members
from histomine.shared.survival.cox import LARGEST_LOG_RISK, CoxModel
from histomine.shared.survival.curves import kaplan_meier, row_at
from histomine.shared.survival.follow_up import FollowUp
from histomine.shared.survival.table import Table, stack

_MOST_GROUPS, _FEWEST_PER_GROUP = 5, 25


def log_baseline(horizon: float, log_risk: Floats, follow_up: FollowUp) -> float:
    """The log cumulative hazard at a log risk of zero. `follow_up` has one stratum."""
    sets, shift = follow_up.risk_sets, float(log_risk.max())
    steps = 1 / sets.sums(np.exp(np.maximum(log_risk[sets.order] - shift, -LARGEST_LOG_RISK)))
    hazard = steps[follow_up.time[sets.order][sets.events] <= horizon].sum()
    return float(np.log(hazard) - shift) if hazard else -LARGEST_LOG_RISK


def fit_risk(horizon: float, score: Floats, follow_up: FollowUp) -> tuple[float, float]:
    """Intercept and slope of the log cumulative hazard, by a Cox model on the score alone."""
    slope = float(CoxModel(follow_up.given(score)).weights[0])
    return log_baseline(horizon, slope * score, follow_up), slope


def survival_of(score: Floats, intercept: float, slope: float) -> Floats:
    return np.asarray(np.exp(-np.exp(np.minimum(intercept + slope * score, LARGEST_LOG_RISK))))


class Horizon:
    """Outcomes at one time, which some patient must outlive, weighted for censoring before it."""

    def __init__(self, at: float, time: Floats, event: Flags) -> None:
        self.at, self._time, self._event = at, time, event
        self._failed, self._survived = event & (time <= at), time > at
        # An event comes before a censoring of the same time, so it is not at risk of that censoring.
        censoring = kaplan_meier(np.where(event, np.nextafter(time, -1), time), ~event)
        uncensored = censoring["survival"][row_at(censoring, np.minimum(time, at))]
        self._weights = (self._failed | self._survived) / uncensored

    def auc(self, scores: Floats, strata: Indices, splits: Indices | None = None) -> float:
        """Uno's cumulative/dynamic AUC: how well the scores rank events by now above survivors."""
        order = np.select([self._failed, self._survived], [0.0, 1.0], -1.0)
        return concordance(scores, order, self._failed, strata, splits, self._weights).value

    def brier(self, survival: Floats | None = None) -> float:
        """Graf's. Without predictions, that of the Kaplan-Meier estimate."""
        predicted = self._observed(slice(None))["survival"] if survival is None else survival
        return float(np.mean(self._weights * (self._survived - predicted) ** 2))

    def _observed(self, group: Indices | slice) -> Table:
        curve = kaplan_meier(self._time[group], self._event[group])
        known = curve["time"][-1] >= self.at or curve["survival"][-1] == 0
        row = row_at(curve, np.array([self.at]))
        return {
            name: np.where(known, values[row], np.nan)
            for name, values in curve.items()
            if name.startswith("survival")
        }

    def calibration(self, survival: Floats) -> Table:
        """Kaplan-Meier estimates in quantile groups of the predictions; NaN where follow-up ends earlier."""
        count = min(max(len(survival) // _FEWEST_PER_GROUP, 2), _MOST_GROUPS)
        groups = members(np.searchsorted(np.quantile(survival, np.arange(1, count) / count), survival))
        return stack(
            [
                {"patients": np.array([len(group)]), "predicted": survival[group].mean(keepdims=True)}
                | self._observed(group)
                for group in groups
            ]
        )
