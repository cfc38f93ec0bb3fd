"""The cross-validation again, on features permuted among patients.

The outcomes, covariates and folds stay where they are, so each fold's martingale residuals serve every
permutation, and choosing its features is one matrix product. What moves is the part of the features that
covariates and strata leave unexplained, and only among patients of one stratum and of like risk. So features
that merely follow a prognostic covariate, in mean or in spread, do so in the permutations as well.
"""

from dataclasses import dataclass

import numpy as np

from histomine.shared.command.messages import progress
from histomine.shared.command.threads import thread_map
from histomine.survival_model.arrays import Floats, Indices, members
from histomine.survival_model.cox import CoxModel
from histomine.survival_model.cross_validation import CrossValidation
from histomine.survival_model.image_score import directions, strongest
from histomine.survival_model.options import Method
from histomine.survival_model.screen import Z_95, logrank_z

_BATCH = 128
_NEIGHBOURS = 10


@dataclass(frozen=True)
class Null:
    """The z of the held-out score as observed and in each permutation, and the log-rank z of its split."""

    observed: float
    z: Floats
    split_z: Floats

    @property
    def p(self) -> float:
        return tail(self.z, self.observed)

    def critical_z(self, wald_z: float) -> float:
        """For a 95% interval. Folds share patients, so held-out z spreads more than a normal does.

        Any lead of the Wald z over the observed one is added: no interval claims more than the permutations.
        """
        upper = np.quantile(self.z, 0.975, method="higher")
        either = np.quantile(np.abs(self.z), 0.95, method="higher")
        return float(max(Z_95, upper, either) + max(abs(wald_z) - abs(self.observed), 0))


def tail(null_z: Floats, z: float) -> float:
    """One-sided: a score that runs the wrong way in held-out patients is no finding."""
    return float((1 + np.count_nonzero(null_z >= z - 1e-5)) / (1 + len(null_z)))


def score_z(scores: Floats, model: CoxModel) -> Floats:
    """Cox score statistics for adding each score to the model."""
    left = model.follow_up.unexplained(scores)
    return np.asarray(left @ model.residuals / np.sqrt(np.maximum(left**2 @ model.expected_events, 1e-20)))


def _exchangeable(model: CoxModel) -> Indices:
    """A label per patient: the stratum, cut by risk into runs of about ten when there are covariates."""
    strata = model.follow_up.strata
    if not len(model.coefficients):
        return strata
    labels = np.empty_like(strata)
    for stratum in members(strata):
        by_risk = stratum[np.argsort(model.log_risk[stratum], kind="stable")]
        for run in np.array_split(by_risk, max(round(len(stratum) / _NEIGHBOURS), 1)):
            labels[run] = run[0]
    return labels


def permute(features: Floats, model: CoxModel, validation: CrossValidation, method: Method) -> Null:
    """`model` holds the covariates alone, on all patients."""
    # Single precision halves the time, and the observed statistic goes through the same arithmetic.
    moved = directions(features, model.follow_up, method.trim).astype(np.float32)
    patients = moved.shape[1]
    training_residuals = np.zeros((len(validation.folds), patients), np.float32)
    for row, fold in zip(training_residuals, validation.folds, strict=True):
        row[~fold.held_out] = fold.model.residuals
    labels = _exchangeable(model)
    slots = np.argsort(labels, kind="stable")

    def run(start: int) -> Floats:
        count = min(_BATCH, method.permutations + 1 - start)
        keys = labels + np.random.default_rng([method.seed, 1, start]).random((count, patients))
        # The patient at each position takes the features of its donor. The first row is as observed.
        donor, recipient = np.empty((2, count, patients), np.intp)
        donor[:, slots] = keys.argsort(axis=1)
        if start == 0:
            donor[0] = np.arange(patients)
        np.put_along_axis(recipient, donor, np.arange(patients), axis=1)
        scores = np.zeros((count, patients))
        for fold, fold_residuals in zip(validation.folds, training_residuals, strict=True):
            rows, signs = strongest(fold_residuals.take(recipient) @ moved.T, method.top)
            held_out = np.flatnonzero(fold.held_out)
            values = moved.take(rows[:, :, None] * patients + donor.take(held_out, axis=1)[:, None])
            scores[:, held_out] += np.einsum("ct,ctp->cp", signs.astype(np.float32), values)
        high = scores >= np.median(scores, axis=1, keepdims=True)
        return np.array([score_z(scores, model), logrank_z(high, model.sets)])

    starts = range(0, method.permutations + 1, _BATCH)
    z, split_z = np.hstack(list(progress(thread_map(run, starts), "Permuting", len(starts))))
    return Null(float(z[0]), z[1:], split_z[1:])
