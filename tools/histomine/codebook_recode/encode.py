"""One pass over a slide's descriptors: each window's codeword, and the sums behind the slide's means."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from histomine.shared.command.threads import thread_map
from histomine.shared.descriptors.nearest import nearest_centers
from histomine.shared.descriptors.reading import DescriptorFile
from histomine.shared.descriptors.soft import Matrix, SoftCode
from histomine_schemas.codebook import Codebook


@dataclass(frozen=True)
class Encoded:
    """Per window: the nearest row of the codebook, its squared distance, and the offset along `axes`.

    The sums are over the windows that are not dropped: of the soft shares by row, and of the descriptors.
    """

    labels: NDArray[np.intp]
    squared: NDArray[np.float64]
    offsets: Matrix
    soft_sums: NDArray[np.float64]
    descriptor_sums: NDArray[np.float64]


def encode(file: DescriptorFile, codebook: Codebook, code: SoftCode, axes: Matrix) -> Encoded:
    center_offsets = code.centers @ axes.T

    def encode_block(block: Matrix) -> Encoded:
        labels, squared = nearest_centers(block, codebook.centers)
        standardised, kept = code.standardised(block), code.targets[labels] >= 0
        return Encoded(
            labels,
            squared,
            standardised @ axes.T - center_offsets[labels],
            code.split(code.weights @ standardised[kept].T).sum(axis=1, dtype=np.float64),
            block[kept].sum(axis=0, dtype=np.float64),
        )

    parts = list((thread_map if file.count > file.block_rows else map)(encode_block, file.blocks()))
    return Encoded(
        np.concatenate([part.labels for part in parts]),
        np.concatenate([part.squared for part in parts]),
        np.concatenate([part.offsets for part in parts]),
        np.sum([part.soft_sums for part in parts], axis=0),
        np.sum([part.descriptor_sums for part in parts], axis=0),
    )
