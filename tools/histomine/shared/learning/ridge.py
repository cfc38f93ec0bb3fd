"""The default learner: a Bayesian ridge regression on each block of features, and a sparse part.

Penalties and weights come from marginal likelihoods, so there is no inner search, and one eigendecomposition
per block serves any number of targets. Features and targets have unit length throughout. "Evidence" is a log
Bayes factor against no effect.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import reduce

import numpy as np
from scipy.linalg import eigh
from scipy.special import expit

from histomine.shared.learning.learner import LinearScore, Singles, directions
from histomine.shared.statistics.adjustment import Adjustment
from histomine.shared.statistics.arrays import Floats, Indices

# The share of the target's variance that a block explains: a priori, its square root is uniform.
_SHARES = ((np.arange(20) + 0.5) / 20) ** 2
# The prior variance of one strong feature's effect, in units of the noise's.
_STRONG_EFFECT = 0.1
# A priori, an effect is ten times as likely to be spread over a block as to lie in one feature.
_SPARSE_LOG_ODDS = math.log(0.1)
# Odds are kept within exp(±30), since subnormal numbers slow a matrix product down many times.
_CERTAIN = 30


def _average(evidence: Singles) -> tuple[Singles, Singles]:
    """Of equally likely hypotheses in the columns: their posterior probabilities, and the joint evidence."""
    best = evidence.max(axis=1, keepdims=True)
    odds = np.exp(np.maximum(evidence - best, -_CERTAIN))
    total = odds.sum(axis=1, keepdims=True)
    return odds / total, best + np.log(total / evidence.shape[1])


def _probability(log_odds: Singles) -> Singles:
    return np.asarray(expit(log_odds.clip(-_CERTAIN, _CERTAIN)))


class _Ridge:
    """One block, decomposed by the smaller of its two Gram matrices."""

    def __init__(self, rows: Singles, freedom: int) -> None:
        wide = len(rows) > rows.shape[1]
        spectrum, axes = eigh(rows.T @ rows if wide else rows @ rows.T, driver="evd", check_finite=False)
        spectrum = spectrum.clip(0)
        variances = (_SHARES / (1 - _SHARES) * freedom / spectrum.sum()).astype(np.float32)[:, None]
        self._freedom, self._axes = freedom, axes if wide else rows.T @ axes
        self._to_features = [axes.T, rows.T] if wide else [axes.T]
        self._gains = variances / (1 + variances * spectrum)
        self._fitted_shares = self._gains * spectrum if wide else self._gains
        self._log_determinants = np.log1p(variances * spectrum).sum(axis=1)

    def _posterior(self, along: Singles) -> tuple[Singles, Singles]:
        explained = (along**2 @ self._fitted_shares.T).clip(max=1 - 1e-6)
        return _average(-(self._log_determinants + self._freedom * np.log1p(-explained)) / 2)

    def evidence(self, targets: Singles) -> Singles:
        return self._posterior(targets @ self._axes)[1]

    def solve(self, targets: Singles) -> tuple[Singles, Singles]:
        """The posterior mean of the weights, over the penalty too, and the evidence."""
        along = targets @ self._axes
        posterior, evidence = self._posterior(along)
        return reduce(np.matmul, self._to_features, along * (posterior @ self._gains)), evidence


def _sparse(rows: Singles, targets: Singles, freedom: int, rival: Singles) -> tuple[Singles, Singles]:
    """Each feature's own slope, times its probability under a spike-and-slab prior that expects one effect.

    Strong features may repeat one another, so their sum is rescaled by regression. It counts by the
    probability of a single effect in an unknown place, against the `rival` evidence. Returns the weights,
    and the fitted values.
    """
    weights = targets @ rows.T
    shrinkage = _STRONG_EFFECT * freedom / (1 + _STRONG_EFFECT * freedom)
    # In place, since this is most of a permutation test: from squared correlations to Bayes factors.
    factors = np.square(weights)
    factors *= -shrinkage
    factors += 1
    np.log(factors, out=factors)
    factors *= -freedom / 2
    factors += np.float32(np.log1p(-shrinkage) / 2)
    beyond = np.maximum(factors.max(axis=1, keepdims=True) - _CERTAIN, 0)
    np.exp(np.minimum(factors, _CERTAIN, out=factors), out=factors)
    evidence = np.log(factors.mean(axis=1, keepdims=True)) + beyond
    weights *= factors
    factors += len(rows)
    weights /= factors
    fitted = weights @ rows
    slope = shrinkage * np.vecdot(fitted, targets) / np.maximum(np.vecdot(fitted, fitted), 1e-30)
    scale = slope[:, None] * _probability(evidence - rival + _SPARSE_LOG_ODDS)
    weights *= scale
    return weights, fitted * scale


@dataclass(frozen=True)
class BlockRidge:
    blocks: Mapping[str, Indices]
    """The rows of the features that make up each block, ascending."""
    trim: float

    def fit(self, features: Floats, targets: Floats, adjustment: Adjustment) -> LinearScore:
        """Each block is fitted to what the sparse part leaves, and counts by log(1 + its Bayes factor)."""
        scaling, precise, length = directions(features, adjustment, self.trim)
        rows, unit = precise.astype(np.float32), adjustment.unit(targets).astype(np.float32)
        blocks = [block for block in self.blocks.values() if np.isfinite(length[block]).any()]
        if not blocks:
            return LinearScore(scaling, np.zeros((len(targets), len(features)), np.float32))
        ridges = [_Ridge(rows[block], adjustment.dimensions) for block in blocks]
        _, dense_evidence = _average(np.hstack([ridge.evidence(unit) for ridge in ridges]))
        weights, fitted = _sparse(rows, unit, adjustment.dimensions, dense_evidence)

        size = np.linalg.norm(unit - fitted, axis=1, keepdims=True).clip(1e-6)
        dense, evidence = zip(*(ridge.solve((unit - fitted) / size) for ridge in ridges), strict=True)
        shares = np.logaddexp(0, np.hstack(evidence).clip(-_CERTAIN))
        shares *= size / np.maximum(shares.sum(axis=1, keepdims=True), 1)
        for block, part, share in zip(blocks, dense, shares.T, strict=True):
            is_run = block[-1] - block[0] + 1 == len(block)  # a slice is ten times faster
            weights[:, slice(block[0], block[-1] + 1) if is_run else block] += share[:, None] * part
        weights /= length.astype(np.float32)
        return LinearScore(scaling, weights)
