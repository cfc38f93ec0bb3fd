"""How often assoc-stats finds something when patients' genes and groups are shuffled within hospitals."""

import sys
from collections import defaultdict
from functools import cache

from histomine.shared.command import threads

threads.limit(1)

import numpy as np  # noqa: E402
import pandas as pd  # noqa: E402
from scipy import stats  # noqa: E402

from benchmarks.harness import data_folder  # noqa: E402
from calibration.real_blocks import CANCERS, CODEWORDS, tcga  # noqa: E402
from histomine.assoc_stats.cca import canonical  # noqa: E402
from histomine.assoc_stats.correlation import Partners, confirmed  # noqa: E402
from histomine.assoc_stats.gene_sets import match_gene_sets, set_scores  # noqa: E402
from histomine.assoc_stats.group_tests import against_groups  # noqa: E402
from histomine.assoc_stats.sums import summed_frequencies  # noqa: E402
from histomine.assoc_stats.variables import Variables  # noqa: E402
from histomine.shared.statistics.adjustment import Adjustment  # noqa: E402
from histomine.shared.statistics.arrays import standardise  # noqa: E402
from histomine.shared.statistics.multiple_testing import q_values  # noqa: E402

RUNS, FEATURES, GENES, SETS, LEVEL = 1200, 40, 60, 30, 0.05
LOWEST, HIGHEST = 0.03, 0.07
SCENARIOS = {
    "all features": {},
    "codeword shares": {"shares_only": True},
    "65 patients": {"patients": 65},
    "covariates": {"covariates": True},
}


@cache
def real_cohort(cancer):
    clinical, blocks = tcga(cancer)
    names = [
        f"C{row + 1:02}_freq" if row < CODEWORDS else f"F{row}" for row in range(len(blocks["embeddings"]))
    ]
    symbols = pd.read_csv(data_folder() / "cohorts" / cancer / "expression.csv.gz", index_col=0, nrows=0)
    genes = Variables(blocks["RNA"], symbols.columns.to_numpy())
    sets = match_gene_sets(data_folder() / "gene-sets" / "reactome.gmt", None, genes.names)
    scores = set_scores([each for each in sets if each.found >= 5], genes)
    hospitals = np.unique([patient[5:7] for patient in clinical.index], return_inverse=True)[1]
    mutated = clinical.filter(like="_mutated").iloc[:, 0].to_numpy() == 1
    return Variables(blocks["embeddings"], np.array(names, object)), genes, scores, hospitals, mutated


def moved(block, effects, random):
    """The same real values, handed out in an order that follows `effects` in part."""
    untied = stats.rankdata(block.values + 1e-9 * random.random(effects.shape), axis=1)
    latent = stats.norm.ppf(untied / (effects.shape[1] + 1)) + effects
    return Variables(np.take_along_axis(np.sort(block.values), latent.argsort().argsort(), 1), block.names)


def null_cohort(random, cancer, patients=None, shares_only=False, covariates=False):
    """Features, and then genes, set scores and a mutation that are shuffled within hospitals."""
    image, genes, sets, hospitals, mutated = real_cohort(cancer)
    kept = np.sort(random.choice(len(hospitals), patients or len(hospitals), replace=False))
    given = Adjustment(hospitals[kept], np.empty((0, len(kept))))
    shuffled = kept[next(given.shuffles(1, random))]
    image = image[np.arange(CODEWORDS)] if shares_only else image
    blocks = [
        block[random.choice(len(block), count, replace=False)].among(order).testable(given)
        for block, count, order in [(image, FEATURES, kept), (genes, GENES, shuffled), (sets, SETS, shuffled)]
    ]
    group = mutated[shuffled]
    if covariates:
        # A subtype and a skewed size move every variable, and the subtype moves the group.
        terms = np.array([random.random(len(kept)) < 0.3, random.lognormal(0, 0.5, len(kept))])
        given, effects = Adjustment(given.sites, terms), standardise(terms)
        blocks = [moved(each, 0.4 * random.normal(size=(len(each), 2)) @ effects, random) for each in blocks]
        group = np.where(terms[0] * random.random(len(kept)) > 0.5, True, group)
    return *blocks, group, given


def all_p(correlation):
    return correlation.p(correlation.r(slice(None))).ravel()


def shares(test, p, robust_p=None):
    """The share of tests under the level, and whether there is any discovery."""
    if robust_p is None:
        return {(test, "p"): np.mean(p < LEVEL), (test, "any q"): np.any(q_values(p) < LEVEL)}
    p, robust_p = p[~np.isnan(p)], robust_p[~np.isnan(p)]
    robust_q = q_values(robust_p)
    return {
        (test, "p"): np.mean(p < LEVEL),
        (test, "robust_p"): np.mean(robust_p < LEVEL),
        (test, "any q"): np.any(confirmed(q_values(p), robust_q) < LEVEL),
        (test, "any robust_q"): np.any(robust_q < LEVEL),
    }


def one_run(random, cancer, scenario):
    image, genes, sets, group, given = null_cohort(random, cancer, **scenario)
    seed, found = int(random.integers(2**32)), {}
    plain, sums = Partners(genes.values, given), summed_frequencies(image, given, 0.1)
    for test, features, partners in [("correlations", image, plain), ("sums", sums, plain.for_sums)]:
        if features:
            found |= shares(
                test,
                all_p(partners.of_values(features.values)),
                all_p(partners.of_ranks(features.values, seed)),
            )
    found |= shares("gene sets", all_p(Partners(sets.values, given).of_ranks(image.values, seed)))
    tests = against_groups(image, group, given, seed)
    if tests["p"].notna().any():
        found |= shares("groups", tests["p"].to_numpy(), tests["robust_p"].to_numpy())
    cca = canonical(image, genes, given, min(10, (given.dimensions + 1) // 10), 19, seed)[0]
    return found | {("CCA", "p"): cca.p <= LEVEL}


def main(runs=RUNS):
    print(f"{runs} cohorts a row. p: share of tests under {LEVEL}. any q: share of cohorts with a discovery.")
    missed = []
    for seed, (name, scenario) in enumerate(SCENARIOS.items()):
        random, found = np.random.default_rng(seed), defaultdict(list)
        for run in range(runs):
            for row, share in one_run(random, CANCERS[run % len(CANCERS)], scenario).items():
                found[row].append(share)
        for (test, value), each in sorted(found.items()):
            lowest, share = 0 if value.startswith("any") else LOWEST, np.mean(each)
            missed.append(not lowest <= share <= HIGHEST)
            goal = f"goal {lowest:.0%} to {HIGHEST:.0%}: {'MISSED' if missed[-1] else 'met'}"
            print(f"{name:<16} {test:<13} {value:<13} {share:6.1%} of {len(each):5}   {goal}", flush=True)
    if any(missed):
        sys.exit("A test does not hold its level.")


if __name__ == "__main__":
    main()
