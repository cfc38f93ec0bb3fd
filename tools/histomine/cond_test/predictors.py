"""Model the outcome on the covariates and on the conditioning variables that clearly predict it.

A predictor chosen by chance soaks up part of every true effect, so the choice is strict. It is made within
the mixed model: a mere proxy for many weak predictors would take an uneven bite out of their mixture, and
bias the moment test.
"""

import numpy as np
from scipy.special import betainccinv

from histomine.cond_test.mixed_model import MixedModel
from histomine.cond_test.outcome_model import OutcomeModel, fit_outcome, tied_rank_scores
from histomine.cond_test.problem import Problem
from histomine.cond_test.spectrum import Spectrum
from histomine.shared.statistics.arrays import NEGLIGIBLE, Floats, span, without

_FALSE_PICKS = 0.1
"""The chance that a search among pure noise picks anything."""
_LOOK_AHEAD = 5
_MOST_PICKS = 50
_EVENTS_PER_TERM = 8


def select(
    response: Floats, candidates: Floats, weights: Floats, taken: list[int], dimensions: int, most: int
) -> list[int]:
    """Extend `taken` by weighted forward selection, up to where that is furthest ahead of the best of noise.

    The response and the candidates lie in a space of `dimensions`. The path runs on past a weak step, because
    each of several true predictors looks weak until the others are in.
    """
    roots = np.sqrt(weights / weights.mean())
    response = response * roots
    lengths, products = (
        np.einsum("vc,vc,c->v", candidates, candidates, roots**2),
        candidates @ (roots * response),
    )
    floor, unexplained = 1e-6 * dimensions, response @ response
    basis, path = candidates[:0], list[int]()
    kept, lead = len(taken), 0.0
    while len(path) < min(most, kept + _LOOK_AHEAD) and (lengths > floor).any() and unexplained > NEGLIGIBLE:
        gains = products**2 / np.where(lengths > floor, lengths, np.inf) / unexplained
        path.append(taken[len(path)] if len(path) < len(taken) else int(gains.argmax()))
        if len(path) > kept:
            luck = betainccinv(0.5, (dimensions - len(path)) / 2, _FALSE_PICKS / len(candidates))
            if (lead := lead + gains[path[-1]] - luck) > 0:
                kept, lead = len(path), 0.0
        direction = without(candidates[path[-1]] * roots, basis)
        direction /= np.linalg.norm(direction)
        basis = np.vstack([basis, direction])
        along, explained = candidates @ (roots * direction), response @ direction
        lengths, products = lengths - along**2, products - along * explained
        unexplained -= explained**2
    return path[:kept]


def outcome_given(problem: Problem, *predictors: Floats) -> OutcomeModel:
    """Most sites have too few events for a term, so all share one: their shrunken score per event."""
    sites, scores = problem.adjustment.sites, tied_rank_scores(problem.log_time, problem.event)
    prognosis = np.bincount(sites, scores) / (np.bincount(sites, problem.event) + 2)
    rows = np.vstack([np.ones(len(sites)), prognosis[sites], problem.adjustment.terms, *predictors])
    return fit_outcome(problem.log_time, problem.event, span(rows))


def choose_predictors(problem: Problem, spectrum: Spectrum) -> tuple[OutcomeModel, list[int]]:
    """The model, and the rows of the spectrum's variables that are in it."""
    events, terms = int(problem.event.sum()), len(problem.adjustment.terms)
    most = min((events - terms) // 4, spectrum.dimensions // 4, _MOST_PICKS)
    picks: list[int] = []
    while True:
        affordable = max(events // _EVENTS_PER_TERM - terms - len(picks), 0)
        outcome = outcome_given(problem, spectrum.variables[picks], spectrum.main_axes[:affordable])
        model = MixedModel(spectrum, picks)
        weights = model.precision(model.rotate(outcome.scores))
        scores = spectrum.rotate(outcome.scores)
        more = select(scores, spectrum.rotated, weights, picks, spectrum.dimensions, most)
        if more == picks:
            return outcome, picks
        picks = more
