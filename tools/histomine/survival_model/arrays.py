"""Variables as rows, patients as columns: the layout of all of this tool's numerical modules."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from histomine.shared.command.threads import thread_map

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Indices = NDArray[np.intp]
Table = dict[str, NDArray[Any]]

_PIECE_VALUES = 1 << 18


def stack(tables: list[Table]) -> Table:
    return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}


def in_pieces(work: Callable[[Floats], Table], variables: Floats) -> Table:
    """Apply `work`, on the allowed threads, to pieces that are small enough to stay in the CPU's cache."""
    rows = max(_PIECE_VALUES // variables.shape[1], 32)
    starts = range(0, len(variables) or 1, rows)
    return stack(
        list(thread_map(lambda start: work(np.ascontiguousarray(variables[start : start + rows])), starts))
    )


def members(labels: Indices) -> list[Indices]:
    """The positions of each distinct label."""
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)


def standardise(variables: Floats) -> Floats:
    """Mean 0 and standard deviation 1; zeros for a constant."""
    shifted = variables - variables[..., :1]  # exact for a constant, which its mean need not be
    sd = shifted.std(axis=-1, keepdims=True)
    return np.asarray((shifted - shifted.mean(axis=-1, keepdims=True)) / np.where(sd > 0, sd, 1))


def quantiles(variables: Floats, *shares: float) -> list[Floats]:
    """As numpy's and R's default, from one sort, which is several times faster than `np.quantile`."""
    ordered = np.sort(variables, axis=-1)
    found = []
    for share in shares:
        position = share * (ordered.shape[-1] - 1)
        below, above = ordered[..., int(position)], ordered[..., int(np.ceil(position))]
        found.append(below + (above - below) * (position % 1))
    return found
