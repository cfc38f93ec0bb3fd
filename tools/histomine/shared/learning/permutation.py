"""The cross-validation again, on permuted outcomes.

What moves is the residual of the model of sites and covariates (Freedman and Lane), and only among patients
of one site and of like risk. So features that merely follow a site or a prognostic covariate, in mean or in
spread, do so in the permutations too. Each permutation is one more target for the learner.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from histomine.shared.command.messages import progress
from histomine.shared.command.threads import thread_map
from histomine.shared.learning.learner import Singles
from histomine.shared.learning.validation import LearningProblem, Target, training_sets
from histomine.shared.statistics.adjustment import Adjustment
from histomine.shared.statistics.arrays import Flags, Floats, Indices, members

_TARGETS_AT_ONCE = 2048
_NEIGHBOURS = 10


@dataclass(frozen=True)
class Permuted:
    """A statistic as observed, and in each permutation."""

    observed: float
    null: Floats

    @property
    def p(self) -> float:
        """One-sided: a score that runs the wrong way in held-out patients is no finding."""
        return float((1 + np.count_nonzero(self.null >= self.observed - 1e-4)) / (1 + len(self.null)))


@dataclass(frozen=True)
class Null:
    score: Permuted
    halves: Permuted
    """Of the patients at or above their site's median score against the rest."""

    @property
    def p(self) -> float:
        return self.score.p

    def judging(self, scores: Floats, target: Target) -> "Null":
        """These permutations, set against other held-out scores (targets x patients)."""
        z, halves_z = _statistics(scores, target.observed, target.adjustment)
        return Null(Permuted(float(z), self.score.null), Permuted(float(halves_z), self.halves.null))


def from_site_medians(scores: Floats, sites: Indices) -> Floats:
    centred = scores.copy()
    for site in members(sites):
        centred[..., site] -= np.median(scores[..., site], axis=-1, keepdims=True)
    return centred


def _statistics(scores: Floats, targets: Floats, adjustment: Adjustment) -> Floats:
    """Score statistics with a sandwich variance, of the scores and of their halves. Classes are summed."""
    halves = (from_site_medians(scores, adjustment.sites) >= 0).astype(float)
    products = (adjustment.unit(np.array([scores, halves])) * adjustment.unit(targets)).sum(axis=-2)
    return np.asarray(products.sum(axis=-1) / np.sqrt(np.maximum(np.vecdot(products, products), 1e-20)))


def _exchangeable(target: Target) -> Indices:
    """A label per patient: the site, cut by risk into runs of about ten when there are covariates."""
    sites = target.adjustment.sites
    if target.risk is None:
        return sites
    labels = np.empty_like(sites)
    for site in members(sites):
        by_risk = site[np.argsort(target.risk[site], kind="stable")]
        for run in np.array_split(by_risk, max(round(len(site) / _NEIGHBOURS), 1)):
            labels[run] = run[0]
    return labels


def _held_out(problem: LearningProblem, targets: Floats, training: Flags) -> Singles:
    model = problem.fit(training, targets.compress(training, axis=1))
    return problem.standard_scores(model, training) * ~training


def permutation_test(problem: LearningProblem, splits: Indices, permutations: int, seed: int) -> Null:
    """The residuals are the whole cohort's, and the observed ones take the same path as the permuted."""
    observed, labels = problem.target.observed, _exchangeable(problem.target)
    classes, patients = observed.shape
    trainings = [training for _, training in training_sets(splits)]
    rng, batch, found = np.random.default_rng([seed, 1]), max(_TARGETS_AT_ONCE // classes, 1), []
    for start in range(0, permutations + 1, batch):
        donors = np.empty((min(batch, permutations + 1 - start), patients), np.intp)
        donors[:, np.argsort(labels, kind="stable")] = (labels + rng.random(donors.shape)).argsort(axis=1)
        if start == 0:
            donors[0] = np.arange(patients)
        targets = observed[:, donors].transpose(1, 0, 2)
        by_fold = thread_map(partial(_held_out, problem, targets.reshape(-1, patients)), trainings)
        scores = np.asarray(sum(progress(by_fold, "Permuting", len(trainings))))
        found.append(_statistics(scores.reshape(targets.shape), targets, problem.target.adjustment))
    return Null(*(Permuted(float(z[0]), z[1:]) for z in np.hstack(found)))
