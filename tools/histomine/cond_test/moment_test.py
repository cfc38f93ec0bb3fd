"""The residual covariance of a variable and the outcome's scores, in a bivariate mixed model.

Each is noise plus a random mixture of the conditioning variables. Along a principal direction of these with
eigenvalue d, the expected product of the two is e + g d: g is what both take from the conditioning block, and
e is what the variable adds. The contrast is that for e in a weighted regression of the products on (1, d).
The prognosis may lie in one block of features, so each block has its own part of d, and its own g.
"""

import numpy as np

from histomine.cond_test.mixed_model import MixedModel
from histomine.cond_test.score_test import or_nan
from histomine.shared.statistics.arrays import NEGLIGIBLE, Floats, without


def moment_weights(model: MixedModel, tested: Floats, scores: Floats) -> Floats:
    """Variables x patients. Their product with the scores has the null variance of a correlation."""
    d, room, x, y = model.d_by_block, model.room, model.rotate(tested), model.rotate(scores)
    x_precision = model.precision(x)
    w = x_precision * model.precision(y)
    grams = (w * room)[:, None] * d @ d.T + NEGLIGIBLE * np.eye(len(d))

    def fitted(weighted: Floats) -> Floats:
        """By each variable's weighted regression on d."""
        return np.asarray(np.linalg.solve(grams, (weighted @ d.T)[..., None])[..., 0] @ d)

    contrast = w * (1 - fitted(w * room))
    noise = or_nan(np.vecdot(x * x, x_precision)) / model.dimensions
    # A product's variance is the product of the variances plus the square of the covariance, g d.
    variance = noise * (without(contrast * y, model.chosen) ** 2 / x_precision).sum(axis=1)
    variance += (contrast * fitted(w * x * y)) ** 2 @ room
    weights = model.spectrum.rotate_back(without(contrast * x, model.chosen))
    return np.asarray(weights / np.sqrt(variance * model.dimensions)[:, None])
