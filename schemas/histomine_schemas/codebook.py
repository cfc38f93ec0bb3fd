"""The codewords: cluster centres in descriptor space, with what was learnt while fitting them."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from histomine_schemas.codewords import CODEBOOK_NAME
from histomine_schemas.descriptors import Recipe
from histomine_schemas.errors import InputError
from histomine_schemas.hdf5 import Array, Hdf5Header, read_hdf5, write_hdf5
from histomine_schemas.header import REMAKE, Model

PositionUnit = Literal["level0", "um"]


class KCurve(Model):
    criterion: Literal["psi", "gap"]
    k: list[int]
    score: list[float] = Field(description="Ψ or the gap statistic at each K.")
    standard_error: list[float] | None = Field(default=None, description="Of the gap statistic.")
    jaccard: list[float] | None = Field(default=None, description="J, the overlap between categories.")
    inertia: list[float] = Field(description="D, the total squared distance to the nearest centre.")
    categories: dict[str, int] = Field(default_factory=dict, description="Examples by category.")


class Stability(Model):
    """Means over refits on resampled slides, whose centres are matched one to one with the codebook's."""

    refits: int
    resampled: Literal["slides", "windows"] = Field(description="Windows when there is only one slide.")
    center_shift: float = Field(
        description="Distance between matched centres over the distance to the nearest other codeword."
    )
    frequency_agreement: float = Field(description="Overlap of a slide's two sets of frequencies, 0 to 1.")
    window_agreement: float = Field(description="Share of windows that keep their codeword.")
    codeword_jaccard: list[float] = Field(description="Per codeword, the overlap of its two sets of windows.")


class Exemplar(Model):
    slide_id: str
    x: float = Field(description="Of the top-left corner, in `unit`.")
    y: float
    size: float | None = Field(description="Side of the window in the same unit; null when unknown.")
    unit: PositionUnit = Field(default="level0", description="`um` for a STAMP file.")


class CodebookHeader(Hdf5Header):
    ARRAYS: ClassVar[dict[str, Array]] = {
        "centers": Array("float32", ("codewords", "width"), "In descriptor units. Row 0 is C01."),
        "group": Array("int32", ("codewords",), "Ward group, from 0.", optional=True),
        "share": Array("float64", ("codewords",), "Share of the training windows.", optional=True),
        "linkage": Array(
            "float64", ("merges", 4), "Ward tree as SciPy's matrix; its leaves are in order.", optional=True
        ),
        "scale": Array(
            "float32", ("width",), "Divides each column for the soft shares; absent is 1.", optional=True
        ),
        "axes": Array(
            "float32",
            ("axes", "width"),
            "Leading principal axes of the training windows less their centres, both divided by /scale.",
            optional=True,
        ),
    }

    kind: Literal["codebook"] = "codebook"
    codebook_id: str = Field(default="", description="Digest of /centers. Readers compute it afresh.")
    name: str | None = Field(
        default=None,
        pattern=f"^{CODEBOOK_NAME}$",
        description="Prefix of its codewords, features and blocks.",
    )
    recipe: Recipe
    slide_ids: list[str] = Field(default_factory=list, description="The training slides.")
    windows: int | None = Field(default=None, description="Training windows.")
    inertia: float | None = Field(default=None, description="Their total squared distance to the centres.")
    outlier_distance: float | None = Field(
        default=None, description="99% of the training windows are within this distance of their centre."
    )
    soft_width: float | None = Field(
        default=None,
        gt=0,
        description="Their mean squared distance to the nearest centre, in units of /scale.",
    )
    k_curve: KCurve | None = Field(default=None, description="Null when K was given.")
    stability: Stability | None = None
    exemplars: list[list[Exemplar]] = Field(
        default_factory=list, description="Per codeword, real windows near its centre, the nearest first."
    )


@dataclass(frozen=True)
class Codebook:
    header: CodebookHeader
    centers: NDArray[np.float32]
    group: NDArray[np.int32]
    share: NDArray[np.float64] | None = None
    linkage: NDArray[np.float64] | None = None
    scale: NDArray[np.float32] | None = None
    axes: NDArray[np.float32] | None = None


def _identified(header: CodebookHeader, centers: NDArray[np.float32]) -> CodebookHeader:
    content = str(centers.shape).encode() + centers.astype("<f4").tobytes()
    return header.model_copy(update={"codebook_id": hashlib.sha256(content).hexdigest()[:16]})


def read_codebook(path: Path) -> Codebook:
    header, arrays = read_hdf5(path, CodebookHeader)
    if not arrays["centers"].size:
        raise InputError(path, "/centers is empty", REMAKE)
    if "scale" in arrays and arrays["scale"].min() <= 0:
        raise InputError(path, "/scale is not positive", REMAKE)
    arrays.setdefault("group", np.zeros(len(arrays["centers"]), np.int32))
    return Codebook(_identified(header, arrays["centers"]), **arrays)


def write_codebook(path: Path, codebook: Codebook) -> None:
    arrays = {name: getattr(codebook, name) for name in CodebookHeader.ARRAYS}
    write_hdf5(path, _identified(codebook.header, codebook.centers), arrays)


READERS = {CodebookHeader: read_codebook}
