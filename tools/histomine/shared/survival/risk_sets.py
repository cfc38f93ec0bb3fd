"""Sums over the patients at risk at each event."""

from typing import NamedTuple

import numpy as np

from histomine.shared.statistics.arrays import Flags, Floats, Indices, members

_BLOCK_EVENTS = 32


class _Block(NamedTuple):
    """A few events, and the patients that not all of them have wholly at risk."""

    events: slice
    patients: slice
    weights: Floats
    """Patients x events. One more column marks those wholly at risk in all later blocks of the stratum."""
    continues: bool


class RiskSets:
    """One risk set per event. Its methods take patients in `order`, along the last axis.

    That order runs from the longest follow-up to the shortest within each stratum, with events after the
    censorings of the same time, so that a risk set is a prefix of its stratum. Prefix sums are taken as a
    chain of small matrix products, which is several times faster than `np.cumsum`.
    """

    def __init__(self, time: Floats, event: Flags, strata: Indices) -> None:
        self.order = np.lexsort((event, -time, strata))
        time, strata = time[self.order], strata[self.order]
        self.events = np.flatnonzero(event[self.order])
        self.stratum_start = np.searchsorted(strata, strata[self.events])
        self._strata = [slice(stratum[0], stratum[-1] + 1) for stratum in members(strata)]

        opens_tie = (np.diff(time[self.events], prepend=-1) != 0) | (
            np.diff(self.stratum_start, prepend=-1) != 0
        )
        tie = np.cumsum(opens_tie) - 1
        self.tie_size = np.bincount(tie)[tie]
        self.tie_start = self.events[opens_tie][tie]
        self._blocks = [
            self._block(stratum, start)
            for stratum in members(self.stratum_start)
            for start in range(0, len(stratum), _BLOCK_EVENTS)
        ]

    def _block(self, stratum: Indices, start: int) -> _Block:
        events, following = stratum[start : start + _BLOCK_EVENTS], stratum[start + _BLOCK_EVENTS :][:1]
        first, size = self.tie_start[events], self.tie_size[events]
        begin = first[0] if start else self.stratum_start[events[0]]
        handover = self.tie_start[following].max(initial=0)
        end = max(first[-1] + size[-1], handover)
        patients = np.arange(begin, end)[:, None]
        # Efron: the k-th of d tied events sees k/d of each tied patient gone.
        remaining = 1 - (self.events[events] - first) / size
        weights = np.where(patients < first, 1, remaining * (patients < first + size))
        weights = np.hstack([weights, patients < handover])
        return _Block(slice(events[0], events[-1] + 1), slice(begin, end), weights, start > 0)

    def sums(self, values: Floats) -> Floats:
        """Over each risk set, by Efron's rule for ties."""
        rows = values.reshape(-1, len(self.order))
        sums, earlier = np.empty((len(rows), len(self.events))), np.zeros(1)
        for block in self._blocks:
            part = rows[:, block.patients] @ block.weights
            if block.continues:
                part += earlier
            sums[:, block.events], earlier = part[:, :-1], part[:, -1:]
        return sums.reshape(*values.shape[:-1], len(self.events))

    def exposure(self, steps: Floats) -> Floats:
        """The transpose of `sums`: each patient's total of the steps (rows x events) while at risk."""
        totals, later = np.zeros((len(steps), len(self.order))), np.zeros((len(steps), 1))
        for block in reversed(self._blocks):
            part = np.hstack([steps[:, block.events], later])
            totals[:, block.patients] += part @ block.weights.T
            later = part.sum(axis=1, keepdims=True) if block.continues else np.zeros_like(later)
        return totals

    def reduce(self, operation: np.ufunc, values: Floats) -> Floats:
        """Over each whole risk set, such as its maximum."""
        running = np.empty_like(values)
        for stratum in self._strata:
            operation.accumulate(values[..., stratum], axis=-1, out=running[..., stratum])
        return np.asarray(running.take(self.tie_start + self.tie_size - 1, axis=-1))
