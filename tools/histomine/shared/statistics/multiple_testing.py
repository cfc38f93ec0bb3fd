"""False discovery rates."""

import numpy as np
from numpy.typing import NDArray


def q_values(p: NDArray[np.float64], *, any_dependence: bool = False) -> NDArray[np.float64]:
    """Benjamini-Hochberg, or Benjamini-Yekutieli with `any_dependence`. A NaN is no test, and stays NaN."""
    order = np.argsort(p, axis=None)[: np.count_nonzero(~np.isnan(p))]
    ranks = np.arange(1, len(order) + 1)
    scaled = p.ravel()[order] * (len(order) * (np.sum(1 / ranks) if any_dependence else 1)) / ranks
    q = np.full(p.size, np.nan)
    q[order] = np.minimum(np.minimum.accumulate(scaled[::-1])[::-1], 1)
    return q.reshape(p.shape)
