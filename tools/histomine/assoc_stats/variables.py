"""Named variables as rows, with patients as columns: the layout of all of this tool's arrays."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from histomine.shared.statistics.adjustment import Adjustment
from histomine.shared.statistics.arrays import Flags, Floats, Indices, in_pieces
from histomine_schemas.cohort import Block


@dataclass(frozen=True)
class Variables:
    values: Floats
    names: NDArray[Any]

    @classmethod
    def of(cls, block: Block) -> "Variables":
        return cls(block.values.T, np.array(block.names, object))

    def __len__(self) -> int:
        return len(self.names)

    def __getitem__(self, rows: Flags | Indices) -> "Variables":
        return Variables(self.values[rows], self.names[rows])

    def __add__(self, other: "Variables") -> "Variables":
        return Variables(np.vstack([self.values, other.values]), np.append(self.names, other.names))

    def among(self, patients: Flags) -> "Variables":
        return Variables(self.values[:, patients], self.names)

    def testable(self, adjustment: Adjustment) -> "Variables":
        """Those that vary in some way that the sites and covariates don't fix."""
        values = np.empty(self.values.shape)

        def varies(at: slice) -> Flags:
            values[at] = self.values[at]  # a cohort's block is transposed, which is fastest in pieces
            return np.asarray(adjustment.unit(values[at]).any(axis=1))

        kept = np.flatnonzero(np.concatenate(in_pieces(varies, len(self))))
        for place, row in enumerate(kept):  # in place, to spare a copy of the genes
            values[place] = values[row]
        return Variables(values[: len(kept)], self.names[kept])
