"""Pearson tests of every feature against every gene, without ever holding all the pairs.

A first pass over blocks of genes counts |r| in fine bins. The counts bound the Benjamini-Hochberg ratio
p·m/rank within each bin, so a second pass need collect only the strongest pairs and the few bins that
could lower their q. The q-values are exact.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import betainc

from histomine.assoc_stats.columns import unit_columns
from histomine.shared.statistics.arrays import Floats, Indices, in_pieces
from histomine.shared.statistics.multiple_testing import q_values

_DEEPEST_SEARCH = 2_000_000
_BINS = 32749  # a prime: no round value of r lies on an edge, where rounding could move it between passes


@dataclass(frozen=True)
class Pairs:
    """Strongest first. `feature` and `gene` are column numbers."""

    feature: Indices
    gene: Indices
    r: Floats
    p: Floats
    q: Floats
    robust_p: Floats
    robust_q: Floats
    tests: int
    passing: int

    def most_robust(self, count: int) -> Indices:
        return np.argsort(self.robust_p, kind="stable")[:count]


def pearson_p(r: Floats, patients: int) -> Floats:
    return np.asarray(betainc((patients - 2) / 2, 0.5, np.maximum((1 - r) * (1 + r), 0)))


def robust_p(effect: Floats, p: Floats, rank_effect: Floats, rank_p: Floats) -> Floats:
    """Small only when the values and their ranks agree, which a few extreme patients cannot bring about."""
    return np.where(effect * rank_effect < 0, 1.0, np.maximum(p, rank_p))


def _bin(strength: NDArray[np.floating]) -> Indices:
    return (strength * _BINS).astype(np.intp)


class _Survey(NamedTuple):
    counts: Indices
    """Pairs by the bin of |r|."""
    robust_counts: Indices
    """Pairs by the bin of the smaller of |r| and the |r| of the feature's ranks."""
    highest: Indices
    """By gene, the bin of its largest |r|."""
    passing: int


def _survey(features: Floats, ranks: Floats, genes: Floats, columns: Indices, min_r: float) -> _Survey:
    rough_ranks = ranks.astype(np.float32)  # they only decide how far down to collect

    def survey(block: Indices) -> _Survey:
        scaled = unit_columns(genes.take(block, axis=1)).T
        strength = np.abs(scaled @ features)
        bins = _bin(strength)
        robust_bins = np.minimum(bins, _bin(np.abs(scaled.astype(np.float32) @ rough_ranks)))
        counts, robust = (np.bincount(each.ravel(), minlength=_BINS + 1) for each in (bins, robust_bins))
        return _Survey(counts, robust, bins.max(axis=1), int(np.count_nonzero(strength >= min_r)))

    counts, robust, highest, passing = zip(
        *in_pieces(lambda at: survey(columns[at]), len(columns)), strict=True
    )
    return _Survey(sum(counts), sum(robust), np.concatenate(highest), sum(passing))


def _sum_from_top(counts: Indices) -> Indices:
    return np.cumsum(counts[::-1])[::-1]


def _wanted_bins(counts: Indices, keep: int, patients: int) -> NDArray[np.bool_]:
    """The bins of the `keep` strongest pairs, and any lower bin that may hold a smaller p/rank."""
    last_rank = _sum_from_top(counts)
    wanted = last_rank - counts < keep
    lower = np.flatnonzero(counts[: wanted.argmax() + 1])
    edge_p = pearson_p(np.arange(lower[-1] + 2) / _BINS, patients)
    at_most, at_least = edge_p[lower] / last_rank[lower], edge_p[lower + 1] / last_rank[lower]
    wanted[lower[at_least < at_most.min()]] = True
    return wanted


def strongest_pairs(
    features: Floats,
    feature_ranks: Floats,
    genes: Floats,
    columns: Indices,
    *,
    min_r: float,
    fewest: int,
    most: int,
) -> Pairs:
    """The pairs with |r| >= `min_r`, cut to `most`, then filled up until they hold the `fewest` most robust.

    Only `columns` of `genes` are tested. They and the features must vary.
    """
    patients, tests = len(features), features.shape[1] * len(columns)
    features, feature_ranks = unit_columns(features), unit_columns(feature_ranks)
    counts, robust_counts, highest, passing = _survey(features, feature_ranks, genes, columns, min_r)
    # On skewed data, thousands of pairs that rest on one patient can stand ahead of the first sound one.
    robust_bin = np.flatnonzero(_sum_from_top(robust_counts) >= min(fewest, tests))[-1]
    keep = max(min(passing, most), min(counts[robust_bin:].sum(), _DEEPEST_SEARCH))
    wanted = _wanted_bins(counts, keep, patients)

    def collect(block: Indices) -> tuple[Indices, Indices, Floats, Floats]:
        scaled = unit_columns(genes.take(block, axis=1)).T
        r = scaled @ features
        gene, feature = hits = np.nonzero(wanted[_bin(np.abs(r))])
        return feature, block[gene], np.clip(r[hits], -1, 1), (scaled @ feature_ranks)[hits]

    columns = columns[highest >= wanted.argmax()]
    found = in_pieces(lambda at: collect(columns[at]), len(columns))
    feature, gene, r, rank_r = map(np.concatenate, zip(*found, strict=True))
    order = np.argsort(-np.abs(r), kind="stable")
    r = r[order]
    p = pearson_p(r, patients)
    skipped = _sum_from_top(np.where(wanted, 0, counts))[_bin(np.abs(r))]
    ratio = p * tests / (np.arange(1, len(p) + 1) + skipped)
    q = np.minimum(np.minimum.accumulate(ratio[::-1])[::-1], 1)

    order, r, p, q = order[:keep], r[:keep], p[:keep], q[:keep]
    robust = robust_p(r, p, rank_r[order], pearson_p(rank_r[order], patients))
    robust_q = np.minimum(q_values(robust) * tests / len(robust), 1)
    return Pairs(feature[order], gene[order], r, p, q, robust, robust_q, tests, passing)
