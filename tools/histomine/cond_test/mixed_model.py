"""A variable as noise plus a random mixture of the conditioning variables, a few of which are fixed effects.

In the spectrum's coordinates the covariance is nearly diagonal, so matrix products fit all variables.
"""

import numpy as np

from histomine.cond_test.spectrum import Spectrum
from histomine.shared.statistics.arrays import NEGLIGIBLE, Floats, in_pieces, span, without

_RATIOS = np.concatenate([[0], np.geomspace(0.03, 1e5, 40)])
"""Of the mixture's variance to the noise's."""


class MixedModel:
    """Once `chosen` is projected out, a coordinate's variance is proportional to `room` (1 + ratio `d`)."""

    def __init__(self, spectrum: Spectrum, picks: list[int]) -> None:
        self.spectrum, self.chosen = spectrum, span(spectrum.rotated[picks])
        self.dimensions = spectrum.dimensions - len(self.chosen)
        self.room = np.maximum(spectrum.room - np.vecdot(self.chosen.T, self.chosen.T), NEGLIGIBLE)

        def mixtures(rows: slice) -> Floats:
            return np.asarray(spectrum.in_block[:, rows] @ without(spectrum.rotated[rows], self.chosen) ** 2)

        self.d_by_block = np.sum(in_pieces(mixtures, len(spectrum.rotated), 1024), axis=0) / self.room
        self.d = self.d_by_block.sum(axis=0)
        self._precisions = 1 / (1 + np.outer(_RATIOS, self.d))
        self._log_determinants = -np.log(self._precisions) @ self.room

    def rotate(self, rows: Floats) -> Floats:
        return without(self.spectrum.rotate(rows), self.chosen)

    def precision(self, rotated: Floats) -> Floats:
        """Of each coordinate, at the ratio that gives each row its highest restricted likelihood."""
        sums = np.maximum(rotated**2 @ self._precisions.T, 1e-300)
        best = (self.dimensions * np.log(sums) + self._log_determinants).argmin(axis=-1)
        return np.asarray(self._precisions[best])
