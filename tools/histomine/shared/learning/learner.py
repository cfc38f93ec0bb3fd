"""What a learner is, and the linear score that it returns."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from histomine.shared.statistics.adjustment import Adjustment
from histomine.shared.statistics.arrays import NEGLIGIBLE, Floats, Indices, standardise

Singles = NDArray[np.floating[Any]]
"""Learners work in single precision, which halves their time."""


class Scaling(NamedTuple):
    """A value per feature."""

    low: Floats
    high: Floats
    mean: Floats
    sd: Floats

    def apply(self, features: Floats) -> Floats:
        scaled = _clipped(features, self.low, self.high)
        scaled -= self.mean[:, None]
        scaled /= self.sd[:, None]
        return scaled


@dataclass(frozen=True)
class LinearScore:
    scaling: Scaling
    weights: Singles
    """Targets x features. Only their proportions within a row mean anything."""
    ranking: Indices | None = None
    """Targets x chosen features, strongest first, where the weights are alike and don't tell."""

    def predict(self, features: Floats) -> Singles:
        """Targets x patients, from features x patients."""
        return self.weights @ self.scaling.apply(features).astype(self.weights.dtype, copy=False)


class Learner(Protocol):
    def fit(self, features: Floats, targets: Floats, adjustment: Adjustment) -> LinearScore:
        """A score for each row of `targets`, learned apart, from what `adjustment` leaves unexplained."""


def quantiles(variables: Floats, *shares: float) -> list[Floats]:
    """As numpy's and R's default, from one sort, which is several times faster than `np.quantile`."""
    ordered = np.sort(variables, axis=-1)
    found = []
    for share in shares:
        position = share * (ordered.shape[-1] - 1)
        below, above = ordered[..., int(position)], ordered[..., int(np.ceil(position))]
        found.append(below + (above - below) * (position % 1))
    return found


def _clipped(features: Floats, low: Floats, high: Floats) -> Floats:
    clipped: Floats = np.maximum(features, low[:, None])
    return np.minimum(clipped, high[:, None], out=clipped)


class Directions(NamedTuple):
    scaling: Scaling
    rows: Floats
    """What the adjustment leaves of each scaled feature, at unit length; zeros where that is nothing."""
    length: Floats
    """What each row was divided by; infinite where nothing is left."""


def directions(features: Floats, adjustment: Adjustment, trim: float) -> Directions:
    low, high = quantiles(features, trim, 1 - trim)
    trimmed = _clipped(features, low, high)
    scaled = standardise(trimmed)
    span = np.ptp(scaled, axis=1)
    sd = np.divide(high - low, span, out=np.ones(len(span)), where=span > 0)
    rows = adjustment.residuals(scaled)
    squares = np.vecdot(rows, rows)
    length = np.sqrt(np.where(squares > NEGLIGIBLE * rows.shape[1], squares, np.inf))
    rows /= length[:, None]
    return Directions(Scaling(low, high, trimmed.mean(axis=1), sd), rows, length)
