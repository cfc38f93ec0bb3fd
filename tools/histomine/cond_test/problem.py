"""What both methods take and give."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from scipy.special import stdtr, stdtrit

from histomine.cond_test.arrays import Flags, Floats, normal_scores
from histomine.shared.command.messages import progress
from histomine.shared.command.threads import thread_map

R = TypeVar("R")


@dataclass(frozen=True)
class Problem:
    """The three blocks are variables x patients, with mean 0 and standard deviation 1."""

    log_time: Floats
    event: Flags
    tested: Floats
    conditioning: Floats
    covariates: Floats

    @property
    def unpenalised(self) -> Floats:
        return np.vstack([np.ones(len(self.event)), self.covariates])


@dataclass(frozen=True)
class Findings:
    """Per tested variable. `t` is NaN for one that the conditioning leaves nothing of."""

    t: Floats
    se: Floats
    unconditional_t: Floats
    degrees: float
    """Of freedom, of the t distribution that both statistics follow."""
    selected: list[int]
    """Rows of the conditioning block that predict the outcome."""
    shared: list[int]
    """And those removed because they predict many tested variables."""

    @property
    def estimate(self) -> Floats:
        return self.t * self.se

    @property
    def margin(self) -> Floats:
        """Half the width of the 95% interval."""
        return self.se * float(stdtrit(self.degrees, 0.975))

    @property
    def p(self) -> Floats:
        return self._two_sided(self.t)

    @property
    def unconditional_p(self) -> Floats:
        return self._two_sided(self.unconditional_t)

    def _two_sided(self, t: Floats) -> Floats:
        return np.asarray(2 * stdtr(self.degrees, -abs(t)), dtype=np.float64)


def in_pieces(function: Callable[[slice], R], rows: int, doing: str, size: int = 128) -> list[R]:
    pieces = [slice(start, start + size) for start in range(0, rows, size)]
    return list(progress(thread_map(function, pieces), doing, len(pieces)))


def ranked(rows: Floats) -> Floats:
    """The normal scores of a whole block."""
    scores = np.empty(rows.shape)
    in_pieces(lambda piece: np.copyto(scores[piece], normal_scores(rows[piece])), len(rows), "Ranking")
    return scores
