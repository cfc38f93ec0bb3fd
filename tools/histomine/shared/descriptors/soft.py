"""Soft assignment: a window is split over the codewords in proportion to exp(-distance² / width)."""

import numpy as np
from numpy.typing import NDArray

from histomine_schemas.codebook import Codebook
from histomine_schemas.codewords import Naming

Matrix = NDArray[np.float32]


def _width(codebook: Codebook, centers: NDArray[np.float64]) -> float:
    """As stated; else from the training windows' inertia; else from the spacing of the centres."""
    header = codebook.header
    if header.soft_width:
        return header.soft_width
    if header.inertia and header.windows:
        return header.inertia / header.windows
    norms = (centers**2).sum(axis=1)
    squared = np.sort(norms[:, None] + norms - 2 * centers @ centers.T)
    return max(float(squared[:, 1:2].sum()), 0) / len(centers) or 1


class SoftCode:
    """Works on standardised descriptors: less `middle`, over `scale`. `centers` are standardised."""

    def __init__(self, codebook: Codebook, naming: Naming) -> None:
        self.middle = codebook.centers.mean(axis=0)
        self.scale = np.ones_like(self.middle) if codebook.scale is None else codebook.scale
        self.centers = self.standardised(codebook.centers)
        self.targets = np.array([-1 if target is None else target for target in naming.targets])
        """The row that each row counts as; -1 for a dropped one."""
        centers = self.centers.astype(np.float64)
        width = _width(codebook, centers)
        self.weights: Matrix = (2 * centers / width).astype(np.float32)
        self._offsets = np.where(self.targets < 0, np.inf, (centers**2).sum(axis=1) / width).astype(
            np.float32
        )

    def standardised(self, descriptors: Matrix) -> Matrix:
        return np.asarray((descriptors - self.middle) / self.scale)

    def split(self, products: Matrix) -> Matrix:
        """The shares, from `weights` times the standardised descriptors; both are codewords x windows.

        A dropped codeword gets none. `products` is overwritten.
        """
        products -= self._offsets[:, None]
        products -= products.max(axis=0)
        np.exp(products, out=products)
        products /= products.sum(axis=0)
        return products
