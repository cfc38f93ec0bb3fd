"""How often assoc-stats finds something between unrelated blocks, on simulated data."""

import sys

from histomine.shared.command import threads

threads.limit(1)

import numpy as np  # noqa: E402
from scipy.stats import binom  # noqa: E402

from histomine.assoc_stats.cca import canonical  # noqa: E402
from histomine.assoc_stats.columns import distinct_ranks, varies  # noqa: E402
from histomine.assoc_stats.pearson import strongest_pairs  # noqa: E402
from histomine.assoc_stats.sums import correlated_sets  # noqa: E402
from histomine.assoc_stats.welch import welch_tests  # noqa: E402
from histomine.shared.statistics.multiple_testing import q_values  # noqa: E402

RUNS, PATIENTS, FEATURES, GENES = 1000, 65, 420, 500
SHAPES = {
    "normal": lambda values: values,
    "skewed": lambda values: np.exp(1.5 * values),
    "mostly zero": lambda values: np.expm1(np.maximum(values - 1.3, 0)),
}


def block(random, width, shape):
    """Five factors, private to the block, carry about a third of the variance."""
    factors = random.normal(size=(PATIENTS, 5)) @ random.normal(size=(5, width)) / 5**0.5
    values = SHAPES[shape](0.6 * factors + 0.8 * random.normal(size=(PATIENTS, width)))
    return values[:, varies(values)]


def screen(features, genes):
    ranks, columns = distinct_ranks(features, 0), np.arange(genes.shape[1])
    return strongest_pairs(features, ranks, genes, columns, min_r=0.5, fewest=200, most=10**6)


def smallest_values(random, shape):
    """By test: the smallest p or q of one run, and whether the test promises to hold its level."""
    image, genes = block(random, FEATURES, shape), block(random, GENES, shape)
    fit = canonical(image, genes, PATIENTS // 10, 199, random.integers(2**32))
    pairs = screen(image, genes)
    sums = screen(
        np.column_stack([image[:, each].sum(1) for each in correlated_sets(image[:, :70], 0.3)]), genes
    )
    tests = welch_tests(image, np.arange(PATIENTS) < 15, 0)
    return {
        ("CCA p", True): fit.p,
        ("CCA wilks_p", False): fit.dimensions[0].wilks_p,
        ("correlations, any robust_q", True): pairs.robust_q.min(),
        ("correlations, any q", False): pairs.q.min(),
        ("sums, any robust_q", True): sums.robust_q.min(),
        ("sums, any q", False): sums.q.min(),
        ("t-tests, any robust_q", True): np.nanmin(q_values(tests["robust_p"])),
        ("t-tests, any q", False): np.nanmin(q_values(tests["p"])),
    }


def main():
    clearly_over = binom.isf(0.001, RUNS, 0.05) / RUNS
    print(f"Share of {RUNS} runs below 0.05: {PATIENTS} patients, {FEATURES} features, {GENES} genes")
    broken = False
    for seed, shape in enumerate(SHAPES):
        random = np.random.default_rng(seed)
        runs = [smallest_values(random, shape) for _ in range(RUNS)]
        for label, promised in runs[0]:
            share = np.mean([run[label, promised] < 0.05 for run in runs])
            goal = f"goal <= 7%: {'met' if share <= 0.07 else 'MISSED'}" if promised else "for comparison"
            print(f"{shape:<12} {label:<28} {share:6.1%}   {goal}", flush=True)
            broken |= promised and share > clearly_over
    if broken:
        sys.exit("A test does not hold its level.")


if __name__ == "__main__":
    main()
