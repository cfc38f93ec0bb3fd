"""How often label-model finds a real mutation after it has been shuffled, on real image features."""

import sys

from histomine.shared.command import messages, threads

threads.limit(1)

import numpy as np  # noqa: E402
from scipy.special import expit  # noqa: E402

from calibration.association import HIGHEST, LEVEL, LOWEST, moved, real_cohort  # noqa: E402
from calibration.real_blocks import CANCERS  # noqa: E402
from histomine.label_model.apply import fixed_score_p  # noqa: E402
from histomine.label_model.classes import as_classes  # noqa: E402
from histomine.label_model.figures import Areas  # noqa: E402
from histomine.label_model.fit import label_target  # noqa: E402
from histomine.shared.learning.folds import draw_folds  # noqa: E402
from histomine.shared.learning.options import METHOD  # noqa: E402
from histomine.shared.learning.permutation import permutation_test  # noqa: E402
from histomine.shared.learning.validation import LearningProblem, choose_learner, cross_validate  # noqa: E402
from histomine.shared.statistics.adjustment import Adjustment  # noqa: E402
from histomine.shared.statistics.arrays import standardise  # noqa: E402

RUNS, FEATURES, PERMUTATIONS = 1000, 40, 39
SCENARIOS = {
    "shuffled, --site none": {"pooled": True},
    "shuffled within hospitals": {},
    "the same, 80 patients": {"patients": 80},
    "the same, three classes": {"classes": 3},
    "only following covariates": {"covariates": True},
}


def null_cohort(random, cancer, pooled=False, patients=None, classes=2, covariates=False):
    image, _, _, hospitals, mutated = real_cohort(cancer)
    kept = np.sort(random.choice(len(hospitals), patients or len(hospitals), replace=False))
    given = Adjustment(hospitals[kept] * (not pooled), np.empty((0, len(kept))))
    image = image[np.sort(random.choice(len(image), FEATURES, replace=False))].among(kept)
    codes = mutated[kept[next(given.shuffles(1, random))]].astype(int)
    if classes == 3:
        codes[random.random(len(kept)) < random.random(hospitals.max() + 1)[given.sites] / 2] = 2
    if covariates:
        # A subtype and a skewed size move every feature and, with the hospital, the odds of the label.
        terms = np.array([random.random(len(kept)) < 0.3, random.lognormal(0, 0.5, len(kept))])
        given, effects = Adjustment(given.sites, terms), standardise(terms)
        image = moved(image, 0.4 * random.normal(size=(FEATURES, 2)) @ effects, random)
        odds = 0.8 * effects.sum(axis=0) + 0.7 * random.normal(size=hospitals.max() + 1)[given.sites] - 0.7
        codes = (random.random(len(kept)) < expit(odds)).astype(int)
    return image.values, as_classes("label", codes.astype(str), list("012")[:classes], ()), given


def one_run(random, cancer, scenario):
    """Whether `fit` and `apply` find something, and whether the AUROC's interval holds 0.5."""
    features, label, given = null_cohort(random, cancer, **scenario)
    learner = choose_learner(METHOD, dict(zip("ab", np.array_split(np.arange(FEATURES), 2), strict=True)))
    problem, seed = (
        LearningProblem(learner, features, label_target(label, given)),
        int(random.integers(2**32)),
    )
    splits = draw_folds(len(label.codes), METHOD.folds, 1, seed)
    held_out = cross_validate(problem, splits)
    low, high = Areas.of(held_out.by_repeat, label, given.sites, splits, held_out.inflation).mean.interval(
        held_out.inflation
    )
    fixed = random.normal(size=(len(label.scored), FEATURES)) @ standardise(features)
    return (
        permutation_test(problem, splits, PERMUTATIONS, seed).p <= LEVEL,
        fixed_score_p(fixed, label, given, PERMUTATIONS, seed) <= LEVEL,
        low <= 0.5 <= high,
    )


def main(runs=RUNS):
    messages.set_quiet(True)
    print(f"Share of {runs} cohorts with p <= {LEVEL}; the goal is {LOWEST:.0%} to {HIGHEST:.0%}.")
    missed = []
    for seed, (name, scenario) in enumerate(SCENARIOS.items()):
        random = np.random.default_rng(seed)
        *levels, covered = np.mean(
            [one_run(random, CANCERS[run % len(CANCERS)], scenario) for run in range(runs)], axis=0
        )
        missed.append(not all(LOWEST <= level <= HIGHEST for level in levels))
        line = (
            f"{name:<27} fit {levels[0]:5.1%}  apply {levels[1]:5.1%}  {'MISSED' if missed[-1] else 'met':<6}"
        )
        # A score that follows the covariates has an AUROC above 0.5, though it adds nothing.
        print(
            line + f"  the interval holds 0.5 in {covered:.1%}" * ("covariates" not in scenario), flush=True
        )
    if any(missed):
        sys.exit("A test does not hold its level.")


if __name__ == "__main__":
    main()
