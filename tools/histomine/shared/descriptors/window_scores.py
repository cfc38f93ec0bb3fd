"""A linear score of shares and means, taken apart into its windows."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from histomine.shared.descriptors.soft import SoftCode
from histomine_schemas.codebook import Codebook
from histomine_schemas.codewords import SOFT, Naming, pooled_names
from histomine_schemas.label_map import LabelMap

_BLOCK_WINDOWS = 4096


def window_scores(
    label_map: LabelMap, codebook: Codebook, weights: Mapping[str, float], means: Mapping[str, float]
) -> NDArray[np.float64]:
    """Σ weight x (feature - mean) for each window, as if the whole slide were like it. NaN if it is dropped.

    Weights are per unit of the feature. Only this codebook's frequencies, soft shares and pooled descriptors
    count. The last two come from the map's sketch of the descriptors, or without one from the centres.
    """
    name, (count, width) = codebook.header.name, codebook.centers.shape
    naming = label_map.header.naming or Naming.plain(count)
    code, titles = SoftCode(codebook, naming), naming.titles(name)
    features = [
        *([f"{title}_{kind}" for title in titles] for kind in ("freq", SOFT)),
        pooled_names(width, name),
    ]
    hard, soft, pooled = (np.array([weights.get(feature, 0) for feature in block]) for block in features)
    baseline = sum(weights.get(feature, 0) * means.get(feature, 0) for block in features for feature in block)
    at_center = np.where(code.targets < 0, np.nan, hard[code.targets] + codebook.centers @ pooled - baseline)

    labels = label_map.labels
    offsets, axes = np.empty((len(labels), 0), np.int8), np.empty((0, width), np.float32)
    if label_map.offsets is not None and label_map.offset_steps is not None and codebook.axes is not None:
        offsets, axes = label_map.offsets, codebook.axes * label_map.offset_steps[:, None]
    center_products, axis_products = code.centers @ code.weights.T, code.weights @ axes.T
    axis_slopes, soft_by_row = axes @ (pooled * code.scale), soft[code.targets].astype(np.float32)
    scores: NDArray[np.float64] = at_center[labels]
    for start in range(0, len(labels), _BLOCK_WINDOWS):
        span = slice(start, start + _BLOCK_WINDOWS)
        block = offsets[span].T.astype(np.float32)
        products = axis_products @ block + center_products[labels[span]].T
        scores[span] += axis_slopes @ block + soft_by_row @ code.split(products)
    return scores
