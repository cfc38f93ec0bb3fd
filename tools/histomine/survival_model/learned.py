"""A score that is learned from features against survival, with its validation."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from histomine.shared.learning.explanation import leading_features
from histomine.shared.learning.frozen import freeze, frozen_scores
from histomine.shared.learning.learner import LinearScore
from histomine.shared.learning.options import Method
from histomine.shared.learning.permutation import Null, permutation_test
from histomine.shared.learning.validation import (
    HeldOut,
    LearningProblem,
    choose_learner,
    cross_validate,
    nested_scores,
)
from histomine.shared.statistics.arrays import Floats, Indices
from histomine.shared.survival.cox import CoxModel
from histomine.shared.survival.follow_up import FollowUp
from histomine.survival_model.combination import Ingredient, Prediction
from histomine_schemas.cohort import Block
from histomine_schemas.linear_score import FrozenScore, SelectedFeature


@dataclass(frozen=True)
class Learned:
    """Each step is taken when it is first asked for."""

    features: Block
    blocks: Mapping[str, Indices]
    model: CoxModel
    """What the score is to add to."""
    splits: Indices
    method: Method

    def given(self, follow_up: FollowUp) -> "Learned":
        """Learned anew, with other covariates or strata."""
        return replace(self, model=CoxModel(follow_up))

    @cached_property
    def _problem(self) -> LearningProblem:
        rows = np.ascontiguousarray(self.features.values.T)
        return LearningProblem(choose_learner(self.method, self.blocks), rows, self.model.target)

    @cached_property
    def _whole(self) -> LinearScore:
        return self._problem.fit()

    @property
    def exists(self) -> bool:
        """Not when every feature is constant, or is fixed by the covariates and strata."""
        return bool(self.features.names) and bool(self._whole.weights.any())

    @cached_property
    def frozen(self) -> FrozenScore:
        return freeze(self._whole, self.features.names)

    @cached_property
    def apparent(self) -> Floats:
        return frozen_scores(self.frozen, self.features)

    @cached_property
    def held_out(self) -> HeldOut:
        return cross_validate(self._problem, self.splits)

    @property
    def prediction(self) -> Prediction:
        return Prediction(self.held_out.by_repeat[0], self.splits, self.held_out.inflation)

    @property
    def on_frozen_scale(self) -> Floats:
        """The held-out scores, to fit what is frozen beside the score."""
        spread = self.model.follow_up.adjustment.residuals(self.apparent).std()
        return np.asarray(self.held_out.scores[0] * spread)

    @cached_property
    def null(self) -> Null:
        return permutation_test(self._problem, self.splits, self.method.permutations, self.method.seed)

    @cached_property
    def ingredient(self) -> Ingredient:
        return Ingredient(
            np.vstack(nested_scores(self._problem, self.held_out), dtype=float),
            np.vstack([fold.scores for fold in self.held_out.folds], dtype=float),
            has_direction=True,
        )

    @property
    def leading(self) -> list[SelectedFeature]:
        return leading_features(self.frozen, self.features, self.model.follow_up.adjustment, self.held_out)
