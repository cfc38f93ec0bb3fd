"""The test of Zhong, Wu and Ma (Cancers 11:361, 2019), kept for reproduction."""

import numpy as np
from scipy.special import gammaln, stdtrit

from histomine.cond_test.lasso_path import best_lasso
from histomine.cond_test.options import Grid, LassoOptions
from histomine.cond_test.problem import Findings, Problem
from histomine.cond_test.warm_up import warm_up
from histomine.shared.statistics.arrays import NEGLIGIBLE, Flags, Floats, Indices, in_pieces, span, without


def kaplan_meier_weights(event: Flags) -> Floats:
    """For patients in order of time. They sum to 1."""
    hazard = event / np.arange(len(event), 0, -1)
    weights = hazard * np.cumprod(np.append(1, 1 - hazard[:-1]))
    return np.asarray(weights / weights.sum())


def stute_sd(terms: Floats, time: Floats, event: Flags) -> Floats:
    """Of the influence values, for each row of terms at the events. `time` is sorted."""
    before, up_to = np.searchsorted(time, time, "left"), np.searchsorted(time, time, "right")
    later = len(time) - up_to
    censoring = ~event / np.where(later > 0, later, np.inf)

    def running(values: Floats) -> Floats:
        return np.cumulative_sum(values, axis=-1, include_initial=True)

    weighted = np.zeros((len(terms), len(time)))
    weighted[:, event] = terms * np.exp(running(censoring)[before])[event]
    sums = running(weighted)
    carried = (sums[:, -1:] - sums[:, up_to]) * censoring
    influence = weighted + carried - running(carried * censoring)[:, before]
    return np.asarray(influence.std(axis=1, ddof=1))


def _penalties(grid: Grid) -> Floats:
    largest, smallest, step = grid
    return largest - step * np.arange(int((largest - smallest) / step + 1e-9) + 1, dtype=np.float64)


def _size_costs(candidates: int, patients: int, gamma: float) -> Floats:
    """The extended BIC's charge for each number of non-zero coefficients."""
    size = np.arange(candidates + 1)
    models = gammaln(candidates + 1) - gammaln(size + 1) - gammaln(candidates - size + 1)
    return np.asarray((size * np.log(patients) + 2 * gamma * models) / patients)


def debiased_lasso(problem: Problem, options: LassoOptions) -> Findings:
    warm_up()
    order = np.lexsort((~problem.event, problem.log_time))
    time, event = problem.log_time[order], problem.event[order]
    patients, candidates = len(time), len(problem.conditioning)
    # Only events have weight. Times its root, the weighted lasso is a plain one on the events.
    root = np.sqrt(kaplan_meier_weights(event)[event])
    unpenalised = span(problem.adjustment.basis[:, order[event]] * root)

    def weigh(rows: Floats) -> Floats:
        return np.ascontiguousarray(without(rows[..., order[event]] * root, unpenalised))

    y, z = weigh(problem.log_time), weigh(problem.conditioning)
    for_outcome = (
        _penalties(options.outcome_penalties),
        _size_costs(candidates, patients, options.outcome_gamma),
    )
    for_variable = (
        _penalties(options.variable_penalties),
        _size_costs(candidates, patients, options.variable_gamma),
    )

    def estimate(x: Floats, x_left: Floats, y_left: Floats) -> tuple[Floats, Floats]:
        """t and se. `y_left` is log time less the conditioning variables' part."""
        slope = np.vecdot(x_left, x)
        effect = np.vecdot(x_left, y_left) / slope
        terms = x_left * (y_left - effect[:, None] * x) / root**2
        se = stute_sd(terms, time, event) / (np.sqrt(patients) * abs(slope))
        return effect / se, se

    def test(rows: slice) -> tuple[Floats, Indices]:
        x = weigh(problem.tested[rows])
        varies = np.vecdot(x, x) > NEGLIGIBLE
        x = x[varies]
        of_outcome, of_variable = np.empty((2, len(x), candidates))
        for row, variable in enumerate(x):
            of_outcome[row] = best_lasso(y, z, variable / np.linalg.norm(variable), *for_outcome)
            of_variable[row] = best_lasso(variable, z, np.zeros(len(y)), *for_variable)
        results = np.full((3, len(varies)), np.nan)
        results[:, varies] = *estimate(x, x - of_variable @ z, y - of_outcome @ z), estimate(x, x, y)[0]
        return results, np.count_nonzero(of_outcome, axis=0)

    results, taken = zip(*in_pieces(test, len(problem.tested), 32, "Testing"), strict=True)
    t, se, unconditional_t = np.hstack(results)
    usual = np.flatnonzero(2 * np.sum(taken, axis=0) > len(t))
    low, high = ((t + stdtrit(patients - 1, tail)) * se for tail in (0.025, 0.975))
    return Findings(t, se, low, high, unconditional_t, t * np.nan, patients - 1, usual.tolist())
