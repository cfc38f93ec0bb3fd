"""The Cox screen against R's coxph.fit, and the whole of survival-model fit against a lifelines loop."""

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


def simulated_cohort(patients, features, genes):
    """A third of the patients have an event, on whole days. Half of the features are skewed."""
    path = FOLDER / f"{patients}x{features}+{genes}.h5"
    if not path.exists():
        rng = np.random.default_rng(0)
        image, expression = rng.standard_normal((patients, features)), rng.standard_normal((patients, genes))
        death = rng.exponential(3000 * np.exp(-0.5 * image[:, 0] - 0.5 * expression[:, 0]))
        last_seen = rng.uniform(1, 2500, patients)
        image[:, ::2] = np.exp(image[:, ::2])
        cohort = Cohort(
            CohortHeader(tool="benchmark", tool_version="0", time_unit="days"),
            [f"P{patient:05}" for patient in range(patients)],
            Block(image, [f"F{feature}" for feature in range(features)]),
            Outcome(np.ceil(np.minimum(death, last_seen)), death <= last_seen),
            Block(expression, [f"G{gene}" for gene in range(genes)]),
            {
                "age": list(map(str, rng.integers(40, 90, patients))),
                "stage": rng.choice(list("ABC"), patients).tolist(),
            },
        )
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


def whole_fit(label, cohort, *options, threads=1, repeats=3):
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

    for label, cohort_path in (
        ("772 features and 5,000 genes", path),
        ("5,771 features and a gene", simulated_cohort(316, 5771, 1)),
    ):
        cost = whole_fit(f"fit, 316 patients, {label}, signature", cohort_path, "--signature-column", "G0")
        show_figure(
            "  against the lifelines screen alone, times less CPU", lifelines / cost.cpu_s, at_least=15
        )


def at_scale():
    signature, covariates = ("--signature-column", "G0"), ("--covariates", "age", "stage")
    whole_fit(
        "fit, 65 patients, 420 features, 47 genes, signature", simulated_cohort(65, 420, 47), *signature
    )
    usual, large = simulated_cohort(358, 772, 25_000), simulated_cohort(3580, 772, 25_000)
    small = whole_fit("fit, 358 patients, 772 features, 25,000 genes, signature", usual, *signature)
    whole_fit("  with age and stage", usual, *signature, *covariates)
    one = whole_fit("fit, ten times the patients", large, *signature, repeats=1)
    two = whole_fit("  on two threads", large, *signature, threads=2, repeats=1)
    show_figure("ten times the patients, times the CPU", one.cpu_s / small.cpu_s, at_most=10)
    show_figure("two threads, times faster", one.wall_s / two.wall_s, at_least=1.7)
    apply = [
        "survival-model",
        "apply",
        FOLDER / "out" / "model.json",
        usual,
        "-o",
        FOLDER / "applied",
        "--quiet",
    ]
    show_cost("apply, 358 patients", measure(*apply))


def main():
    against_peers()
    at_scale()


if __name__ == "__main__":
    main()
