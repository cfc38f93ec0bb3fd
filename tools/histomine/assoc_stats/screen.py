"""Tests of every feature against every gene, without ever holding all the pairs.

A first pass over blocks of genes counts |r| in fine bins. The counts bound the Benjamini-Hochberg ratio
p·m/rank within each bin, so a second pass need collect only the strongest pairs and the few bins that
could lower their q.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from histomine.assoc_stats.correlation import Correlation
from histomine.shared.statistics.arrays import Flags, Floats, Indices, in_pieces

_BINS = 32749  # a prime: no round value of r lies on an edge, where rounding could move it between passes


def _bin(strength: Floats) -> Indices:
    return (strength * _BINS).astype(np.intp)


@dataclass(frozen=True)
class Survey:
    correlation: Correlation
    counts: Indices
    """Pairs by the bin of |r|."""
    highest: Indices
    """By gene, the bin of its largest |r|."""
    passing: int

    @cached_property
    def _last_rank(self) -> Indices:
        return np.cumsum(self.counts[::-1])[::-1]

    @cached_property
    def _ratio_bounds(self) -> Floats:
        """The ratio of each bin's weakest pair lies between these two."""
        bounds, filled = np.full((2, len(self.counts)), np.inf), np.flatnonzero(self.counts)
        edges = np.minimum([filled + 1, filled], _BINS) / _BINS
        bounds[:, filled] = self.correlation.p(edges) * self.counts.sum() / self._last_rank[filled]
        return bounds

    def wanted_bins(self, keep: int) -> Flags:
        """The bins of the `keep` strongest pairs, and any lower bin that may hold a smaller p/rank."""
        strongest = self._last_rank - self.counts < keep
        at_least, at_most = self._ratio_bounds
        return np.asarray(strongest | (at_least < at_most[: strongest.argmax() + 1].min()))

    def q(self, r: Floats, p: Floats) -> Floats:
        """Exact for the kept pairs when `r` holds the wanted bins whole; otherwise a close upper bound."""
        order = np.argsort(-np.abs(r))
        bins = _bin(np.abs(r[order]))
        place_in_bin = np.arange(1, len(r) + 1) - np.searchsorted(-bins, -bins)
        ratio = p[order] * self.counts.sum() / ((self._last_rank - self.counts)[bins] + place_in_bin)
        ratio = np.minimum(ratio, np.minimum.accumulate(self._ratio_bounds[1])[bins])
        q = np.empty(len(r))
        q[order] = np.minimum(np.minimum.accumulate(ratio[::-1])[::-1], 1)
        return q


def survey(correlation: Correlation, genes: int, min_r: float = np.inf) -> Survey:
    """`passing` counts the pairs with |r| >= `min_r`."""

    def count(rows: slice) -> tuple[Indices, Indices, int]:
        strength = np.abs(correlation.r(rows))
        bins = _bin(strength)
        return (
            np.bincount(bins.ravel(), minlength=_BINS + 1),
            bins.max(axis=1),
            int(np.sum(strength >= min_r)),
        )

    counts, highest, passing = zip(*in_pieces(count, genes), strict=True)
    return Survey(correlation, np.sum(counts, axis=0), np.concatenate(highest), sum(passing))


def strongest_pairs(surveys: Mapping[str, tuple[Survey, int]], pooled: Correlation | None) -> pd.DataFrame:
    """At least the given number of the strongest pairs of each survey, with the r, p and q of all surveys.

    The keys are the prefixes of those columns. `feature` and `gene` are row numbers. Without `pooled`,
    its columns repeat those that have no prefix.
    """
    wanted = {prefix: each.wanted_bins(keep) for prefix, (each, keep) in surveys.items()}
    reached = [each.highest >= wanted[prefix].argmax() for prefix, (each, _) in surveys.items()]
    genes = np.flatnonzero(np.any(reached, axis=0))
    correlations = {prefix: each.correlation for prefix, (each, _) in surveys.items()}
    if pooled:
        correlations["pooled_"] = pooled

    def collect(at: slice) -> pd.DataFrame:
        r = {prefix: each.r(genes[at]) for prefix, each in correlations.items()}
        hits = np.nonzero(np.any([bins[_bin(np.abs(r[prefix]))] for prefix, bins in wanted.items()], axis=0))
        found = {f"{prefix}r": values[hits] for prefix, values in r.items()}
        found |= {f"{prefix}p": each.p(found[f"{prefix}r"]) for prefix, each in correlations.items()}
        return pd.DataFrame({"feature": hits[1], "gene": genes[at][hits[0]], **found})

    pairs = pd.concat(in_pieces(collect, len(genes)), ignore_index=True)
    for prefix, (each, _) in surveys.items():
        pairs[f"{prefix}q"] = each.q(*(pairs[prefix + name].to_numpy() for name in "rp"))
    return pairs if pooled else pairs.assign(pooled_r=pairs["r"], pooled_p=pairs["p"])


def by_strength(pairs: pd.DataFrame, column: str, count: int) -> pd.DataFrame:
    return pairs.iloc[np.argsort(-pairs[column].abs().to_numpy(), kind="stable")[:count]]
