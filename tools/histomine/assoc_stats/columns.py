"""Column-wise transforms of a patients x variables matrix."""

import numpy as np
from scipy.stats import rankdata

from histomine.shared.statistics.arrays import Flags, Floats, standardise


def varies(values: Floats) -> Flags:
    return np.asarray(standardise(values, axis=0).any(axis=0))


def unit_columns(values: Floats) -> Floats:
    """Centred and of length one, so that a product of two columns is their correlation."""
    return np.asarray(standardise(values, axis=0) / np.sqrt(len(values)))


def distinct_ranks(values: Floats, seed: int) -> Floats:
    """Ties are broken at random: shared ranks would leave a mostly absent feature as skewed as before."""
    shuffle = np.random.default_rng(seed).permutation(len(values))
    return np.asarray(rankdata(values[shuffle], "ordinal", axis=0)[np.argsort(shuffle)], float)
