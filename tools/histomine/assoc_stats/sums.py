"""Sets of codewords whose frequencies rise and fall together."""

from collections import defaultdict

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from histomine.assoc_stats.correlation import unit_block
from histomine.assoc_stats.variables import Variables
from histomine.shared.statistics.adjustment import Adjustment
from histomine.shared.statistics.arrays import Floats, Indices, members
from histomine_schemas.codewords import parse_feature


def correlated_sets(unit: Floats, min_r: float) -> list[Indices]:
    """Row numbers of each average-linkage cluster of two or more.

    The genes play no part in the choice, so a sum's test against them needs no correction for it.
    """
    if len(unit) < 2:
        return []
    distances = np.maximum(1 - unit @ unit.T, 0)[np.triu_indices(len(unit), 1)]
    labels = fcluster(linkage(distances, "average"), 1 - min_r, "distance")
    return sorted((each for each in members(labels.astype(np.intp)) if len(each) > 1), key=min)


def summed_frequencies(image: Variables, adjustment: Adjustment, min_r: float) -> Variables:
    """A variable for each set of one codebook's codewords, named like `C01+C07`."""
    by_codebook = defaultdict(list)
    for row, name in enumerate(image.names):
        if (feature := parse_feature(name)) and feature.statistic == "freq":
            by_codebook[feature.codebook].append(row)
    sets = [
        image[np.array(rows)[each]]
        for rows in by_codebook.values()
        for each in correlated_sets(unit_block(image.values[rows], adjustment), min_r)
    ]
    sums = np.reshape([each.values.sum(axis=0) for each in sets], (len(sets), len(adjustment.sites)))
    names = ["+".join(name.removesuffix("_freq") for name in each.names) for each in sets]
    return Variables(sums, np.array(names, object)).testable(adjustment)
