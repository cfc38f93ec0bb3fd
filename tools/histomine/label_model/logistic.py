"""The small logistic models on top of a score: its probabilities, and its use beside covariates."""

import numpy as np
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from histomine.shared.statistics.adjustment import Adjustment
from histomine.shared.statistics.arrays import Flags, Floats, standardise


def _fit(terms: Floats, members: Flags) -> tuple[float, Floats]:
    """The terms' spread is about 1, so the default penalty only keeps a perfect split finite."""
    if members.all() or not members.any():
        return float(logit((members.sum() + 0.5) / (len(members) + 1))), np.zeros(len(terms))
    model = LogisticRegression(tol=1e-6).fit(terms.T, members)
    return float(model.intercept_[0]), model.coef_[0]


def platt_scaling(scores: Floats, members: Flags) -> Floats:
    """Each class's intercept and slope. A score that runs the wrong way says nothing."""
    lines = []
    for score, own in zip(scores, members, strict=True):
        intercept, (slope,) = _fit(score[None], own)
        lines.append((intercept, slope) if slope >= 0 else (logit(own.mean()), 0))
    return np.array(lines)


def probabilities(scores: Floats, lines: Floats) -> Floats:
    """All classes x patients, from the scored classes'."""
    own = expit((lines[:, :1] + lines[:, 1:] * scores).clip(-30, 30))
    return np.asarray(np.vstack([1 - own, own]) if len(own) == 1 else own / own.sum(axis=0))


def with_covariates(scores: Floats | None, members: Flags, adjustment: Adjustment, training: Flags) -> Floats:
    """Each class's log odds, up to a constant, from the covariates and, if given, its score."""
    by_site, found = adjustment.by_site.subset(training), []
    for row, own in enumerate(members):
        terms = adjustment.terms if scores is None else np.vstack([adjustment.terms, scores[row]])
        # Weights are learned within sites. Applied to the terms as they are, equal patients stay tied.
        terms = standardise(terms)
        within = by_site.residuals(terms[:, training])
        found.append(np.sum(_fit(within, own[training])[1][:, None] * terms, axis=0))
    return np.array(found)
