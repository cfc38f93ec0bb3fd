"""Which features and genes the heat map shows, and in what order."""

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import leaves_list, linkage

from histomine.assoc_stats.correlation import Correlation
from histomine.shared.statistics.arrays import Floats, Indices

_FEATURES, _GENES = 20, 32
_NEAR_COPY_R = 0.95


def _distinct(features: Floats, ranked: Indices) -> Indices:
    """The first of `ranked`, passing over near copies, such as one texture in four directions."""
    kept = list[int]()
    for row in ranked:
        if len(kept) < _FEATURES and (np.abs(features[kept] @ features[row]) < _NEAR_COPY_R).all():
            kept.append(row)
    return np.array(kept)


def _like_with_like(rows: Floats) -> Indices:
    order = leaves_list(linkage(rows, "average", optimal_ordering=True)) if len(rows) > 1 else [0]
    return np.asarray(order, np.intp)


def leading_grid(best_first: pd.DataFrame, correlation: Correlation) -> pd.DataFrame:
    """The best features, their best genes taken in turns, and every correlation between them."""
    features = _distinct(correlation.features, best_first["feature"].unique())
    theirs = best_first[best_first["feature"].isin(features)]
    turn = theirs.groupby("feature").cumcount()
    genes = theirs["gene"].iloc[np.argsort(turn.to_numpy(), kind="stable")].unique()[:_GENES]
    r = correlation.r(genes).T[features]
    rows, columns = _like_with_like(r), _like_with_like(r.T)
    grid = pd.MultiIndex.from_product([features[rows], genes[columns]], names=["feature", "gene"])
    return grid.to_frame(index=False).assign(r=r[np.ix_(rows, columns)].ravel())
