"""Partial correlations, of values and of ranks, as products of rows of length one."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import stdtr
from scipy.stats import rankdata

from histomine.shared.command.stage import LEVEL
from histomine.shared.learning.learner import Singles
from histomine.shared.statistics.adjustment import Adjustment
from histomine.shared.statistics.arrays import Floats, Indices, in_pieces, members, standardise
from histomine.shared.statistics.ranks import normal_scores

FEWEST_DIMENSIONS = 4
"""Patients, less the sites and covariate terms."""


@dataclass(frozen=True)
class Correlation:
    features: Singles
    partners: Callable[[Indices | slice], Singles]
    """These rows of the genes, or of whatever else the features are tested against."""
    df: int

    def r(self, rows: Indices | slice) -> Floats:
        """Partners x features, worked out in the features' precision."""
        r = self.partners(rows).astype(self.features.dtype, copy=False) @ self.features.T
        return np.asarray(np.clip(r, -1, 1, out=r), np.float64)

    def p(self, r: Floats) -> Floats:
        with np.errstate(divide="ignore"):
            return np.asarray(2 * stdtr(self.df, -np.abs(r) * np.sqrt(self.df / ((1 - r) * (1 + r)))))


def _untied(features: Floats, seed: int) -> Floats:
    """Shared ranks would leave a mostly absent feature as skewed as before, and its tests as fragile."""
    shuffle = np.random.default_rng(seed).spawn(1)[0].permutation(features.shape[1])
    return np.asarray(rankdata(features[:, shuffle], "ordinal", axis=1)[:, np.argsort(shuffle)])


def _for_ranks(adjustment: Adjustment) -> Adjustment:
    """Ranking bends a straight relation with a skewed covariate, so the covariate's own scores go in too."""
    return Adjustment(adjustment.sites, np.vstack([adjustment.terms, normal_scores(adjustment.terms)]))


def _unit_scores(values: Floats, given: Adjustment) -> Floats:
    """Effects don't quite add up on ranks, so powers of the fit go out too, as in Ramsey's RESET."""
    left = given.unit(scores := normal_scores(values))
    if len(given.terms):
        fit = standardise(scores - given.residuals(scores))
        square, cube = given.unit(fit * fit), given.unit(fit * fit * fit)
        for bend in square, given.unit(cube - square * np.vecdot(square, cube)[:, None]):
            left -= bend * np.vecdot(bend, left)[:, None]
        left = given.unit(left)
    return left


def unit_block(values: Floats, adjustment: Adjustment) -> Floats:
    """For the methods that seek what many variables share. With covariates it is made from ranks, since what
    skewed values would share is the curve of their relation with a covariate."""
    return _unit_scores(values, _for_ranks(adjustment)) if len(adjustment.terms) else adjustment.unit(values)


def confirmed(q: Floats, robust_q: Floats) -> Floats:
    """A significant q that the ranks don't bear out gives way to theirs.

    On real genes, one patient who is extreme in two variables makes a false discovery in nearly every cohort.
    """
    return np.where((q < LEVEL) & (robust_q >= LEVEL), robust_q, q)


@dataclass(frozen=True)
class Partners:
    """Genes, set scores or a group, ready for any number of features."""

    values: Floats
    adjustment: Adjustment

    @cached_property
    def pooled(self) -> "Partners | None":
        """With no sites or covariates; None when there are none anyway."""
        return (
            None
            if self.adjustment.is_pooled
            else Partners(self.values, Adjustment.pooled(self.values.shape[1]))
        )

    @property
    def for_sums(self) -> "Partners":
        """A sum gathers the curve that its parts share with a covariate, so its tests allow for one."""
        return Partners(self.values, _for_ranks(self.adjustment)) if len(self.adjustment.terms) else self

    def of_values(self, features: Floats) -> Correlation:
        """Pearson's."""
        unit = self.adjustment.unit
        return Correlation(
            unit(features), lambda rows: unit(self.values[rows]), self.adjustment.dimensions - 1
        )

    @cached_property
    def _ranked(self) -> tuple[Adjustment, Singles]:
        given, scores = _for_ranks(self.adjustment), np.empty(self.values.shape, np.float32)
        in_pieces(lambda at: np.copyto(scores[at], _unit_scores(self.values[at], given)), len(scores))
        return given, scores

    def of_ranks(self, features: Floats, seed: int) -> Correlation:
        """Of normal scores. The features' residuals are ranked again in each site, to one variance in all.

        Then no patient and no site can carry a test, however skewed or unevenly spread the partner is.
        """
        given, partners = self._ranked

        def scores(at: slice) -> Singles:
            left = given.residuals(normal_scores(_untied(features[at], seed)))
            for site in members(given.sites):
                left[:, site] = standardise(normal_scores(left[:, site])) * np.sqrt(1 - 1 / len(site))
            return given.unit(left).astype(np.float32)

        ranked = np.vstack(in_pieces(scores, len(features)))
        return Correlation(ranked, partners.__getitem__, max(given.dimensions - 1, 1))
