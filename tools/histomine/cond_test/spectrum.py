"""The conditioning block's principal directions among the patients. The outcome has no say in them."""

import numpy as np

from histomine.shared.statistics.arrays import NEGLIGIBLE, Floats, Indices, in_pieces, standardise, without
from histomine.shared.statistics.ranks import normal_scores

_MAIN_AXIS = 4
"""Times the mean eigenvalue. Such directions are too few and too strong to be treated as random."""


def _with_normal_scores(conditioning: Floats) -> tuple[Floats, list[int]]:
    """A skewed variable may act through its values or its ranks: offer both. Gives each row's source too."""
    scores = np.vstack(in_pieces(lambda at: standardise(normal_scores(conditioning[at])), len(conditioning)))
    lengths = np.sqrt(np.vecdot(scores, scores) * np.vecdot(conditioning, conditioning))
    # n (1 - correlation), which is about 1 for a normal sample of any size.
    differs = np.flatnonzero(lengths - np.vecdot(conditioning, scores) > 3)
    return np.vstack([conditioning, scores[differs]]), [*range(len(conditioning)), *differs.tolist()]


class Spectrum:
    """Coordinates for what `fixed` (orthonormal rows) and the main axes leave of a variable.

    Noise has variance `room` in each. `rotated` holds the block's own variables, scaled so that a random
    mixture of them has variance 1 on average.
    """

    def __init__(self, conditioning: Floats, blocks: Indices, fixed: Floats) -> None:
        self.variables, self.sources = _with_normal_scores(conditioning)
        self.in_block = (np.unique(blocks)[:, None] == blocks[self.sources]).astype(float)
        left = without(self.variables, fixed)
        free = fixed.shape[1] - len(fixed)
        wide = len(left) >= free
        values, vectors = np.linalg.eigh(left.T @ left if wide else left @ left.T)
        real = values > NEGLIGIBLE * max(values.max(), 1)
        values, vectors = values[real][::-1], vectors.T[real][::-1]
        basis = vectors if wide else vectors @ left / np.sqrt(values)[:, None]
        main = np.count_nonzero(values > _MAIN_AXIS * values.sum() / free)
        self.main_axes, self._basis = basis[:main].copy(), basis[main:].copy()
        self.removed = np.vstack([fixed, self.main_axes])
        self.dimensions = free - main
        # What lies outside the block's span keeps a coordinate per patient, and needs no basis of its own.
        self._outside = fixed.shape[1] if len(values) < free else 0
        share = (free - len(values)) / fixed.shape[1]
        self.room = np.concatenate([np.ones(len(self._basis)), np.full(self._outside, share)])
        self.rotated = np.zeros((len(left), len(self.room)))
        scale = np.sqrt(self.dimensions / (values[main:].sum() or 1))
        np.matmul(left, scale * self._basis.T, out=self.rotated[:, : len(self._basis)])

    def rotate(self, rows: Floats) -> Floats:
        inside: Floats = rows @ self._basis.T
        if not self._outside:
            return inside
        return np.concatenate([inside, without(rows, self.removed) - inside @ self._basis], axis=-1)

    def rotate_back(self, rows: Floats) -> Floats:
        inside: Floats = rows[:, : len(self._basis)] @ self._basis
        return inside + rows[:, len(self._basis) :] if self._outside else inside
