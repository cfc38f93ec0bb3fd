"""What kind of tissue a slide or a sample is, so that unlike ones are never averaged."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import filterfalse
from typing import NamedTuple

from histomine.shared.statistics.column_names import names_an_outcome
from histomine.shared.tables.cells import is_missing, name_key, words
from histomine.shared.tables.columns import Column, columns_named
from histomine.shared.tables.events import yes_or_no
from histomine.shared.tables.identifiers import (
    NORMAL_TISSUE,
    SAMPLE_COLUMNS,
    SLIDE_COLUMNS,
    patient_column,
    sample_type,
)

# TCGA's sample codes serve for all cohorts. Benign tissue and other material borrow the last two.
PRIMARY, RECURRENCE, METASTASIS, BENIGN, OTHER, NORMAL = 1, 2, 6, 8, 9, 11
_LESSER = {BENIGN: "benign tissue", OTHER: "blood, marrow or a model"}
NORMAL_BY_TYPE = "normal tissue or a control, by its sample type"

_WITH_TUMOUR = re.compile(r"(primary )?(tumou?r|cancer|carcinoma) (\w+ )?(with|and|plus|including) ")
# The first that fits decides: "tumour-adjacent normal" is normal.
_CODES = {
    NORMAL: r"normal(?! like)|healthy|control|adjacent|uninvolved|^(n|nt|nat)$"
    r"|(non|para|peri) ?(tumou?r|neoplastic|cancer|carcinoma|malignant)\w*",
    5: r"new primary",
    BENIGN: r"benign",
    PRIMARY: r"(?<!of )(?<!from )primary|non ?metastatic|^tp$",
    METASTASIS: r"metasta\w+|mets?|^tm$|lymph nodes?",
    RECURRENCE: r"recurr\w+|relapsed?|^tr$|(post|on) ?(treatment|therapy)",
    OTHER: r"blood|pbmc|xenograft|pdx|organoid|cell line",
}
_FROZEN = re.compile(r"\b(frozen|cryo\w*|oct|tissue slide)\b|^([tbm]s\d?|ff)$")
_USUAL = re.compile(
    r"t|.*(tumou?r|cancer|oma)(tissue)?|malignant|pre(treatment|therapy)|ffpe|paraffin|diagnostic(slide)?|dx\d?"
)
_FROZEN_BARCODE = re.compile(r"TCGA([-._]\w+){3}[-._]\d\d[-._][TBM]S\w\b", re.IGNORECASE)
_TYPE_COLUMN = re.compile(
    r"(samples?)?((sample|specimen|tissue|slide|section)(type(id|code)?|class|kind)|(sample|tissue)status"
    r"|tumou?r(descriptor|normal)|tissue|specimen|shortlettercode"
    r"|preservation(method)?|preparation|fixation|experimentalstrategy)(ch1|samples)?"
)
_MAY_TELL_TYPE = re.compile(r"source(name)?|origin|histology|diagnosis|disease(state)?|(sample)?group|title")
_FLAG_COLUMN = re.compile(r"(?:is)?(tumou?r|normal|frozen|ffpe|primary|metastasis|metastatic)")
_FLAG_OPPOSITES = {"tumor": "normal", "tumour": "normal", "ffpe": "frozen", "primary": "recurrence"}
_TCGA_CODES = {"01": "primary", "02": "recurrence", "06": "metastasis", "10": "normal", "11": "normal"}
_PAIRED_SUFFIX = re.compile(r"(?:\d|[-_. ])([NT])\d?$")


class Specimen(NamedTuple):
    """In order of preference. `code` is TCGA's sample code; tissue of no stated kind counts as primary."""

    code: int = PRIMARY
    frozen: bool = False

    @property
    def is_normal(self) -> bool:
        return self.code >= 10


@lru_cache(maxsize=1024)
def sample_code(text: str) -> int:
    """TCGA's code for a description such as `Solid Tissue Normal`. 0 when it names no kind."""
    if _WITH_TUMOUR.match(spaced := " ".join(words(text))):
        return 0
    return next((code for code, pattern in _CODES.items() if re.search(rf"\b({pattern})\b", spaced)), 0)


def _in_words(column: Column) -> Column:
    """A flag such as `is_tumor`, or TCGA's codes under `sample_type`. Other columns stay as they are."""
    key = name_key(column.name)
    if not ((flag := _FLAG_COLUMN.fullmatch(key)) or key.startswith("sampletype")):
        return column
    cells = set(filterfalse(is_missing, set(column.cells)))
    if flag and None not in map(yes_or_no, cells):
        said = {cell: flag[1] if yes_or_no(cell) else _FLAG_OPPOSITES.get(flag[1], "tumor") for cell in cells}
    elif not flag and {"01", "11"} & cells and all(c.zfill(2) in _TCGA_CODES for c in cells):
        said = {cell: _TCGA_CODES[cell.zfill(2)] for cell in cells}
    else:
        return column
    return Column(column.name, [said.get(cell, "") for cell in column.cells])


