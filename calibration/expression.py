"""Genes that pass for prognostic when only the sequencing depth follows survival, in simulated counts."""

import sys
from itertools import product
from pathlib import Path

import numpy as np
from scipy import stats

from histomine.shared.statistics.multiple_testing import q_values
from histomine.shared.tables.account import Account
from histomine.shared.tables.expression_scale import on_log_scale
from histomine.shared.tables.options import TableOptions

COHORTS, GENES = 20, 500
TYPICAL_READS = (1000, 30, 1)


def depth_null(rng, patients, typical_reads, depth_sd, genes=GENES):
    """Negative binomial counts, and times whose logarithm correlates 0.7 with that of the depth."""
    depth = rng.normal(size=patients)
    means = np.exp(depth_sd * depth)[:, None] * rng.lognormal(np.log(typical_reads), 2, genes)
    shape = 1 / rng.uniform(0.05, 0.5, genes)
    counts = rng.poisson(means * rng.gamma(shape, 1 / shape, means.shape)).astype(float)
    return counts, np.exp(depth + rng.normal(size=patients))


def p_values(values, time):
    """Of the correlation with log time, by value and by rank."""
    values = values[:, np.ptp(values, axis=0) > 0]
    forms = (values, stats.rankdata(values, axis=0))
    return [stats.pearsonr(form, np.log(time)[:, None], axis=0).pvalue for form in forms]


def rates(patients, typical_reads, depth_sd, normalise):
    rng, levels, discoveries = np.random.default_rng(patients), [], []
    for _ in range(COHORTS):
        counts, time = depth_null(rng, patients, typical_reads, depth_sd)
        found = p_values(on_log_scale(Path(), counts, TableOptions(normalise=normalise), Account()), time)
        levels.append([np.mean(p < 0.05) for p in found])
        discoveries.append((q_values(found[0]) < 0.05).sum())
    return *np.mean(levels, axis=0), np.mean(discoveries)


def main():
    print(
        "| Patients | Reads | SD of log depth | Not normalised | By value | By rank | Genes with q < 0.05 |"
    )
    print("|---|---|---|---|---|---|---|")
    failed = False
    for row in product((100, 400), TYPICAL_READS, (0.1, 0.4, 1)):
        by_value, by_rank, discoveries = rates(*row, "auto")
        figures = [f"{level:.1%}" for level in (rates(*row, "no")[0], by_value, by_rank)]
        print("|", " | ".join([*map(str, row), *figures, f"{discoveries:.2f}"]), "|", flush=True)
        failed |= not all(0.03 <= level <= 0.07 for level in (by_value, by_rank))
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
