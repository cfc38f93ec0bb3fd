"""The Cox screen against R and lifelines, and the validated score against scikit-survival."""

import sys
import time

from histomine.shared.command import threads

threads.limit(1)

import numpy as np  # noqa: E402

from benchmarks.harness import CACHE, RSCRIPT, measure, show_cost, show_figure  # noqa: E402
from histomine.shared.survival.cox import CoxModel  # noqa: E402
from histomine.shared.survival.follow_up import FollowUp  # noqa: E402
from histomine.shared.survival.screen import screen  # noqa: E402
from histomine_schemas.cohort import Block, Cohort, CohortHeader, Outcome, read_cohort, write_cohort  # noqa: E402

FOLDER = CACHE / "survival"
R_LOOP = """
library(survival)
table <- matrix(readBin(commandArgs(TRUE), "double", 1e7), nrow = 316)
outcome <- Surv(table[, 1], table[, 2])
control <- coxph.control()
loop <- function() for (column in 3:ncol(table)) {
  x <- table[, column, drop = FALSE]
  coxph.fit(x, outcome, NULL, NULL, NULL, control, NULL, "efron", NULL, resid = FALSE)
}
cat(min(replicate(3, sum(system.time(loop())[1:2]))))
"""
ELASTIC_NET = """
import pathlib, sys, numpy
from accuracy.peers import elastic_net, held_out
from histomine_schemas.cohort import read_cohort
cohort = read_cohort(pathlib.Path(sys.argv[1]))
folds = numpy.arange(len(cohort.patient_id)) % 5
held_out(elastic_net, cohort.image.values, cohort.outcome.time, cohort.outcome.event, folds)
"""


def simulated_cohort(patients, features, genes):
    """A third of the patients have an event, on whole days. Half of the features are skewed."""
    path = FOLDER / f"{patients}x{features}+{genes}.h5"
    if not path.exists():
        rng = np.random.default_rng(patients)
        image, expression = rng.standard_normal((patients, features)), rng.standard_normal((patients, genes))
        death = rng.exponential(3000 * np.exp(-0.5 * image[:, 0] - 0.5 * expression[:, :1].sum(axis=1)))
        last_seen = rng.uniform(1, 2500, patients)
        image[:, ::2] = np.exp(image[:, ::2])
        cohort = Cohort(
            CohortHeader(tool="benchmark", tool_version="0", time_unit="days"),
            [f"P{patient:05}" for patient in range(patients)],
            Block(image, [f"F{feature}" for feature in range(features)]),
            Outcome(np.ceil(np.minimum(death, last_seen)), death <= last_seen),
            Block(expression, [f"G{gene}" for gene in range(genes)]) if genes else None,
            {
                "age": list(map(str, rng.integers(40, 90, patients))),
                "stage": rng.choice(list("ABC"), patients).tolist(),
            },
        )
        FOLDER.mkdir(parents=True, exist_ok=True)
        write_cohort(path, cohort)
    return path


def cpu_seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def lifelines_loop(variables, outcome):
    import pandas as pd
    from lifelines import CoxPHFitter

    def fit(rows):
        for values in rows:
            CoxPHFitter().fit(pd.DataFrame(vars(outcome) | {"x": values}), "time", "event")

    sample = variables[:: len(variables) // 200]
    fit(sample[:3])
    return cpu_seconds(lambda: fit(sample)) * len(variables) / len(sample)


def whole_fit(label, cohort, *options, threads=1, repeats=1):
    command = [
        "survival-model",
        "fit",
        cohort,
        "-o",
        FOLDER / "out",
        "--quiet",
        "--threads",
        threads,
        *options,
    ]
    cost = measure(*command, repeats=repeats)
    show_cost(label, cost)
    return cost


def against_peers():
    path = simulated_cohort(316, 772, 5000)
    cohort = read_cohort(path)
    outcome, variables = cohort.outcome, np.hstack([cohort.image.values, cohort.expression.values]).T
    model = CoxModel(FollowUp.unadjusted(outcome.time, outcome.event))
    ours = min(cpu_seconds(lambda: screen(variables, model)) for _ in range(3))
    np.vstack([outcome.time, outcome.event, variables]).tofile(FOLDER / "table.bin")
    (FOLDER / "loop.R").write_text(R_LOOP)
    r = float(measure(RSCRIPT, FOLDER / "loop.R", FOLDER / "table.bin", repeats=1).stdout)
    lifelines = lifelines_loop(variables, outcome)
    for name, seconds in (
        ("our screen, log-rank included", ours),
        ("R's coxph.fit", r),
        ("lifelines", lifelines),
    ):
        show_figure(f"CPU µs per variable at 316 patients: {name}", 1e6 * seconds / len(variables))
    show_figure("the screen against coxph.fit, times faster", r / ours, at_least=2)

    cost = whole_fit(
        "fit, 316 patients, 772 features, 5,000 genes, signature", path, "--signature-column", "G0"
    )
    show_figure("  against the lifelines screen alone, times less CPU", lifelines / cost.cpu_s, at_least=5)


def against_elastic_net():
    path = simulated_cohort(400, 2000, 0)
    ours = whole_fit("fit, 400 patients, 2,000 features, 25 folds, 1,000 permutations", path)
    peer = measure(sys.executable, "-c", ELASTIC_NET, path, repeats=1)
    show_cost("scikit-survival's tuned elastic net, 5 folds, no permutations", peer)
    show_figure("  times faster", peer.wall_s / ours.wall_s, at_least=1)
    large = whole_fit("fit, 5,000 patients, 2,000 features", simulated_cohort(5000, 2000, 0))
    show_figure("  seconds", large.wall_s, at_most=120)
    show_figure("  peak GB", large.peak_mb / 1024, at_most=4)
    show_figure("  12.5 times the patients, times the CPU", large.cpu_s / ours.cpu_s, at_most=12.5)


def at_scale():
    signature, covariates = ("--signature-column", "G0"), ("--covariates", "age", "stage")
    whole_fit(
        "fit, 65 patients, 420 features, 47 genes, signature", simulated_cohort(65, 420, 47), *signature
    )
    usual = simulated_cohort(358, 772, 25_000)
    label = "fit, 358 patients, 772 features, 25,000 genes"
    whole_fit(f"{label}, signature", usual, *signature)
    whole_fit("  with learned genes, age and stage", usual, *covariates)
    whole_fit("  the same on two threads", usual, *covariates, threads=2)
    apply = ["survival-model", "apply", FOLDER / "out" / "model.json", simulated_cohort(359, 772, 25_000)]
    show_cost("apply, 359 patients", measure(*apply, "-o", FOLDER / "applied", "--quiet", repeats=1))


def main():
    against_peers()
    against_elastic_net()
    at_scale()


if __name__ == "__main__":
    main()
