"""Level, false discovery rate, coverage and power of cond-test's two methods, on simulated outcomes."""

import sys
import zlib
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache, partial

from histomine.shared.command import threads

threads.limit(1)

import numpy as np  # noqa: E402
import pandas as pd  # noqa: E402

from benchmarks.harness import data_folder  # noqa: E402
from calibration.conditional_cohorts import NULL_KINDS, Scenario, simulate  # noqa: E402
from histomine.cond_test.calibrated import calibrated  # noqa: E402
from histomine.cond_test.debiased_lasso import debiased_lasso  # noqa: E402
from histomine.cond_test.options import LassoOptions  # noqa: E402
from histomine.shared.statistics.multiple_testing import q_values  # noqa: E402

small = partial(Scenario, patients=65, true=2, effect=0.7)
large = partial(Scenario, patients=1000, effect=0.15)
SCENARIOS = [
    Scenario("65% censored"),
    Scenario("30% censored", censored=0.3, effect=0.22),
    Scenario("80% censored, Weibull", censored=0.8, weibull=True, effect=0.4),
    Scenario("dependent censoring, covariate", dependent_censoring=True, covariate=True),
    Scenario("ties", distinct_times=20),
    Scenario("skewed", expression="skewed"),
    Scenario("zero-inflated", expression="zero-inflated"),
    Scenario("10 non-zero values", expression="rare", censored=0.5),
    Scenario("outliers", expression="outliers"),
    Scenario("prognosis from factors", outcome="factors"),
    Scenario("prognosis from all variables", outcome="dense"),
    Scenario("8 conditioning variables", conditioning=8),
    Scenario("strong effects, Weibull", true=2, effect=1.2, weibull=True),
    Scenario("40 true variables", true=40, censored=0.3),
    Scenario("lung", expression="real"),
    Scenario("lung, prognosis from all variables", expression="real", outcome="dense", weibull=True),
    small("30% censored", censored=0.3, effect=0.55),
    small("80% censored", censored=0.8),
    small("dependent censoring, Weibull, ties", dependent_censoring=True, weibull=True, distinct_times=20),
    small("zero-inflated", expression="zero-inflated", censored=0.5),
    small("prognosis from factors", outcome="factors", censored=0.5),
    small("lung", expression="real", censored=0.5),
    large("65% censored"),
    large("80% dependent, Weibull, zero-inflated", censored=0.8, dependent_censoring=True, weibull=True,
          expression="zero-inflated", effect=0.2),
]  # fmt: skip
BEYOND_REACH = [small("prognosis from all variables", outcome="dense", censored=0.5)]
RUNS = {65: (300, 40), 316: (80, 10), 1000: (20, 4)}
"""Cohorts for the default method and for the published one, by number of patients."""
PUBLISHED_NULLS = 45


@dataclass(frozen=True)
class Rate:
    """A mean over simulated cohorts. Tests within one cohort are not independent; cohorts are."""

    value: float
    error: float

    @classmethod
    def of(cls, per_cohort):
        return cls(np.mean(per_cohort), np.std(per_cohort, ddof=1) / np.sqrt(len(per_cohort)))

    def clearly_outside(self, low, high):
        return not low - 3 * self.error <= self.value <= high + 3 * self.error


@cache
def lung():
    folder = data_folder() / "tables" / "lung"
    files = {"genes": "expression.csv", "image": "imaging_features.csv"}
    tables = {name: pd.read_csv(folder / file, index_col=0).sort_index() for name, file in files.items()}
    return {name: table.fillna(table.median()).to_numpy().T for name, table in tables.items()}


def cohorts(scenario, test, runs, nulls=300):
    real = lung() if scenario.expression == "real" else None
    seed = zlib.crc32(f"{scenario.name} {scenario.patients} {test}".encode())
    return (simulate(np.random.default_rng([seed, run]), scenario, test, nulls, real) for run in range(runs))


def measure(method, simulated, effect):
    """Rates by name."""
    rates, null_p, true_p = {}, [], []
    for cohort in simulated:
        found, true = method(cohort.problem), cohort.kind == "true"
        discovered = q_values(found.p) < 0.05
        shares = {kind: found.p[cohort.kind == kind] < 0.05 for kind in NULL_KINDS if kind in cohort.kind} | {
            "0.05": found.p[~true] < 0.05,
            "0.001": found.p[~true] < 0.001,
            "FDR": discovered[~true].sum() / max(discovered.sum(), 1),
            "coverage": abs(found.estimate[true] - effect) <= found.margin[true],
        }
        for name, share in shares.items():
            rates.setdefault(name, []).append(np.mean(share))
        null_p.append(found.p[~true])
        true_p.append(found.p[true])
    rates["power"] = np.mean(np.array(true_p) < np.nanquantile(null_p, 0.01), axis=1)
    return {name: Rate.of(values) for name, values in rates.items()}


def broken_bounds(rates):
    bounds = dict.fromkeys([*NULL_KINDS, "0.05"], (0.03, 0.07))
    bounds |= {"0.001": (0, 0.003), "FDR": (0, 0.05), "coverage": (0.93, 1)}
    return [name for name, bound in bounds.items() if name in rates and rates[name].clearly_outside(*bound)]


def _cell(cell):
    scenario, test = cell
    runs, published_runs = RUNS[scenario.patients]
    default = measure(calibrated, cohorts(scenario, test, runs), scenario.effect)
    fewer = cohorts(scenario, test, published_runs, PUBLISHED_NULLS)
    return default, measure(partial(debiased_lasso, options=LassoOptions()), fewer, scenario.effect)


def _row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def _percent(rates, *names):
    digits = {"0.001": 2, "power": 0, "coverage": 0}
    return [f"{100 * rates[name].value:.{digits.get(name, 1)}f}" if name in rates else "-" for name in names]


def main():
    lung()  # missing data should stop the run at its start
    ours, theirs = [*NULL_KINDS, "0.001", "FDR", "coverage", "power"], ["0.05", "0.001", "power"]
    cells = [(scenario, test) for test in ("genes", "image") for scenario in SCENARIOS + BEYOND_REACH]
    broken, powers = [], []
    print("Percentages. The last three columns are debiased-lasso's; power is at a true level of 1%.")
    _row("Test", "Patients", "Scenario", *ours, *theirs)
    _row(*["---"] * (3 + len(ours) + len(theirs)))
    with ProcessPoolExecutor(threads.available_cpus()) as pool:
        for (scenario, test), (default, published) in zip(cells, pool.map(_cell, cells), strict=True):
            name = scenario.name + " (beyond reach)" * (scenario in BEYOND_REACH)
            _row(test, scenario.patients, name, *_percent(default, *ours), *_percent(published, *theirs))
            if scenario not in BEYOND_REACH:
                broken += [f"{test}, {scenario.patients}, {name}: {rate}" for rate in broken_bounds(default)]
                powers.append([default["power"].value, published["power"].value])
    default_power, published_power = np.mean(powers, axis=0)
    print(f"Mean power: {default_power:.0%} against {published_power:.0%}.")
    if default_power < 2 * published_power:
        broken.append("twice the published method's power")
    if broken:
        sys.exit("Clearly broken: " + "; ".join(broken))


if __name__ == "__main__":
    main()
