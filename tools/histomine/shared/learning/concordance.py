"""The share of pairs of patients that a score ranks rightly: Harrell's C, and the area under a ROC curve."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from scipy.special import stdtrit

from histomine.shared.statistics.arrays import Flags, Floats, Indices, members

Z_95 = NormalDist().inv_cdf(0.975)
_EVENTS_AT_ONCE = 256


@dataclass(frozen=True)
class Concordance:
    value: float
    """NaN without pairs."""
    influence: Floats
    """Of each patient, by the infinitesimal jackknife."""
    pair_variance: float
    """What each pair adds by itself. The jackknife counts it twice, once for each of the two patients."""

    @property
    def se(self) -> float:
        return float(np.linalg.norm(self.influence))

    def interval(self, inflation: float = 1) -> tuple[float, float]:
        """95%, symmetric in the log odds. NaN when all pairs agree, which gives no measure of spread."""
        # The variance for dyadic data. Half is what lone pairs leave; less could only be chance.
        kept = max(1 - self.pair_variance / (self.se**2 or 1), 0.5)
        low, high = _interval(2 * self.value - 1, 2 * inflation * np.sqrt(kept) * self.influence)
        return (low + 1) / 2, (high + 1) / 2

    def gain_over(self, other: "Concordance", inflation: float = 1) -> tuple[float, float, float]:
        """The difference from another score of the same patients, and its 95% interval."""
        gain = self.value - other.value
        return gain, *_interval(gain, inflation * (self.influence - other.influence))


def _interval(value: float, influence: Floats) -> tuple[float, float]:
    """For a value between -1 and 1, on Fisher's scale. Student's t has as many degrees of freedom as there
    are, in effect, patients who carry the variance: in small sites, few do."""
    squares = influence**2
    if not abs(value) < 1 or squares.sum() < 1e-20:
        return np.nan, np.nan
    margin = (
        stdtrit(squares.sum() ** 2 / (squares @ squares), 0.975) * np.sqrt(squares.sum()) / (1 - value**2)
    )
    return float(np.tanh(np.arctanh(value) - margin)), float(np.tanh(np.arctanh(value) + margin))


def concordance(
    scores: Floats,
    time: Floats,
    event: Flags,
    sites: Indices,
    splits: Indices | None = None,
    weights: Floats | None = None,
) -> Concordance:
    """A pair is an event and a patient of the same site who outlives it; the event should score higher.

    Tied scores count half. Tied events are no pair, and a censoring at an event's time outlives it, so for
    the area under a ROC curve `event` is the class and `time` is all zeros. A pair counts by its event's
    `weights`. With `splits`, `scores` is repeats x patients and pairs lie within a fold: scores of different
    models are not comparable, and pairs across folds would pull the figure down.
    """
    patients = len(time)
    (right, pairs), moments = np.zeros((2, patients)), np.zeros(3)
    for score, split in zip(np.atleast_2d(scores), [0 * sites] if splits is None else splits, strict=True):
        for fold in members(split):
            events = fold[event[fold]]
            for start in range(0, len(events), _EVENTS_AT_ONCE):
                first = events[start : start + _EVENTS_AT_ONCE, None]
                outlives = (time[fold] > time[first]) | ((time[fold] == time[first]) & ~event[fold])
                counts = (outlives & (sites[fold] == sites[first])) * (
                    1.0 if weights is None else weights[first]
                )
                credit = counts * (np.sign(score[first] - score[fold]) + 1) / 2
                moments += np.vdot(credit, credit), np.vdot(credit, counts), np.vdot(counts, counts)
                for total, each in ((pairs, counts), (right, credit)):
                    total[first[:, 0]] += each.sum(axis=1)
                    total[fold] += each.sum(axis=0)
    if not pairs.any():
        return Concordance(np.nan, pairs, 0)
    value = float(right.sum() / pairs.sum())
    count = pairs.sum() / 2
    pair_variance = float(moments @ (1, -2 * value, value**2) / count**2)
    return Concordance(value, (right - value * pairs) / count, pair_variance)
