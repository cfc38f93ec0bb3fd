"""Level, bias, power and coverage of the validated survival figures, on simulated cohorts."""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import numpy as np
from scipy.stats import binom

from calibration import survival_cohorts as cohorts
from histomine.shared.command import threads
from histomine.survival_model.cox import CoxModel
from histomine.survival_model.figures import Scored, figures

PERMUTATIONS = 199
# Each scenario, with the figures that have nothing to find in it.
NULLS = {
    "noise, 65 patients": (cohorts.noise, ("image", "combined", "added")),
    "rough noise with ties, 65": (cohorts.rough_noise, ("image", "combined", "added")),
    "censoring follows features, 65": (cohorts.censoring_follows, ("image",)),
    "features follow the signature, 65": (cohorts.signature_follows, ("added",)),
    "the same, rough, not linear, 65": (cohorts.rough_signature_follows, ("added",)),
    "the same, rough, not linear, 300": (partial(cohorts.rough_signature_follows, patients=300), ("added",)),
    "features follow covariates, 100": (cohorts.covariates_follow, ("adjusted",)),
    "site effect, 3 sites, 100": (cohorts.site_effect, ("image",)),
    "site effect, 12 sites, 100": (partial(cohorts.site_effect, site_count=12), ("image",)),
}
PLANTED = [(0.4, {}), (0.7, {}), (1.0, {}), (0.7, {"trim": 0}), (0.7, {"repeats": 1})]


def significant(p):
    return p is not None and p <= 0.05


def excludes(effect, hazard_ratio):
    return effect.hr is not None and not effect.hr_low <= hazard_ratio <= effect.hr_high


def null_run(simulate, nulls, run, **method):
    """For each figure in `nulls`: whether it is a false finding, and its C-index where that should be 0.5."""
    scores = simulate(np.random.default_rng([1, run])).scores(seed=run, permutations=PERMUTATIONS, **method)

    def measure(which):
        if which == "added":
            found, apparent = scores.added_value, scores.added_value.apparent.image
        else:
            found = scores.by_name["image" if which == "adjusted" else which].summary
            apparent = found.apparent
        measured = {"p": significant(found.p), "interval": excludes(found, 1)}
        if which in ("image", "combined"):
            measured |= {"log-rank": significant(found.logrank_p), "C": found.c_index}
        return measured | {"apparent p": significant(apparent.p)}

    return {which: measure(which) for which in nulls}


def planted_run(effect, method, run):
    """The truth is what the run's frozen score does in 2,000 new patients."""
    rng = np.random.default_rng([2, run])
    scores = cohorts.planted(rng, 150, effect).scores(seed=run, permutations=PERMUTATIONS, **method)
    fresh, image = cohorts.planted(rng, 2000, effect), scores.by_name["image"].summary
    truth = figures(
        Scored.cut(scores.image_search.recipe.score(fresh.features), 0), CoxModel(fresh.follow_up)
    )
    return {
        "power": significant(image.p),
        "of added value": significant(scores.added_value.p),
        "coverage": not excludes(image, truth.hr),
        "C": image.c_index,
        "true C": truth.c_index,
        "apparent C": image.apparent.c_index,
    }


def means(rows):
    return {name: np.mean([row[name] for row in rows if row[name] is not None]) for name in rows[0]}


def broken(measured, runs):
    """Clearly so: a level of 5% would give this many false findings once in a thousand tries."""
    most = binom.ppf(0.999, runs, 0.05) / runs
    too_many = any(measured.get(name, 0) > most for name in ("p", "interval", "log-rank"))
    return too_many or abs(measured.get("C", 0.5) - 0.5) > 0.03


def show(label, measured, failed):
    cells = "  ".join(f"{name} {value:.3f}" for name, value in measured.items())
    print(f"{label:<44} {cells}{'  BROKEN' if failed else ''}", flush=True)
    return failed


def report_nulls(pool, runs, only):
    print(f"Shares of {runs} simulated cohorts with 420 features that give a false finding at 5%:")
    for label in [label for label in NULLS if only in label]:
        simulate, nulls = NULLS[label]
        results = list(pool.map(partial(null_run, simulate, nulls), range(runs)))
        for which in nulls:
            measured = means([result[which] for result in results])
            yield show(f"{label}: {which}", measured, broken(measured, runs))


def report_planted(pool, runs):
    print(f"Planted effects, in {runs} simulated cohorts of 150 patients:")
    for effect, method in PLANTED:
        measured = means(list(pool.map(partial(planted_run, effect, method), range(runs))))
        optimistic = measured["C"] > measured["true C"] + 0.02 or measured["coverage"] < 0.88
        yield show(f"log hazard ratio {effect} {method or ''}", measured, optimistic and not method)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=400)
    parser.add_argument("--only", default="", help="the null scenarios whose name holds this text")
    parser.add_argument("--processes", type=int, default=threads.available_cpus())
    options = parser.parse_args()
    threads.limit(1)  # for the workers, which load numpy anew
    with ProcessPoolExecutor(options.processes, get_context("spawn")) as pool:
        failures = list(report_nulls(pool, options.runs, options.only))
        if not options.only:
            failures += report_planted(pool, options.runs // 2)
    sys.exit(int(any(failures)))


if __name__ == "__main__":
    main()
