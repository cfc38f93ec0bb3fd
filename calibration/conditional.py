"""Level, false discovery rate, coverage and power of cond-test's conditional tests."""

import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial

from histomine.shared.command import threads

threads.limit(1)

import numpy as np  # noqa: E402

from calibration.conditional_cohorts import KIND, Scenario, cohorts  # noqa: E402
from calibration.real_blocks import CANCERS, joined, lung, named_parts, tcga  # noqa: E402
from histomine.cond_test.calibrated import calibrated  # noqa: E402
from histomine.cond_test.debiased_lasso import debiased_lasso  # noqa: E402
from histomine.cond_test.options import LassoOptions  # noqa: E402
from histomine.cond_test.problem import Problem  # noqa: E402
from histomine.cond_test.spectrum import Spectrum  # noqa: E402
from histomine.shared.statistics.adjustment import Adjustment  # noqa: E402
from histomine.shared.statistics.arrays import members  # noqa: E402
from histomine.shared.statistics.multiple_testing import q_values  # noqa: E402

COHORTS = {65: 600, 150: 500, 316: 400, 1000: 200}
SHUFFLES, SHUFFLED_VARIABLES, POWER_COHORTS = 300, 60, 200
GRID = [
    Scenario(block, patients, drivers, censored=0.5 if patients == 65 else 0.65)
    for block in (772, "lung features", "RNA", "embeddings")
    for patients in COHORTS
    for drivers in (5, 20, "all")
    if (block, patients) != ("lung features", 1000)
]
dense = partial(Scenario, "embeddings", 316, "all")
small = partial(Scenario, "RNA", 65, "all")
AWKWARD = [
    dense(censored=0.85, weibull=True, note="85% censored, Weibull"),
    dense(dependent_censoring=True, note="dependent censoring, covariate"),
    dense(distinct_times=20, note="ties"),
    dense(shape="skewed", note="skewed"),
    dense(shape="zero-inflated", note="60% zeros"),
    dense(shape="rare", censored=0.5, note="10 non-zero values"),
    dense(shape="outliers", note="outliers"),
    dense(sites=30, note="30 sites"),
    dense(strong=True, note="strong confounding"),
    Scenario("RNA", 316, 20, strong=True, note="strong confounding"),
    Scenario("RNA", 150, 5, strong=True, note="strong confounding"),
    Scenario("RNA", 150, 1),
    Scenario("embeddings", 316, "soft shares"),
    Scenario(("embeddings", "lung features"), 316, "pooled"),
    Scenario(("embeddings", 772), 316, "pooled"),
    Scenario(("embeddings", 772), 316, "last block"),
    Scenario(772, 316, "main axes"),
    Scenario(8, 316, 5),
    Scenario(5000, 150, "all"),
    small(censored=0.8, note="80% censored"),
    small(censored=0.5, dependent_censoring=True, distinct_times=20, note="dependent censoring, ties"),
    small(censored=0.5, shape="zero-inflated", note="60% zeros"),
    small(censored=0.5, sites=15, note="15 sites"),
    small(censored=0.5, strong=True, note="strong confounding"),
]
LUNG = [scenario for scenario in GRID if scenario.block == "lung features" and scenario.drivers == "all"]
RELEASE_POWER = {65: 0.701, 150: 0.780, 316: 0.896}
"""What histomine 0.1.0's default method found of the true variables in the first POWER_COHORTS of LUNG."""

LEVELS, FDRS = ("Hard", "Mixed", "Unrelated", "Axes"), ("FDR lone", "FDR group", "FDR axes")
TRUE = KIND == "true"
LONE = TRUE | (KIND == "unrelated") | (np.arange(len(KIND)) == np.argmax(KIND == "hard"))
NARROW = np.isin(KIND, ["true", "axes", "unrelated"])


def _false_share(p, tested):
    discovered = q_values(p[tested]) < 0.05
    return np.sum(discovered & ~TRUE[tested]) / max(discovered.sum(), 1)


def _rates(found, effect):
    p, narrow = found.p, found.main_axes_p
    return {kind.title(): np.mean(p[kind == KIND] < 0.05) for kind in ("hard", "mixed", "unrelated")} | {
        "At 0.001": np.mean(p[~TRUE] < 0.001),
        "FDR lone": _false_share(p, LONE),
        "FDR group": _false_share(p, slice(None)),
        "Coverage": np.mean((found.ci_low[TRUE] <= effect) & (effect <= found.ci_high[TRUE])),
        "Power": np.mean(p[TRUE] < 0.05),
        "Axes": np.mean(narrow[KIND == "axes"] < 0.05),
        "FDR axes": _false_share(narrow, NARROW),
        "Power axes": np.mean(narrow[TRUE] < 0.05),
    }


def measure(scenario, count=None):
    """Mean rates by name, and the largest standard error of a level."""
    problems = cohorts(scenario, count or COHORTS[scenario.patients])
    rows = [_rates(calibrated(problem, spectrum), scenario.effect) for problem, spectrum in problems]
    error = max(np.std([row[name] for row in rows]) for name in LEVELS) / len(rows) ** 0.5
    return {name: np.mean([row[name] for row in rows]) for name in rows[0]} | {"SE": error}


