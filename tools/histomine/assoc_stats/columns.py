"""Column-wise transforms of a patients x variables matrix."""

import numpy as np
from numpy.typing import NDArray

from histomine.shared.command.threads import thread_map

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

_ROUNDING = 1e-12
_BLOCK_COLUMNS = 256


def blocks(columns: Indices) -> list[Indices]:
    """Pieces small enough to copy, whatever the number of genes."""
    return np.split(columns, range(_BLOCK_COLUMNS, len(columns), _BLOCK_COLUMNS))


def varies(values: Floats) -> NDArray[np.bool_]:
    """Which columns differ between patients by more than rounding."""
    low, high = values.min(axis=0), values.max(axis=0)
    return np.asarray(high - low > _ROUNDING * np.maximum(np.abs(low), np.abs(high)))


def unit_columns(values: Floats) -> Floats:
    """Centred and of length one, so that a product of two columns is their correlation."""
    centred: Floats = values - values.mean(axis=0)
    centred /= np.sqrt(np.einsum("ij,ij->j", centred, centred))
    return centred


def most_variable(values: Floats, columns: Indices, count: int) -> Indices:
    """The `count` of `columns` with the largest variance, in their own order."""
    variance = np.hstack([*thread_map(lambda block: values.take(block, axis=1).var(axis=0), blocks(columns))])
    return np.sort(columns[np.argsort(-variance, kind="stable")[:count]])


def distinct_ranks(values: Floats, seed: int) -> Floats:
    """Ranks with ties broken at random.

    Shared ranks would leave a mostly absent feature as skewed as before, and its tests as fragile.
    """
    shuffle = np.random.default_rng(seed).permutation(len(values))

    def rank(block: Indices) -> Floats:
        order = shuffle[np.argsort(values.T[block].take(shuffle, axis=1), kind="stable")]
        ranks = np.empty(order.shape)
        np.put_along_axis(ranks, order, np.arange(len(values)), axis=1)
        return ranks

    return np.vstack([*thread_map(rank, blocks(np.arange(values.shape[1])))]).T
