"""The rank-based inverse normal transform."""

import numpy as np
from scipy.special import ndtri
from scipy.stats import rankdata

from histomine.shared.statistics.arrays import Floats


def normal_scores(rows: Floats) -> Floats:
    """The normal quantiles of each row's ranks (Blom). Tied values share their mean rank."""
    patients = rows.shape[-1]
    by_half_rank = ndtri((np.arange(2 * patients - 1) / 2 + 0.625) / (patients + 0.25))
    return np.asarray(by_half_rank[(2 * rankdata(rows, axis=-1) - 2).astype(np.intp)])
