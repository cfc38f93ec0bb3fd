"""Level, bias, power and coverage of the validated survival figures."""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import numpy as np

from accuracy.cohorts import CANCERS, results
from calibration import survival_cohorts as cohorts
from histomine.shared.command import threads
from histomine.shared.learning.frozen import frozen_scores
from histomine.shared.survival.cox import CoxModel
from histomine.survival_model.combination import Prediction
from histomine.survival_model.comparison import compare
from histomine.survival_model.figures import Scored, c_index, effect
from histomine.survival_model.scores import combined_score, contenders

# With 99 permutations, an exact test gives p <= 0.05 in exactly 5% of cohorts.
QUICK = {"permutations": 99, "repeats": 1, "folds": 3}
LEVEL, COVERAGE = (0.03, 0.07), (0.92, 0.98)
# These have no nominal level of 5%, only that limit: the first borrows the image score's permutations, and
# the second is one end of an interval.
CONSERVATIVE = "combined", "gain"
# Each scenario, with the figures that have nothing to find in it.
NULLS = {
    "noise, 65 patients": (cohorts.noise, "image", "combined", "added"),
    "rough noise with ties, 65": (cohorts.rough_noise, "image", "top five"),
    "censoring follows features, 65": (cohorts.censoring_follows, "image"),
    "features follow the signature, 65": (cohorts.signature_follows, "added"),
    "the same, rough, not linear, 65": (cohorts.rough_signature_follows, "added"),
    "the same, rough, not linear, 300": (partial(cohorts.rough_signature_follows, patients=300), "added"),
    "features follow covariates, 100": (cohorts.covariates_follow, "image", "top five"),
    "only a signature matters, 6 sites, 30": (
        partial(cohorts.planted, patients=30, effect=0, site_count=6),
        "gain",
    ),
    "3 sites, 100": (cohorts.site_effect, "image"),
    "30 sites, 150": (partial(cohorts.site_effect, patients=150, site_count=30), "image"),
    **{
        f"{cancer}, shuffled within hospitals": (
            partial(cohorts.shuffled_within_hospitals, cancer=cancer),
            "image",
            "added",
        )
        for cancer in CANCERS
    },
    "kirc, outcome follows a real signature": (
        partial(cohorts.real_signature_follows, cancer="kirc"),
        "added",
    ),
}
PLANTED = {
    "no effect": {"effect": 0},
    "five features, weak": {"effect": 0.5},
    "one feature, strong": {"effect": 1, "carriers": 1, "loading": 1},
    "70 faint features, 10 sites": {"effect": 0.7, "carriers": 70, "loading": 0.4, "site_count": 10},
}


def null_run(simulate, figure, run):
    """Whether each test gives a false finding."""
    cohort = simulate(np.random.default_rng([1, run]))
    learned = cohort.learned(seed=run, top=5 if figure == "top five" else None, **QUICK)
    if figure == "combined":
        found = combined_score(learned, cohort.signature)[0].summary
        return {"p": found.p <= 0.05}
    if figure == "gain":
        (gain,) = compare(contenders(learned, cohort.signature), cohort.follow_up, learned.splits, None).gains
        return {"interval above 0": (gain.gain_low or 0) > 0}
    if figure == "added":
        return {"p": learned.given(cohort.follow_up.given(cohort.signature)).null.p <= 0.05}
    return {"p": learned.null.p <= 0.05, "log-rank": learned.null.halves.p <= 0.05}


def planted_run(settings, run):
    """The truth is what the run's frozen score does in 1,500 new patients. The C-index has the defaults."""
    rng = np.random.default_rng([2, run])
    cohort, fresh = cohorts.planted(rng, 150, **settings), cohorts.planted(rng, 1500, **settings)
    learned, quick = cohort.learned(seed=run), cohort.learned(seed=run, **QUICK | {"folds": 5})
    found = c_index(learned.prediction.concordance(cohort.follow_up), learned.held_out.inflation)
    ratio = effect(
        Scored.within(quick.prediction.scores, cohort.follow_up.strata).values, quick.model, quick.null
    )
    scores = frozen_scores(learned.frozen, fresh.image)
    true_c = Prediction(scores).concordance(fresh.follow_up).value
    return {
        "power": ratio.p <= 0.05,
        "C covered": found.c_index_low <= true_c <= found.c_index_high,
        "hazard ratio covered": ratio.hr_low <= effect(scores, CoxModel(fresh.follow_up)).hr <= ratio.hr_high,
        "C": found.c_index,
        "true C": true_c,
        "apparent C": Prediction(learned.apparent).concordance(cohort.follow_up).value,
    }


def means(rows):
    return {name: np.mean([row[name] for row in rows]) for name in rows[0]}


def show(label, measured, failed):
    cells = "  ".join(f"{name} {value:.3f}" for name, value in measured.items())
    print(f"{label:<52} {cells}{'  BROKEN' if failed else ''}", flush=True)
    return failed


def report_nulls(each, runs, only):
    print(f"Shares of {runs} cohorts that give a false finding at 5%:")
    for scenario, (simulate, *figures) in NULLS.items():
        for figure in figures:
            if only in (label := f"{scenario}: {figure}"):
                measured = means(list(each(partial(null_run, simulate, figure), range(runs))))
                least = 0 if figure in CONSERVATIVE else LEVEL[0]
                yield show(
                    label, measured, not all(least <= share <= LEVEL[1] for share in measured.values())
                )


def report_planted(each, runs, only):
    print(f"Planted effects, in {runs} simulated cohorts of 150 patients:")
    for scenario, settings in PLANTED.items():
        if only in (label := f"planted: {scenario}"):
            measured = means(list(each(partial(planted_run, settings), range(runs))))
            covers = (
                COVERAGE[0] <= measured["C covered"] <= COVERAGE[1]
                and measured["hazard ratio covered"] >= COVERAGE[0]
            )
            yield show(label, measured, not covers or measured["C"] > measured["true C"] + 0.01)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--only", default="", help="the rows whose name holds this text")
    parser.add_argument("--processes", type=int, default=threads.available_cpus())
    options = parser.parse_args()
    for cancer in CANCERS:
        if any(
            options.only in f"{name}: {each}" for name in NULLS if cancer in name for each in NULLS[name][1:]
        ):
            results(cancer)
    threads.limit(1)  # for the workers, which load numpy anew
    with ProcessPoolExecutor(options.processes, get_context("spawn")) as pool:
        each = partial(pool.map, chunksize=20)
        failures = [
            *report_nulls(each, options.runs, options.only),
            *report_planted(each, 2 * options.runs // 5, options.only),
        ]
    sys.exit(int(any(failures)))


if __name__ == "__main__":
    main()
