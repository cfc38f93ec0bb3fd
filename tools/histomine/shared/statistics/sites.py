"""Which patients share a hospital or a batch, and so may be compared with one another."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from histomine.shared.phrases import counted, listing
from histomine.shared.statistics.arrays import Indices
from histomine.shared.statistics.column_names import name_words, names_an_outcome
from histomine.shared.statistics.covariates import find_column, groups, numbers
from histomine_schemas.cohort import Cohort

BARCODES = "TCGA barcodes"
UNKNOWN = "unknown"

_SOURCE_SITE = re.compile(r"TCGA-(\w\w)-\w{4}")
_PLACE = re.compile(r"\b(hospital|cent(re|er|ro)|institut(e|ion)|klinik|zentrum|scanner|\w*batch)\d*\b")
_ABOUT_THE_PATIENT = re.compile(
    r"\b(stay|los|length|days?|time|admi\w+|readmi\w+|discharge\w*|death|mortality|visits?|germinal"
    r"|tumou?r|distance|[xyz])\b"
)
# Most columns with `site` in their name are anatomy, so these words count only among the qualifiers.
_SOMETIMES_A_PLACE = {"site", "tss", "lab", "laboratory", "clinic", "hosp", "inst"}
_QUALIFIER = re.compile(
    r"id|code|name|no|nr|num|number|label|\d+|of|source|study|trial|clinical|medical|pathology|staining"
    r"|(recruit|enrol|collect|contribut|submit|treat|scan|acqui|referr|participat|investigat)\w*"
)
_ANATOMY = re.compile(
    r"\b(left|right|upper|lower|proximal|distal|primary|metasta\w+|lobe|nodes?|lung|liver|brain|bone|skin"
    r"|breast|kidney|colon|rectum|sigmoid|ca?ecum|stomach|antrum|cardia|fundus|o?esophagus|pancreas|ovary"
    r"|prostate|bladder|head|neck|trunk|extremit\w+|tongue|larynx|\w*pharynx|oral|c\d\d\.\d)\b"
)


@dataclass(frozen=True)
class Sites:
    codes: Indices
    """Each patient's position in `names`. Nobody lacks one: empty cells make up one site, `unknown`."""
    names: list[str]
    """Largest site first."""
    columns: list[str]
    """The clinical columns that were taken, and `BARCODES`. With several, a site is one combination."""
    sentence: str

    @property
    def column(self) -> str:
        return listing(self.columns)


def _names_a_site(name: str) -> bool:
    words = " ".join(name_words(name)).replace("tissue source", "source")
    if _PLACE.search(words):
        return not _ABOUT_THE_PATIENT.search(words) and not names_an_outcome(name)
    telling = {word.removesuffix("id") for word in words.split() if not _QUALIFIER.fullmatch(word)}
    return bool(telling) and telling <= _SOMETIMES_A_PLACE


def _holds_sites(name: str, cells: Sequence[str]) -> bool:
    """Not patients' own numbers, a measurement or, under a bare `site`, anatomy."""
    filled = [cell.casefold() for cell in cells if cell]
    values = numbers(filled)
    if len(set(filled)) > 0.9 * len(filled) or (values is not None and (values % 1).any()):
        return False
    anatomical = sum(bool(_ANATOMY.search(cell)) and not _PLACE.search(cell) for cell in filled)
    return name_words(name) != ["site"] or 2 * anatomical < len(filled)


def _candidates(cohort: Cohort) -> dict[str, Sequence[str]]:
    barcodes = [found[1] if (found := _SOURCE_SITE.fullmatch(each)) else "" for each in cohort.patient_id]
    named = sorted(filter(_names_a_site, cohort.clinical), key=lambda name: ("batch" in name.lower(), name))
    return {BARCODES: barcodes} | {
        name: cohort.clinical[name] for name in named if _holds_sites(name, cohort.clinical[name])
    }


def find_sites(cohort: Cohort, requested: str | None, source: Path) -> Sites | None:
    """The sites that `--site` asks for; None when it is `none`, or when all patients share one.

    Unasked, every sign of a hospital or batch is taken, since each can pass for biology without the others.
    """
    if requested is None:
        candidates = _candidates(cohort)
    elif requested.strip().casefold() == "none":
        return None
    else:
        column = find_column(cohort.clinical, requested, source)
        candidates = {column: cohort.clinical[column]}

    columns: list[str] = []
    labels = [""] * len(cohort.patient_id)
    for column, cells in candidates.items():
        codes, levels = groups(cells)
        own = [levels[code] if code >= 0 else UNKNOWN for code in codes]
        finer = [f"{label} / {each}" if label else each for label, each in zip(labels, own, strict=True)]
        if len(set(finer)) > len(set(labels)):
            columns, labels = [*columns, column], finer
    if not columns:
        return None
    codes, names = groups(labels)
    origin = listing(column if column == BARCODES else f"column `{column}`" for column in columns)
    sentence = f"Patients are compared within {len(names)} sites, taken from {origin}"
    if alone := int(np.sum(np.bincount(codes) == 1)):
        sentence += f"; {counted(alone, 'site')} of one patient can add nothing"
    return Sites(codes, names, columns, f"{sentence}. `--site none` pools them.")
