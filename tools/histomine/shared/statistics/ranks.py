"""The rank-based inverse normal transform. scipy.stats would add half a second to every start."""

import numpy as np
from scipy.special import ndtri

from histomine.shared.statistics.arrays import Floats


def normal_scores(rows: Floats) -> Floats:
    """The normal quantiles of each row's ranks (Blom). Tied values share their mean rank."""
    patients = rows.shape[-1]
    by_half_rank = ndtri((np.arange(2 * patients - 1) / 2 + 0.625) / (patients + 0.25))
    order = np.argsort(rows, axis=-1)
    ordered = np.take_along_axis(rows, order, axis=-1)
    starts_run = np.ones(rows.shape, dtype=bool)
    starts_run[..., 1:] = ordered[..., 1:] != ordered[..., :-1]
    starts = np.flatnonzero(starts_run)
    lengths = np.diff(starts, append=rows.size)
    shared = np.repeat(by_half_rank[2 * (starts % patients) + lengths - 1], lengths)
    scores = np.empty(rows.shape)
    np.put_along_axis(scores, order, shared.reshape(rows.shape), axis=-1)
    return scores
