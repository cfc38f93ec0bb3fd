"""One slide's features, from either descriptor branch: a table of one row."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from histomine_schemas.errors import InputError
from histomine_schemas.header import REMAKE
from histomine_schemas.parquet import Column, TableHeader, read_table, write_table


class SlideFeaturesHeader(TableHeader):
    COLUMNS: ClassVar[dict[str, Column]] = {"slide_id": Column("text")}
    OTHER_COLUMNS: ClassVar[Column | None] = Column("float", "One per feature; null when not measurable.")

    kind: Literal["slide_features"] = "slide_features"
    family: str = Field(description="`codebook`, `nuclei`, or another program's name for its features.")
    family_id: str = Field(
        description="Equal for features that may be pooled: the codebook's id, or a digest of the settings."
    )
    blocks: dict[str, list[str]] = Field(
        default_factory=dict,
        description="The features of each named block. Those in none form a block named as the family.",
    )
    tissue_area_mm2: float | None = Field(default=None, ge=0)
    quality: dict[str, float] = Field(default_factory=dict, description="Figures for quality control.")
    tiles_level0: list[tuple[int, int, int, int]] | None = Field(
        default=None, description="x, y, width and height of each tile, when the features come from a sample."
    )


@dataclass(frozen=True)
class SlideFeatures:
    header: SlideFeaturesHeader
    slide_id: str
    values: dict[str, float]


def read_slide_features(path: Path) -> SlideFeatures:
    header, columns = read_table(path, SlideFeaturesHeader)
    slide_ids = columns.pop("slide_id")
    if len(slide_ids) != 1:
        raise InputError(path, f"has {len(slide_ids)} rows, not one", REMAKE)
    values = {name: float(column[0]) for name, column in columns.items()}
    if np.isinf(list(values.values())).any():
        raise InputError(path, "holds an infinite feature", REMAKE)
    return SlideFeatures(header, slide_ids[0], values)


def write_slide_features(path: Path, features: SlideFeatures) -> None:
    columns = {name: [value] for name, value in features.values.items()}
    write_table(path, features.header, {"slide_id": [features.slide_id], **columns})


READERS = {SlideFeaturesHeader: read_slide_features}
