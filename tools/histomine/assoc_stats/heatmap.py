"""Which features and genes the heat map shows, and in what order."""

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import leaves_list, linkage

from histomine.assoc_stats.correlation import Correlation
from histomine.assoc_stats.screen import Survey
from histomine.shared.learning.learner import Singles
from histomine.shared.statistics.arrays import Floats, Indices

_FEATURES, _GENES = 20, 32
_NEAR_COPY_R = 0.95


def _distinct(features: Singles, ranked: Indices) -> Indices:
    """The first of `ranked`, passing over near copies, such as one texture in four directions."""
    kept = list[int]()
    for row in ranked:
        if len(kept) < _FEATURES and (np.abs(features[kept] @ features[row]) < _NEAR_COPY_R).all():
            kept.append(row)
    return np.array(kept)


def _like_with_like(rows: Floats) -> Indices:
    order = leaves_list(linkage(rows, "average", optimal_ordering=True)) if len(rows) > 1 else [0]
    return np.asarray(order, np.intp)


def leading_grid(best_first: pd.DataFrame, values: Correlation, ranks: Survey) -> pd.DataFrame:
    """The best features, their best genes taken in turns, and every correlation between them."""
    features = _distinct(values.features, best_first["feature"].unique())
    theirs = best_first[best_first["feature"].isin(features)]
    turn = theirs.groupby("feature").cumcount()
    genes = theirs["gene"].iloc[np.argsort(turn.to_numpy(), kind="stable")].unique()[:_GENES]
    r, robust_r = (each.r(genes).T[features] for each in (values, ranks.correlation))
    rows, columns = _like_with_like(robust_r), _like_with_like(robust_r.T)
    r, robust_r = (each[np.ix_(rows, columns)].ravel() for each in (r, robust_r))
    grid = pd.MultiIndex.from_product([features[rows], genes[columns]], names=["feature", "gene"])
    return grid.to_frame(index=False).assign(
        r=r, robust_r=robust_r, robust_q=ranks.q(robust_r, ranks.correlation.p(robust_r))
    )
