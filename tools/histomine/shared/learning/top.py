"""The score of Popovici et al.: the mean of the strongest features, standardised and aligned in sign."""

from dataclasses import dataclass

import numpy as np

from histomine.shared.learning.learner import LinearScore, directions
from histomine.shared.statistics.adjustment import Adjustment
from histomine.shared.statistics.arrays import Floats, Indices


def _distinct(rows: Floats) -> Indices:
    """The rows that vary, less those that repeat an earlier one up to sign."""
    prints = rows @ np.random.default_rng(0).standard_normal((rows.shape[1], 2))
    first = np.unique(np.abs(prints).round(7), axis=0, return_index=True)[1]
    return np.sort(first[prints[first].any(axis=1)])


@dataclass(frozen=True)
class TopFeatures:
    top: int
    trim: float
    among: Indices | None = None
    """The rows to choose from; all by default."""

    def fit(self, features: Floats, targets: Floats, adjustment: Adjustment) -> LinearScore:
        """Features are ranked by their partial correlation with the target."""
        scaling, rows, _ = directions(features, adjustment, self.trim)
        usable = _distinct(rows) if self.among is None else self.among[_distinct(rows[self.among])]
        products = targets.astype(np.float32) @ rows[usable].T.astype(np.float32)
        sizes, each = np.abs(products), np.arange(len(targets))
        chosen = np.empty((min(self.top, len(usable)), len(targets)), np.intp)
        for best in chosen:
            best[:] = sizes.argmax(axis=1)
            sizes[each, best] = -1
        weights = np.zeros((len(targets), len(features)), np.float32)
        weights[each, usable[chosen]] = np.where(products[each, chosen] < 0, -1, 1)
        return LinearScore(scaling, weights, usable[chosen].T)