def shuffled_within_hospitals(cancer, test, count=SHUFFLES):
    """The levels of the three tests for real variables, given the other real block, with real outcomes."""
    (clinical, blocks), rng = tcga(cancer), np.random.default_rng(0)
    names = ("RNA", "embeddings")[:: 1 if test == "genes" else -1]
    (tested, _), (given, parts) = (joined(named_parts(name, blocks[name])) for name in names)
    tested = tested[np.sum(tested != np.median(tested, axis=1, keepdims=True), axis=1) >= 5]
    sites = np.unique([patient[5:7] for patient in clinical.index], return_inverse=True)[1]
    log_time, event = np.log(clinical.os_months.to_numpy()), clinical.os_event.to_numpy() == 1
    real = Problem(log_time, event, tested, given, parts, Adjustment(sites, given[:0]))
    spectrum, order, levels = Spectrum(given, parts, real.adjustment.basis), np.arange(len(sites)), []
    for _ in range(count):
        for site in members(sites):
            order[site] = rng.permutation(site)
        some = rng.choice(tested, SHUFFLED_VARIABLES, replace=False)
        found = calibrated(replace(real, log_time=log_time[order], event=event[order], tested=some), spectrum)
        levels.append([np.mean(p < 0.05) for p in (found.p, found.main_axes_p, found.unconditional_p)])
    rates = dict(zip(("Given all", "Given the main axes", "Alone"), np.mean(levels, axis=0), strict=True))
    return rates | {"SE": np.std(levels, axis=0).max() / count**0.5}


def compare_power(scenario, count=POWER_COHORTS):
    """A method that breaks its level is compared at the threshold that gives it a true level of 1%."""
    rates = {}
    for name, method in (
        ("", calibrated),
        ("Lasso ", lambda problem, _: debiased_lasso(problem, LassoOptions())),
    ):
        rows = np.flatnonzero(TRUE | (np.arange(len(KIND)) % 6 == 0))
        problems = cohorts(scenario, count)
        p = np.array([method(replace(each, tested=each.tested[rows]), its).p for each, its in problems])
        true, null = p[:, TRUE[rows]], p[:, ~TRUE[rows]]
        rates[f"{name}Level"] = np.mean(null < 0.05)
        rates[f"{name}Power at 1%"] = np.mean(true < np.nanquantile(null, 0.01))
        rates.setdefault("Power", np.mean(true < 0.05))
    return rates


def _table(headings, labels, results):
    """Print percentages as they come, and return them by label."""
    rows = {}
    for label, rates in zip(labels, results, strict=True):
        if not rows:
            print(f"\n| {' | '.join([*headings, *rates])} |\n" + "|---" * (len(headings) + len(rates)) + "|")
        digits = {
            name: 2 if name == "At 0.001" else int("Power" not in name and name != "Coverage")
            for name in rates
        }
        cells = [*map(str, label), *(f"{100 * rate:.{digits[name]}f}" for name, rate in rates.items())]
        print(f"| {' | '.join(cells)} |", flush=True)
        rows[label] = rates
    return rows


def _outside(rows, names, low, high):
    return [
        f"{name} of {label}: {rates[name]:.1%}"
        for label, rates in rows.items()
        for name in names
        if not low <= rates[name] <= high
    ]


def _mean(rows):
    return {name: np.mean([rates[name] for rates in rows.values()]) for name in next(iter(rows.values()))}


def main():
    lung("imaging_features")  # missing data should stop the run at its start
    shuffles = [(cancer, test) for cancer in CANCERS for test in ("genes", "image")]
    labels = [
        (str(each.block).replace("'", "").strip("()"), each.patients, each.drivers, each.note)
        for each in GRID + AWKWARD
    ]
    with ProcessPoolExecutor(threads.available_cpus()) as pool:
        simulated = _table(
            ("Block", "Patients", "Drivers", "Besides"), labels, pool.map(measure, GRID + AWKWARD)
        )
        means = _table(("",), [("Mean",)], [_mean(simulated)])
        real = _table(
            ("Cohort", "Tested"), shuffles, pool.map(shuffled_within_hospitals, *zip(*shuffles, strict=True))
        )
        power = _table(("Patients",), [(each.patients,) for each in LUNG], pool.map(compare_power, LUNG))
    shares = {
        label: {"Share of 0.1.0's power": row["Power"] / RELEASE_POWER[label[0]]}
        for label, row in power.items()
    }
    broken = [
        *_outside(simulated, LEVELS + FDRS, 0, 0.08),
        *_outside(simulated, ["At 0.001"], 0, 0.003),
        *_outside(simulated, ["Coverage"], 0.93, 1),
        *_outside(means, LEVELS, 0.03, 0.06),
        *_outside(means, FDRS, 0, 0.05),
        *_outside(real, ("Given all", "Given the main axes", "Alone"), 0.03, 0.07),
        *_outside(shares, ["Share of 0.1.0's power"], 0.8, np.inf),
    ]
    if _mean(power)["Power at 1%"] < 2 * _mean(power)["Lasso Power at 1%"]:
        broken.append("twice the published method's power")
    if broken:
        sys.exit("Out of bounds: " + "; ".join(broken))


if __name__ == "__main__":
    main()
