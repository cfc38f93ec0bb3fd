"""Canonical correlation between two blocks, each first reduced without a look at the other."""

from itertools import islice

import numpy as np
import pandas as pd
from scipy.special import fdtrc
from sklearn.decomposition import PCA

from histomine.assoc_stats.correlation import unit_block
from histomine.assoc_stats.variables import Variables
from histomine.shared.command.threads import thread_map
from histomine.shared.statistics.adjustment import Adjustment
from histomine.shared.statistics.arrays import Floats, Indices, span
from histomine_schemas.assoc import CanonicalDimension, Cca

_SHUFFLES_AT_ONCE = 32


def _principal_basis(scaled: Floats, components: int) -> Floats:
    """Orthonormal rows that span the leading principal components."""
    if min(scaled.shape) > components:
        scaled = PCA(components, svd_solver="arpack", tol=1e-5, random_state=0).fit_transform(scaled.T).T
    return span(scaled)


def _wilks(r: Floats, dimensions: int, widths: tuple[int, int], first: int) -> CanonicalDimension:
    """Rao's F test that dimension `first` and all later ones are unrelated."""
    a, b = widths[0] - first, widths[1] - first
    wilks = float(np.prod(1 - r[first:] ** 2))
    s = np.sqrt((a * a * b * b - 4) / (a * a + b * b - 5)) if a * a + b * b > 5 else 1.0
    df = a * b, (dimensions - (sum(widths) + 1) / 2) * s - a * b / 2 + 1
    f = (wilks ** (-1 / s) - 1) * df[1] / df[0] if wilks > 0 else None
    p = 0.0 if f is None else fdtrc(*df, f)
    return CanonicalDimension(r=r[first], wilks_lambda=wilks, f=f, df=df, wilks_p=p)


def _permutation_p(
    first: Floats, second: Floats, adjustment: Adjustment, permutations: int, seed: int
) -> float:
    """Freedman and Lane's: residuals are shuffled within sites, and then adjusted again."""

    patients, others = np.ascontiguousarray(second.T), np.vstack([adjustment.basis, first])

    def wilks(orders: Indices) -> Floats:
        on_terms, on_first = np.split(others @ patients[orders], [len(adjustment.basis)], axis=-2)
        total = np.eye(len(second)) - on_terms.mT @ on_terms
        return np.asarray(np.linalg.det(total - on_first.mT @ on_first) / np.linalg.det(total))

    observed = max(float(wilks(np.arange(len(patients)))), 0) * (1 + 1e-9)  # a tie counts, however rounded
    shuffles, smaller = adjustment.shuffles(permutations, np.random.default_rng(seed)), 0
    while batch := list(islice(shuffles, _SHUFFLES_AT_ONCE)):
        smaller += int(np.sum(wilks(np.array(batch)) <= observed))
    return (1 + smaller) / (1 + permutations)


def canonical(
    image: Variables, genes: Variables, adjustment: Adjustment, components: int, permutations: int, seed: int
) -> tuple[Cca, pd.DataFrame]:
    """The tests and the loadings. A block of at most `components` variables goes in whole."""
    blocks = unit_block(image.values, adjustment), unit_block(genes.values, adjustment)
    first, second = thread_map(lambda block: _principal_basis(block, components), blocks)
    left, r, right = np.linalg.svd(first @ second.T, full_matrices=False)
    u, v = left.T @ first, right @ second
    own = u @ blocks[0].T
    # A dimension's sign is arbitrary: make its leading image feature positive.
    signs = np.sign(own[np.arange(len(r)), np.abs(own).argmax(axis=1)])[:, None]
    widths = len(first), len(second)
    tests = Cca(
        p=_permutation_p(first, second, adjustment, permutations, seed),
        permutations=permutations,
        image_components=widths[0],
        expression_components=widths[1],
        genes=len(genes),
        dimensions=[_wilks(np.minimum(r, 1), adjustment.dimensions, widths, at) for at in range(len(r))],
    )
    loadings = {
        "block": (["image"] * len(image) + ["expression"] * len(genes)) * len(r),
        "variable": [*image.names, *genes.names] * len(r),
        "dimension": np.arange(1, len(r) + 1).repeat(len(image) + len(genes)),
        "loading": (np.hstack([own, v @ blocks[1].T]) * signs).ravel(),
        "cross_loading": (np.hstack([v @ blocks[0].T, u @ blocks[1].T]) * signs).ravel(),
    }
    return tests, pd.DataFrame(loadings)
