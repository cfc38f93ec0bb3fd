"""Outcomes with what they are adjusted for."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from histomine.shared.statistics.adjustment import Adjustment
from histomine.shared.statistics.arrays import Flags, Floats, Indices
from histomine.shared.survival.risk_sets import RiskSets


@dataclass(frozen=True)
class FollowUp:
    time: Floats
    event: Flags
    strata: Indices
    covariates: Floats

    @classmethod
    def unadjusted(cls, time: Floats, event: Flags, strata: Indices | None = None) -> Self:
        return cls(
            time, event, np.zeros(len(time), np.intp) if strata is None else strata, np.empty((0, len(time)))
        )

    @cached_property
    def risk_sets(self) -> RiskSets:
        return RiskSets(self.time, self.event, self.strata)

    def subset(self, kept: Flags) -> Self:
        return type(self)(self.time[kept], self.event[kept], self.strata[kept], self.covariates[:, kept])

    def with_covariates(self, covariates: Floats) -> Self:
        other = replace(self, covariates=covariates)
        vars(other)["risk_sets"] = self.risk_sets  # they cost more than a fit, and stay the same
        return other

    def given(self, variables: Floats) -> Self:
        """With one or more further covariates, as the last."""
        return self.with_covariates(np.vstack([self.covariates, variables]))

    @cached_property
    def adjustment(self) -> Adjustment:
        return Adjustment(self.strata, self.covariates)

    def explains(self, variables: Floats) -> Flags:
        """Whether the strata and covariates leave nothing of each variable."""
        return np.asarray(~self.adjustment.unit(variables).any(axis=-1))
