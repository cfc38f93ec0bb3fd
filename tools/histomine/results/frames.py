"""A cohort's arrays as tables."""

import re

import pandas as pd

from histomine_schemas.codewords import parse_feature
from histomine_schemas.cohort import Block, Cohort

_CODE = re.compile(r"0\d+|\d{16,}")  # digits that a number would not keep


def patient_index(cohort: Cohort) -> "pd.Index[str]":
    return pd.Index(cohort.patient_id, name="patient_id")


def block_frame(cohort: Cohort, block: Block) -> pd.DataFrame:
    return pd.DataFrame(block.values, patient_index(cohort), block.names)


def _typed(cells: "pd.Series[str]") -> "pd.Series[float] | pd.Categorical[str]":
    numbers = pd.to_numeric(cells, errors="coerce")
    if numbers.notna().equals(cells != "") and not cells.str.fullmatch(_CODE).any():
        return numbers
    return pd.Categorical(cells.mask(cells == ""))


def clinical_frame(cohort: Cohort) -> pd.DataFrame:
    index = patient_index(cohort)
    return pd.DataFrame(
        {name: _typed(pd.Series(cells, index)) for name, cells in cohort.clinical.items()}, index
    )


def outcome_frame(cohort: Cohort) -> pd.DataFrame:
    frame = pd.DataFrame(index=patient_index(cohort))
    prefixes = ["", *(f"{name}_" for name in cohort.endpoints[1:])]
    for prefix, outcome in zip(
        prefixes, filter(None, [cohort.outcome, *cohort.further_outcomes]), strict=False
    ):
        frame[f"{prefix}time"] = outcome.time
        frame[f"{prefix}event"] = pd.Series(outcome.event, frame.index, float).where(
            frame[f"{prefix}time"].notna()
        )
    return frame


def feature_frame(cohort: Cohort) -> pd.DataFrame:
    blocks = {at: block for block, columns in cohort.image_blocks.items() for at in columns}
    rows = [
        (blocks[at], found and found.codeword, found and found.statistic)
        for at, found in enumerate(map(parse_feature, cohort.image.names))
    ]
    index = pd.Index(cohort.image.names, name="feature")
    return pd.DataFrame(rows, index, ["block", "codeword", "statistic"]).astype("category")
