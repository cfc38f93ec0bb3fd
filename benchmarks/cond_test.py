"""cond-test at the paper's size against bare glmnet calls in an R loop, and its memory on a large cohort."""

from pathlib import Path

import numpy as np

from benchmarks.harness import CACHE, RSCRIPT, measure, show_cost, show_figure
from calibration.conditional_cohorts import Scenario, cohorts
from histomine_schemas.cohort import write_cohort
from tests.cond_test.cohorts import cohort_of

FOLDER = CACHE / "cond_test"
GENES, GENES_TIMED_IN_R = 5000, 500


def cohort_file(patients, genes):
    """Simulated: 772 correlated features, a third of the patients with events, most genes confounded."""
    path = FOLDER / f"{patients}x{genes}.h5"
    if not path.exists():
        rng = np.random.default_rng(0)
        problem, _ = next(cohorts(Scenario(772, patients), 1))
        expression = (rng.choice(problem.tested, genes) + rng.normal(size=(genes, patients))).T
        write_cohort(
            path, cohort_of(np.exp(problem.log_time), problem.event, expression, problem.conditioning.T)
        )
    return path


def cond_test(label, cohort, *options, test="genes", threads=1, repeats=3):
    command = ["cond-test", cohort, "--test", test, *options, "--threads", threads, "--quiet"]
    cost = measure(*command, "-o", FOLDER / "out.parquet", repeats=repeats)
    show_cost(label, cost)
    return cost


def main():
    paper, large = cohort_file(316, GENES), cohort_file(1100, 20000)
    loop = measure(
        RSCRIPT, Path(__file__).with_name("cond_test_glmnet.R"), paper, GENES_TIMED_IN_R, repeats=1
    )
    wall_s, cpu_s = (float(seconds) * GENES / GENES_TIMED_IN_R for seconds in loop.stdout.split())
    show_figure(f"glmnet loop, 316 x 5,000 x 772, seconds (scaled from {GENES_TIMED_IN_R} genes)", wall_s)

    measure("python", "-m", "histomine.cond_test.warm_up", repeats=1)
    published = ("--method", "debiased-lasso")
    default = cond_test("calibrated", paper)
    lasso = cond_test("debiased-lasso", paper, *published, repeats=1)
    lasso_on_two = cond_test("debiased-lasso, two threads", paper, *published, threads=2, repeats=1)
    cond_test("calibrated, --test image", paper, test="image")
    for name, cost, goal in (("calibrated", default, 30), ("debiased-lasso", lasso, 2)):
        show_figure(f"{name}, times faster than the loop", wall_s / cost.wall_s, at_least=goal)
        show_figure(f"{name}, the same in CPU time", cpu_s / cost.cpu_s, at_least=goal)
    show_figure("debiased-lasso, two threads against one", lasso.wall_s / lasso_on_two.wall_s, at_least=1.7)

    every_gene = (large, "--max-genes", 20000)
    one = cond_test("1,100 x 20,000, every gene", *every_gene, repeats=1)
    two = cond_test("1,100 x 20,000, every gene, two threads", *every_gene, threads=2, repeats=1)
    reverse = cond_test("1,100 x 20,000, every gene, --test image", *every_gene, test="image", repeats=1)
    show_figure("1,100 x 20,000, two threads against one", one.wall_s / two.wall_s)
    show_figure("1,100 x 20,000, peak MB", max(cost.peak_mb for cost in (one, two, reverse)), at_most=2000)


if __name__ == "__main__":
    main()
