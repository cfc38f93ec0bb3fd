"""A linear score of shares and means, taken apart into its windows."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from histomine.shared.descriptors.soft import SoftCode
from histomine_schemas.codebook import Codebook
from histomine_schemas.codewords import SOFT, Naming, pooled_names
from histomine_schemas.label_map import LabelMap

_BLOCK_WINDOWS = 4096


class WindowScorer:
    """Σ weight x (feature - mean) for each window, as if the whole slide were like it. NaN if it is dropped.

    Weights are per unit of the feature. Only this codebook's frequencies, soft shares and pooled descriptors
    count. The last two come from the map's sketch of the descriptors, or without one from the centres.
    """

    def __init__(
        self,
        codebook: Codebook,
        naming: Naming | None,
        weights: Mapping[str, float],
        means: Mapping[str, float],
    ) -> None:
        name, (count, width) = codebook.header.name, codebook.centers.shape
        naming = naming or Naming.plain(count)
        self._code = code = SoftCode(codebook, naming)
        features = [[f"{title}_{kind}" for title in naming.titles(name)] for kind in ("freq", SOFT)]
        features.append(pooled_names(width, name))
        hard, soft, pooled = (np.array([weights.get(each, 0) for each in block]) for block in features)
        self.has_terms = bool(hard.any() or soft.any() or pooled.any())
        baseline = sum(weights.get(each, 0) * means.get(each, 0) for block in features for each in block)
        at_center = hard[code.targets] + codebook.centers @ pooled - baseline
        self._at_center = np.where(code.targets < 0, np.nan, at_center)
        self._soft = soft[code.targets].astype(np.float32)
        axes = code.centers[:0] if codebook.axes is None else codebook.axes
        self._center_products, self._axis_products = code.centers @ code.weights.T, code.weights @ axes.T
        self._axis_slopes = axes @ (pooled * code.scale)

    def __call__(self, label_map: LabelMap) -> NDArray[np.float64]:
        """The map must have been made with this codebook and naming."""
        labels, offsets, steps = label_map.labels, label_map.offsets, label_map.offset_steps
        scores: NDArray[np.float64] = self._at_center[labels]
        for start in range(0, len(labels), _BLOCK_WINDOWS):
            span = slice(start, start + _BLOCK_WINDOWS)
            products = np.ascontiguousarray(self._center_products[labels[span]].T)
            if offsets is not None and steps is not None and len(steps) == len(self._axis_slopes):
                block = (offsets[span] * steps).T
                products += self._axis_products @ block
                scores[span] += self._axis_slopes @ block
            scores[span] += self._soft @ self._code.split(products)
        return scores
