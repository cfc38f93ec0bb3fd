"""`model.json`: the frozen scores, enough to work them out by hand for a new patient."""

from pathlib import Path
from typing import ClassVar, Literal

from pydantic import Field

from histomine_schemas.document import read_document
from histomine_schemas.header import Header, Model
from histomine_schemas.linear_score import FrozenScore, Roster

MODEL_FILE = "model.json"


class Risk(Model):
    """The chance of no event by the horizon is `exp(-exp(intercept + slope * score))`."""

    horizon_years: float
    intercept: float
    slope: float


class Thresholds(Model):
    cut_point: float = Field(description="The median in the fitted cohort. At or above it is `high`.")
    risk: Risk | None = None


class ImageScore(FrozenScore, Thresholds):
    """The mean of its terms."""


class GenomicScore(Thresholds):
    """The mean expression of `genes`, the value of `column`, or a `learned` score of genes."""

    genes: list[str]
    column: str | None
    learned: FrozenScore | None = None


class CombinedScore(Thresholds):
    """`image_weight * image score + genomic_weight * genomic score`, a log hazard ratio."""

    image_weight: float
    genomic_weight: float


class SurvivalModel(Header):
    NEWEST_VERSION: ClassVar[int] = 2
    """Version 1 has no weights of terms, and no learned genomic score."""

    kind: Literal["survival_model"] = "survival_model"
    families: dict[str, str] = Field(
        description="The fitted cohort's `families`: the codebook or settings that its features came from."
    )
    endpoint: str | None
    image: ImageScore
    genomic: GenomicScore | None = None
    combined: CombinedScore | None = None
    roster: Roster | None = Field(default=None, description="Null in version 1.")


def read_survival_model(path: Path) -> SurvivalModel:
    return read_document(path, SurvivalModel)


READERS = {SurvivalModel: read_survival_model}
