"""Simulated outcomes, for which it is known which variables add to the prognosis, and by how much."""

import zlib
from dataclasses import dataclass, replace

import numpy as np

from calibration.real_blocks import draw_block
from histomine.cond_test.problem import Problem
from histomine.cond_test.spectrum import Spectrum
from histomine.shared.statistics.adjustment import Adjustment
from histomine.shared.statistics.arrays import standardise

KINDS = {"true": 4, "hard": 20, "mixed": 20, "axes": 10, "unrelated": 26}
"""How many tested variables there are of each kind, in order."""
KIND = np.repeat(list(KINDS), list(KINDS.values()))
OUTCOMES_PER_BLOCK = 25
PARTS = {"soft shares": 1, "pooled": 2, "last block": 3}
"""Of a conditioning block that starts with `embeddings`."""


@dataclass(frozen=True)
class Scenario:
    block: str | int | tuple = 772
    patients: int = 316
    drivers: int | str = 5
    """How many conditioning variables are behind the prognosis; or `all`, `main axes` or a key of PARTS."""
    censored: float = 0.65
    weibull: bool = False
    dependent_censoring: bool = False
    """On the prognosis, and on a covariate that also drives the outcome and every tested variable."""
    distinct_times: int = 0
    """Round times up to so many values; 0 leaves them as they are."""
    shape: str = "normal"
    """Of the tested variables. Or `skewed`, `zero-inflated`, `rare` or `outliers`."""
    sites: int = 1
    """They differ in size, survival and follow-up, and in the mean and spread of every tested variable."""
    strong: bool = False
    """The prognosis is twice as strong, and nulls take 80% of their variance from the block, not 50%."""
    note: str = ""

    @property
    def effect(self):
        return round(5.5 / self.patients**0.5, 2)


def _measured(rng, values, shape):
    if shape == "skewed":
        values = np.exp(values)
    elif shape == "zero-inflated":
        values = np.maximum(values - np.quantile(values, 0.6, axis=1, keepdims=True), 0)
    elif shape == "rare":
        values = np.maximum(values - np.sort(values)[:, [-11]], 0)
    elif shape == "outliers":
        values = values + rng.standard_t(3, values.shape) * (rng.random(values.shape) < 0.02) * 3
    return standardise(values)


def _tested(rng, conditioning, drivers, prognosis, axes, null_share):
    some = KINDS["mixed"] // 2
    signal, share = np.zeros((len(KIND), len(prognosis))), np.where(KIND == "unrelated", 0, null_share)
    signal[: KINDS["true"]] = rng.normal(size=(KINDS["true"], len(conditioning))) @ conditioning
    share[: KINDS["true"]] = np.resize([0.2, 0], KINDS["true"])
    signal[KIND == "hard"] = prognosis
    mixtures = rng.normal(size=(some, len(conditioning))) @ conditioning
    signal[KIND == "mixed"] = np.vstack([rng.choice(drivers, some), mixtures])
    signal[KIND == "axes"] = axes @ prognosis @ axes
    return share[:, None] ** 0.5 * standardise(signal) + (1 - share[:, None]) ** 0.5 * rng.normal(
        size=signal.shape
    )


def _follow_up(rng, scenario, log_time, shift):
    end = rng.normal(size=len(log_time)) + shift
    end += np.quantile(log_time - end, 1 - scenario.censored)
    time = np.exp(np.minimum(log_time, end))
    if scenario.distinct_times:
        step = np.quantile(time, 0.9) / scenario.distinct_times
        time = np.ceil(time / step) * step
    return np.log(time), log_time <= end


def _with_outcome(rng, scenario, problem, axes):
    conditioning, patients = problem.conditioning, scenario.patients
    drivers = {"all": conditioning, "main axes": axes[:2]}.get(scenario.drivers)
    if scenario.drivers in PARTS:
        drivers = conditioning[problem.blocks == PARTS[scenario.drivers]]
    elif drivers is None:
        drivers = conditioning[rng.choice(len(conditioning), scenario.drivers, replace=False)]
    prognosis = standardise(rng.choice([-1, 1], len(drivers)) @ drivers)
    clinical = problem.adjustment.terms.sum(axis=0)
    survival, follow_up = rng.normal(0, 0.6 * (scenario.sites > 1), (2, scenario.sites))[
        :, problem.adjustment.sites
    ]
    tested = _tested(rng, conditioning, drivers, prognosis, axes, 0.8 if scenario.strong else 0.5)
    tested = _measured(rng, tested * np.exp(-survival / 2) + survival + 0.6 * clinical, scenario.shape)
    error = np.log(rng.exponential(size=patients)) / 1.28 if scenario.weibull else rng.normal(size=patients)
    known = (1.6 if scenario.strong else 0.8) * prognosis - 0.5 * clinical + survival
    log_time = known + scenario.effect * tested[KIND == "true"].sum(axis=0) + 0.8 * error
    shift = follow_up + scenario.dependent_censoring * standardise(conditioning[0] - prognosis + clinical)
    log_time, event = _follow_up(rng, scenario, log_time, shift)
    return replace(problem, log_time=log_time, event=event, tested=tested)


def cohorts(scenario, count):
    """Problems, each with its spectrum. One block and one eigendecomposition serve many outcomes."""
    rng, patients = np.random.default_rng(zlib.crc32(repr(scenario).encode())), scenario.patients
    for number in range(count):
        if number % OUTCOMES_PER_BLOCK == 0:
            conditioning, parts = draw_block(rng, scenario.block, patients)
            covariates = standardise(rng.normal(size=(int(scenario.dependent_censoring), patients)))
            sites = np.unique((scenario.sites * rng.random(patients) ** 3).astype(int), return_inverse=True)[
                1
            ]
            blocks = Problem(None, None, None, conditioning, parts, Adjustment(sites, covariates))
            spectrum = Spectrum(conditioning, parts, blocks.adjustment.basis)
        yield _with_outcome(rng, scenario, blocks, spectrum.main_axes), spectrum
