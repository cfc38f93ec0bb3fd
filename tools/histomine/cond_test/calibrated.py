"""The default method: each variable alone, given the other block's main axes, and given all of it."""

import numpy as np

from histomine.cond_test.effects import Effects
from histomine.cond_test.mixed_model import MixedModel
from histomine.cond_test.moment_test import moment_weights
from histomine.cond_test.predictors import choose_predictors, outcome_given
from histomine.cond_test.problem import Findings, Problem
from histomine.cond_test.score_test import ScoreTest
from histomine.cond_test.spectrum import Spectrum
from histomine.shared.statistics.arrays import Floats, in_pieces
from histomine.shared.statistics.ranks import normal_scores


def calibrated(problem: Problem, spectrum: Spectrum | None = None) -> Findings:
    """A `spectrum` serves every problem with the same conditioning block, covariates and sites."""
    fixed = problem.adjustment.basis
    spectrum = spectrum or Spectrum(problem.conditioning, problem.blocks, fixed)
    outcome, picks = choose_predictors(problem, spectrum)
    model, effects = MixedModel(spectrum, picks), Effects(problem, outcome)
    removed = np.vstack([spectrum.removed, spectrum.rotate_back(model.chosen)])
    alone = ScoreTest(outcome_given(problem), fixed, problem.adjustment.sites)
    given_axes = ScoreTest(outcome, removed, problem.adjustment.sites)

    def test(rows: slice) -> Floats:
        tested = normal_scores(problem.tested[rows])
        scores = given_axes.judge(moment_weights(model, tested, outcome.scores))
        interval = effects.intervals(problem.tested[rows], scores)
        return np.array([scores.z, *interval, alone(tested).z, given_axes(tested).z])

    z, se, low, high, alone_z, main_axes_z = np.hstack(in_pieces(test, len(problem.tested), 128, "Testing"))
    selected = list(dict.fromkeys(spectrum.sources[row] for row in picks))
    return Findings(z, se, low, high, alone_z, main_axes_z, np.inf, selected, len(spectrum.main_axes))
