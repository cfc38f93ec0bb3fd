"""What both methods take and give."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from histomine.shared.statistics.adjustment import Adjustment
from histomine.shared.statistics.arrays import Flags, Floats, Indices


@dataclass(frozen=True)
class Problem:
    """`tested` and `conditioning` are variables x patients, with mean 0 and standard deviation 1."""

    log_time: Floats
    event: Flags
    tested: Floats
    conditioning: Floats
    blocks: Indices
    """The feature block of each conditioning variable."""
    adjustment: Adjustment
    """Its sites are numbered from 0 without gaps."""


@dataclass(frozen=True)
class Findings:
    """Per tested variable. `t` is NaN for one that the conditioning leaves nothing of."""

    t: Floats
    se: Floats
    ci_low: Floats
    ci_high: Floats
    unconditional_t: Floats
    main_axes_t: Floats
    degrees: float
    """Of freedom, of the t distribution that the statistics follow."""
    selected: list[int]
    """Rows of the conditioning block that predict the outcome."""
    main_axes: int | None = None

    @property
    def estimate(self) -> Floats:
        return self.t * self.se

    @property
    def p(self) -> Floats:
        return self._two_sided(self.t)

    @property
    def main_axes_p(self) -> Floats:
        return self._two_sided(self.main_axes_t)

    @property
    def unconditional_p(self) -> Floats:
        return self._two_sided(self.unconditional_t)

    def _two_sided(self, t: Floats) -> Floats:
        return np.asarray(2 * stdtr(self.degrees, -abs(t)), dtype=np.float64)
