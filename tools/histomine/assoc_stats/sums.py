"""Sets of codewords whose frequencies rise and fall together."""

import re

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from histomine.shared.statistics.arrays import Floats, Indices, members
from histomine_schemas.cohort import Block


def correlated_sets(frequencies: Floats, min_r: float) -> list[Indices]:
    """Column numbers of each average-linkage cluster of two or more.

    The genes play no part in the choice, so a sum's Pearson test against them needs no correction for it.
    """
    if frequencies.shape[1] < 2:
        return []
    labels = fcluster(linkage(frequencies.T, "average", "correlation"), 1 - min_r, "distance")
    return sorted((each for each in members(labels) if len(each) > 1), key=min)


def summed_frequencies(image: Block, min_r: float) -> Block:
    """A column for each set of codewords, named like `C01+C07`."""
    columns = [column for column, name in enumerate(image.names) if re.fullmatch(r"C\d+_freq", name)]
    codewords = np.array([image.names[column].removesuffix("_freq") for column in columns])
    frequencies = image.values[:, columns]
    sets = correlated_sets(frequencies, min_r)
    sums = np.array([frequencies[:, each].sum(axis=1) for each in sets]).reshape(-1, len(frequencies))
    return Block(sums.T, ["+".join(codewords[each]) for each in sets])
