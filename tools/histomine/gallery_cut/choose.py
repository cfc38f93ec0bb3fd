"""Which windows a slide gives. It sees no other slide, yet the study's total must not grow with its size."""

import numpy as np
from numpy.typing import NDArray

MOST_PER_CODEWORD = 4


def quotas(
    shares: NDArray[np.float64], usual_shares: NDArray[np.float64], part: float, rng: np.random.Generator
) -> NDArray[np.int64]:
    """Examples to cut of each codeword: `part` on average, and more where the slide is rich in it.

    A slide's share over the usual one averages 1, so slides that have a codeword make up for those without.
    """
    richness = np.maximum(shares / np.maximum(usual_shares, 1e-9), shares > 0)
    return (np.minimum(part * richness, MOST_PER_CODEWORD) + rng.random(len(shares))).astype(np.int64)


def spaced(ranked: NDArray[np.intp], corners: NDArray[np.float64], count: int, apart: float) -> list[int]:
    """The first `count` of the ranked windows that lie at least `apart` from each other in x or y."""
    chosen: list[int] = []
    while len(ranked) and len(chosen) < count:
        chosen.append(int(ranked[0]))
        ranked = ranked[np.abs(corners[ranked] - corners[ranked[0]]).max(axis=1) >= apart]
    return chosen
