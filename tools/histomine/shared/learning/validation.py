"""Scores for patients who took no part in learning them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from histomine.shared.command.threads import thread_map
from histomine.shared.learning.folds import draw_folds
from histomine.shared.learning.learner import Learner, LinearScore, Singles
from histomine.shared.learning.options import Method
from histomine.shared.learning.ridge import BlockRidge
from histomine.shared.learning.top import TopFeatures
from histomine.shared.statistics.adjustment import Adjustment
from histomine.shared.statistics.arrays import Flags, Floats, Indices
from histomine_schemas.codewords import SOFT

_INNER_FOLDS = 3


def choose_learner(method: Method, blocks: Mapping[str, Indices]) -> Learner:
    """The paper's score knows no soft shares and no pooled descriptors, unless there is nothing else."""
    if not method.top:
        return BlockRidge(blocks, method.trim)
    papers = [rows for name, rows in blocks.items() if name.rpartition("_")[2] not in (SOFT, "pooled")]
    return TopFeatures(method.top, method.trim, np.sort(np.concatenate(papers)) if papers else None)


@dataclass(frozen=True)
class Target:
    """An outcome, as a learner sees it."""

    adjustment: Adjustment
    residuals: Callable[[Flags], Floats]
    """For the marked patients, what a model of the sites and covariates, fitted to them alone, leaves of the
    outcome. One row, or one per class."""
    risk: Floats | None = None
    """What that model predicts from the covariates. Outcomes are permuted among patients of like risk."""

    @cached_property
    def observed(self) -> Floats:
        return self.residuals(np.ones(len(self.adjustment.sites), bool))


@dataclass(frozen=True)
class LearningProblem:
    learner: Learner
    features: Floats
    target: Target

    def fit(self, training: Flags | None = None, targets: Floats | None = None) -> LinearScore:
        """On the marked patients, or on all. `targets` stand in for their residuals."""
        if training is None:
            return self.learner.fit(self.features, self.target.observed, self.target.adjustment)
        return self.learner.fit(
            self.features.compress(training, axis=1),
            self.target.residuals(training) if targets is None else targets,
            self.target.adjustment.subset(training),
        )

    def standard_scores(self, model: LinearScore, training: Flags) -> Singles:
        """For all patients, in standard deviations of the training patients of one site and covariates."""
        scores = model.predict(self.features)
        left = self.target.adjustment.subset(training).residuals(scores.compress(training, axis=1))
        spread = np.sqrt(np.vecdot(left, left) / left.shape[1])
        return np.asarray(scores / np.where(spread > 0, spread, np.inf)[:, None])


def training_sets(splits: Indices) -> Iterator[tuple[int, Flags]]:
    """Each fold's repeat and training patients."""
    return ((repeat, split != fold) for repeat, split in enumerate(splits) for fold in np.unique(split))


def held_out_by_repeat(splits: Indices, by_fold: Sequence[Singles]) -> Floats:
    """From each fold's values (... x all patients), the held-out ones: ... x repeats x patients."""
    joined = np.empty((*by_fold[0].shape[:-1], *splits.shape))
    for (repeat, training), values in zip(training_sets(splits), by_fold, strict=True):
        joined[..., repeat, :][..., ~training] = values[..., ~training]
    return joined


class Fold(NamedTuple):
    training: Flags
    model: LinearScore
    scores: Singles
    """`LearningProblem.standard_scores`: targets x all patients."""


@dataclass(frozen=True)
class HeldOut:
    splits: Indices
    folds: list[Fold]
    inflation: float
    """For the standard error of a validated figure."""

    @cached_property
    def by_repeat(self) -> Floats:
        """Targets x repeats x patients."""
        return held_out_by_repeat(self.splits, [fold.scores for fold in self.folds])

    @property
    def scores(self) -> Floats:
        """Targets x patients: the mean over the repeats."""
        return np.asarray(self.by_repeat.mean(axis=1))


def inflation(splits: Indices, by_fold: Sequence[Singles], adjustment: Adjustment) -> float:
    """By how much a validated figure's standard error exceeds that of a fixed score.

    Each patient is both tested and trained on, so the noise of training adds to the variance in proportion.
    It is estimated by the jackknife, from how far the folds of one split disagree.
    """
    unit = adjustment.unit(np.array(by_fold, float).reshape(len(splits), -1, *by_fold[0].shape[-2:]))
    noise = ((unit - unit.mean(axis=1, keepdims=True)) ** 2).sum(axis=(1, 3)).mean()
    return float(np.sqrt(1 + noise))


def cross_validate(problem: LearningProblem, splits: Indices) -> HeldOut:
    def learn(place: tuple[int, Flags]) -> Fold:
        model = problem.fit(training := place[1])
        return Fold(training, model, problem.standard_scores(model, training))

    folds = list(thread_map(learn, training_sets(splits)))
    return HeldOut(
        splits, folds, inflation(splits, [fold.scores for fold in folds], problem.target.adjustment)
    )


def nested_scores(problem: LearningProblem, held_out: HeldOut) -> list[Singles]:
    """Each fold's scores, with its training patients scored by an inner cross-validation.

    A second model, such as one of the score and covariates, can be fitted to those and tested on the others.
    Fitted to the plain scores of training patients, it would trust them too much.
    """

    def nest(fold: Fold) -> Singles:
        inner = np.full(len(fold.training), -1)
        inner[fold.training] = draw_folds(int(fold.training.sum()), _INNER_FOLDS, 1, seed=0)[0]
        scores = fold.scores.copy()
        for number in range(_INNER_FOLDS):
            tested = inner == number
            training = fold.training & ~tested
            scores[:, tested] = problem.standard_scores(problem.fit(training), training)[:, tested]
        return scores

    return list(thread_map(nest, held_out.folds))
