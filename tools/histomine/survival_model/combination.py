"""Cox models of covariates and scores, fitted inside the folds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from histomine.shared.learning.concordance import Concordance, concordance
from histomine.shared.learning.validation import held_out_by_repeat, inflation, training_sets
from histomine.shared.statistics.arrays import Flags, Floats, Indices
from histomine.shared.survival.cox import CoxModel
from histomine.shared.survival.follow_up import FollowUp
from histomine.shared.survival.horizon import fit_risk, survival_of


class Ingredient(NamedTuple):
    """One variable of a model. Arrays are folds x patients, or just patients when no fold learns it."""

    to_fit: Floats
    """Training patients have values that never saw their outcome."""
    to_predict: Floats
    has_direction: bool
    """A learned score, whose weight may fall to zero but not below."""

    @classmethod
    def fixed(cls, values: Floats, *, has_direction: bool = False) -> "Ingredient":
        centred = values - values.mean()
        return cls(centred, centred, has_direction)


@dataclass(frozen=True)
class Prediction:
    by_repeat: Floats
    """Log risks, up to scale. Without `splits`, one for each patient, from a frozen model."""
    splits: Indices | None = None
    inflation: float = 1
    survival: Floats | None = None
    """At the horizon."""

    @property
    def scores(self) -> Floats:
        return np.asarray(np.atleast_2d(self.by_repeat).mean(axis=0))

    def concordance(self, follow_up: FollowUp) -> Concordance:
        return concordance(self.by_repeat, follow_up.time, follow_up.event, follow_up.strata, self.splits)


def cox_weights(follow_up: FollowUp, variables: Floats, has_direction: Flags) -> Floats:
    """Of the variables, beside the follow-up's covariates. One that would run the wrong way is left out."""
    weights, inside = np.zeros(len(variables)), np.ones(len(variables), bool)
    while inside.any():
        weights[inside] = CoxModel(follow_up.given(variables[inside])).weights[-int(inside.sum()) :]
        wrong = has_direction & (weights < 0)
        if not wrong.any():
            break
        inside[wrong], weights[wrong] = False, 0
    return weights


@dataclass(frozen=True)
class Combiner:
    follow_up: FollowUp
    """Its covariates are adjusted for, and are no part of the predictions."""
    splits: Indices
    horizon: float | None = None

    @cached_property
    def _folds(self) -> list[tuple[Flags, FollowUp, FollowUp]]:
        """Each fold's training patients, and their follow-up with and without strata."""
        pooled = FollowUp.unadjusted(self.follow_up.time, self.follow_up.event)
        return [
            (training, self.follow_up.subset(training), pooled.subset(training))
            for _, training in training_sets(self.splits)
        ]

    def predict(self, ingredients: Sequence[Ingredient]) -> Prediction:
        """The weights come from within the strata. Survival is for a patient of any stratum: a site of a few
        patients has no baseline worth the name."""
        shape = len(self._folds), len(self.follow_up.time)
        to_fit = np.stack([np.broadcast_to(each.to_fit, shape) for each in ingredients], axis=1)
        to_predict = np.stack([np.broadcast_to(each.to_predict, shape) for each in ingredients], axis=1)
        has_direction = np.array([each.has_direction for each in ingredients])
        risks, survivals = [], []
        for (training, follow_up, pooled), fitted, new in zip(self._folds, to_fit, to_predict, strict=True):
            alone = has_direction.tolist() == [True]
            weights = np.ones(1) if alone else cox_weights(follow_up, fitted[:, training], has_direction)
            risks.append(weights[None] @ new)
            if self.horizon is not None:
                risk = fit_risk(self.horizon, weights @ fitted[:, training], pooled)
                survivals.append(survival_of(weights @ new, *risk))
        return Prediction(
            held_out_by_repeat(self.splits, risks)[0],
            self.splits,
            inflation(self.splits, risks, self.follow_up.adjustment),
            held_out_by_repeat(self.splits, survivals).mean(axis=0) if survivals else None,
        )
