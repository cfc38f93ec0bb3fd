"""Canonical correlation between two blocks, each first reduced without a look at the other."""

from dataclasses import dataclass

import numpy as np
from scipy.special import fdtrc
from sklearn.decomposition import PCA

from histomine.assoc_stats.columns import unit_columns
from histomine.shared.command.threads import thread_map
from histomine.shared.statistics.arrays import Floats, span
from histomine_schemas.assoc import CanonicalDimension


@dataclass(frozen=True)
class Canonical:
    """Loadings are variables x dimensions: the first block's variables, then the second's."""

    dimensions: list[CanonicalDimension]
    p: float
    components: tuple[int, int]
    loadings: Floats
    cross_loadings: Floats


def principal_basis(scaled: Floats, components: int) -> Floats:
    """Orthonormal patients x components, spanning the leading principal components."""
    if min(scaled.shape) > components:
        scaled = PCA(components, svd_solver="arpack", random_state=0).fit_transform(scaled)
    return span(scaled.T).T


def _wilks(r: Floats, patients: int, widths: tuple[int, int], first: int) -> CanonicalDimension:
    """Rao's F test that dimension `first` and all later ones are unrelated."""
    a, b = widths[0] - first, widths[1] - first
    wilks = float(np.prod(1 - r[first:] ** 2))
    s = np.sqrt((a * a * b * b - 4) / (a * a + b * b - 5)) if a * a + b * b > 5 else 1.0
    df = a * b, (patients - 1.5 - sum(widths) / 2) * s - a * b / 2 + 1
    f = (wilks ** (-1 / s) - 1) * df[1] / df[0] if wilks > 0 else None
    p = 0.0 if f is None else fdtrc(*df, f)
    return CanonicalDimension(r=r[first], wilks_lambda=wilks, f=f, df=df, wilks_p=p)


def _permutation_p(first: Floats, second: Floats, permutations: int, seed: int) -> float:
    random = np.random.default_rng(seed)
    identity = np.eye(first.shape[1])

    def wilks(rows: Floats) -> float:
        cross = first.T @ rows
        return float(np.linalg.det(identity - cross @ cross.T))

    observed = max(wilks(second), 0) * (1 + 1e-9)  # a tie counts, whatever its rounding
    shuffles = (second.take(random.permutation(len(second)), axis=0) for _ in range(permutations))
    return (1 + sum(wilks(rows) <= observed for rows in shuffles)) / (1 + permutations)


def canonical(first: Floats, second: Floats, components: int, permutations: int, seed: int) -> Canonical:
    """Every column must vary. A block of at most `components` columns goes in whole."""
    blocks = unit_columns(first), unit_columns(second)
    bases = list(thread_map(lambda block: principal_basis(block, components), blocks))
    left, r, right = np.linalg.svd(bases[0].T @ bases[1], full_matrices=False)
    u, v = bases[0] @ left, bases[1] @ right.T
    own = blocks[0].T @ u
    # A dimension's sign is arbitrary: make its leading variable of the first block positive.
    signs = np.sign(own[np.abs(own).argmax(axis=0), np.arange(len(r))])
    widths = bases[0].shape[1], bases[1].shape[1]
    return Canonical(
        dimensions=[_wilks(np.minimum(r, 1), len(first), widths, index) for index in range(len(r))],
        p=_permutation_p(bases[0], bases[1], permutations, seed),
        components=widths,
        loadings=np.vstack([own, blocks[1].T @ v]) * signs,
        cross_loadings=np.vstack([blocks[0].T @ v, blocks[1].T @ u]) * signs,
    )