def _differs_within_a_patient(column: Column, persons: Sequence[str]) -> bool:
    """Tumour in some patients and normal in others is a label, which somebody may want predicted."""
    cells = set(filterfalse(is_missing, set(column.cells)))
    if not _MAY_TELL_TYPE.fullmatch(name_key(column.name)) and not (
        len(cells) <= 10
        and all(sample_code(cell) or _is_frozen(cell) or _USUAL.fullmatch(name_key(cell)) for cell in cells)
    ):
        return False
    kinds = {cell: specimen_of([], [cell]) for cell in cells}
    rows = zip(persons, column.cells, strict=True)
    pairs = {(person, kinds[cell]) for person, cell in rows if person and cell in kinds}
    return len(pairs) > len({person for person, _ in pairs})


def type_columns(columns: Sequence[Column], patients: Sequence[str] = ()) -> list[Column]:
    """By name, but for `Y`/`N` and the arms of a trial. By content too, where the rows can't be visits.

    `patients` gives each row's, where no column is named for them.
    """
    samples = columns_named(columns, SAMPLE_COLUMNS + SLIDE_COLUMNS)
    is_by_sample = any(len(set(each.cells) - {""}) == sum(map(bool, each.cells)) for each in samples)
    may_be_visits = not is_by_sample and any(names_an_outcome(column.name) for column in columns)
    if not (patients or may_be_visits) and (persons := patient_column(columns)):
        patients = persons.cells
    repeats = len(set(patients)) < len(patients)

    def tells_tissue(column: Column) -> bool:
        return (
            bool(_TYPE_COLUMN.fullmatch(name_key(column.name)))
            or (repeats and _differs_within_a_patient(column, patients))
        ) and {"y", "yes", "treated", "treatment"}.isdisjoint(map(name_key, set(column.cells)))

    return list(filter(tells_tissue, map(_in_words, columns)))


def _is_frozen(text: str) -> bool:
    return bool(_FROZEN.search(" ".join(words(text))))


def specimen_of(identifiers: Iterable[str], descriptions: Iterable[str] = ()) -> Specimen:
    """From the TCGA barcodes among the ids, and from the cells of `type_columns`."""
    identifiers, descriptions = list(identifiers), list(descriptions)
    code = max([PRIMARY, *map(sample_type, identifiers), *map(sample_code, descriptions)])
    frozen = any(map(_FROZEN_BARCODE.match, identifiers))
    return Specimen(code, frozen or any(map(_is_frozen, descriptions)))


def row_specimens(columns: Sequence[Column], *ids: Column) -> list[Specimen]:
    """The kind of tissue in each row. Barcodes count in `ids`, and in columns of samples or slides."""
    named = [*ids, *columns_named(columns, SAMPLE_COLUMNS + SLIDE_COLUMNS)]
    rows = zip(*(column.cells for column in [*named, *type_columns(columns)]), strict=True)
    found = [specimen_of(row[: len(named)], row[len(named) :]) for row in rows]
    return found or [Specimen()] * len(columns[0].cells if columns else ())


def why_normal(identifiers: Iterable[str]) -> str:
    return NORMAL_TISSUE if specimen_of(identifiers).is_normal else NORMAL_BY_TYPE


@lru_cache(maxsize=1024)
def _as_named(name: str, stated: Specimen, has_pairs: bool) -> Specimen:
    paired = has_pairs and _suffix(name) == "N"
    named = specimen_of([], [re.sub(r"\d+|(?i:oct|control)", " ", name), "normal" * paired])
    return Specimen(max(stated.code, named.code), stated.frozen or named.frozen)


def _suffix(name: str) -> str:
    return found[1] if (found := _PAIRED_SUFFIX.search(name)) else ""


def unlike(samples: Iterable[tuple[str, str, Specimen]]) -> dict[int, str]:
    """The positions of slides or samples that give way to their patient's others, with the reason.

    Each is given as its patient, its id and its stated kind. Ids such as `P1_normal` or `P1-N` count
    once some patient has tumour beside them. Until then they may be a label, or just a name.
    """
    given, rows = list(samples), defaultdict(list)
    for row, (patient, _, _) in enumerate(given):
        rows[patient].append(row)
    has_pairs = any({"N", "T"} <= {_suffix(given[row][1]) for row in own} for own in rows.values())
    kinds = [_as_named(name, stated, has_pairs) for _, name, stated in given]
    names_normals = any(len({kinds[row].is_normal for row in own}) > 1 for own in rows.values())
    reasons = {}
    for own in rows.values():
        best = min(kinds[row] for row in own)
        for row in own:
            if kinds[row].is_normal and names_normals:
                reasons[row] = "normal tissue, by its id"
            elif kinds[row].code != best.code:
                what = _LESSER.get(kinds[row].code, "a metastasis or a later tumour")
                reasons[row] = f"{what}, beside the patient's first tumour"
            elif kinds[row] != best:
                reasons[row] = "frozen, beside the patient's diagnostic tissue"
    return reasons
