"""Which features and genes the heat map shows, and in what order."""

from itertools import chain, zip_longest

import numpy as np
from scipy.cluster.hierarchy import leaves_list, linkage

from histomine.assoc_stats.columns import unit_columns
from histomine.assoc_stats.pearson import Pairs
from histomine.shared.statistics.arrays import Floats, Indices

_FEATURES, _GENES = 20, 32
_NEAR_COPY_R = 0.95


def _distinct(features: Floats, ranked: Indices) -> Indices:
    """The first of `ranked`, passing over near copies, such as one texture in four directions."""
    scaled, kept = unit_columns(features[:, ranked]), list[int]()
    for column in range(len(ranked)):
        if len(kept) < _FEATURES and (np.abs(scaled[:, column] @ scaled[:, kept]) < _NEAR_COPY_R).all():
            kept.append(column)
    return ranked[kept]


def _like_with_like(rows: Floats) -> Indices:
    return leaves_list(linkage(rows, "average", optimal_ordering=True)) if len(rows) > 1 else np.arange(1)


def leading_grid(pairs: Pairs, features: Floats, genes: Floats) -> tuple[Indices, Indices, Floats]:
    """The best features, their best genes taken in turns, and every correlation between them."""
    best = pairs.most_robust(len(pairs.r))
    feature, gene = pairs.feature[best], pairs.gene[best]
    rows = _distinct(features, np.array(list(dict.fromkeys(feature.tolist()))))
    in_turns = chain.from_iterable(zip_longest(*(gene[feature == row][:_GENES] for row in rows)))
    columns = np.array([column for column in dict.fromkeys(in_turns) if column is not None][:_GENES])
    r = unit_columns(features[:, rows]).T @ unit_columns(genes[:, columns])
    row_order, column_order = _like_with_like(r), _like_with_like(r.T)
    return rows[row_order], columns[column_order], np.clip(r[np.ix_(row_order, column_order)], -1, 1)
