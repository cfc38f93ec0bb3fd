"""What kind of tissue a slide or a sample is, so that unlike ones are never averaged."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from histomine.shared.statistics.column_names import names_an_outcome
from histomine.shared.tables.cells import is_missing, name_key, words
from histomine.shared.tables.columns import Column, columns_named
from histomine.shared.tables.identifiers import (
    NORMAL_TISSUE,
    SAMPLE_COLUMNS,
    SLIDE_COLUMNS,
    patient_column,
    sample_type,
)

# TCGA's sample codes serve for all cohorts. Benign tissue has none there, and is last among the lesions.
PRIMARY, RECURRENCE, METASTASIS, BENIGN, NORMAL = 1, 2, 6, 8, 11
NORMAL_BY_TYPE = "normal tissue or a control, by its sample type"

_WITH_TUMOUR = re.compile(r"(primary )?(tumou?r|cancer|carcinoma) (\w+ )?(with|and|plus|including) ")
# The first that fits decides: "tumour-adjacent normal" is normal.
_CODES = {
    NORMAL: r"normal(?! like)|healthy|control|adjacent|peritumou?ral"
    r"|non ?(tumou?r|neoplastic|cancer)\w*|^(n|nt|nat)$",
    5: r"new primary",
    BENIGN: r"benign",
    PRIMARY: r"(?<!of )(?<!from )primary|non ?metastatic|^tp$",
    METASTASIS: r"metasta\w+|mets?|^tm$",
    RECURRENCE: r"recurr\w+|relapsed?|^tr$",
}
_FROZEN = re.compile(r"\b(frozen|cryo\w*|oct|tissue slide)\b|^[tbm]s\d?$")
_USUAL = re.compile(r"t|tumou?r(tissue)?|cancer|carcinoma|ffpe|paraffin|diagnostic(slide)?|dx\d?")
_FROZEN_BARCODE = re.compile(r"TCGA([-._]\w+){3}[-._]\d\d[-._][TBM]S\w\b", re.IGNORECASE)
_TYPE_COLUMN = re.compile(
    r"(samples?)?((sample|specimen|tissue|slide|section)(type|class|kind)|(sample|tissue)status"
    r"|tumou?r(descriptor|normal)|tissue|specimen|shortlettercode"
    r"|preservation(method)?|preparation|fixation|experimentalstrategy)(ch1|samples)?"
)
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


def _differs_within_a_patient(column: Column, persons: Column) -> bool:
    """Tumour in some patients and normal in others is a label, which somebody may want predicted."""
    if len(cells := set(column.cells)) > 10:
        return False
    kinds = {cell: specimen_of([], [cell]) for cell in cells if not is_missing(cell)}
    if not all(
        kind.frozen or sample_code(cell) or _USUAL.fullmatch(name_key(cell)) for cell, kind in kinds.items()
    ):
        return False
    pairs = {
        (person, kinds[cell])
        for person, cell in zip(persons.cells, column.cells, strict=True)
        if person and cell in kinds
    }
    return len(pairs) > len({person for person, _ in pairs})


def type_columns(columns: Sequence[Column]) -> list[Column]:
    """By name, but for `Y`/`N` and the arms of a trial. By content too, where the rows can't be visits."""
    has_samples = bool(columns_named(columns, SAMPLE_COLUMNS + SLIDE_COLUMNS))
    may_be_visits = not has_samples and any(names_an_outcome(column.name) for column in columns)
    persons = None if may_be_visits else patient_column(columns)

    def tells_tissue(column: Column) -> bool:
        if _TYPE_COLUMN.fullmatch(name_key(column.name)):
            return {"y", "yes", "treated", "treatment"}.isdisjoint(map(name_key, set(column.cells)))
        return bool(persons and _differs_within_a_patient(column, persons))

    return list(filter(tells_tissue, columns))


def specimen_of(identifiers: Iterable[str], descriptions: Iterable[str] = ()) -> Specimen:
    """From the TCGA barcodes among the ids, and from the cells of `type_columns`."""
    identifiers, descriptions = list(identifiers), list(descriptions)
    code = max([PRIMARY, *map(sample_type, identifiers), *map(sample_code, descriptions)])
    frozen = any(map(_FROZEN_BARCODE.match, identifiers))
    return Specimen(code, frozen or any(_FROZEN.search(" ".join(words(text))) for text in descriptions))


def row_specimens(columns: Sequence[Column], *ids: Column) -> list[Specimen]:
    """The kind of tissue in each row. Barcodes count in `ids`, and in columns of samples or slides."""
    named = [*ids, *columns_named(columns, SAMPLE_COLUMNS + SLIDE_COLUMNS)]
    rows = zip(*(column.cells for column in [*named, *type_columns(columns)]), strict=True)
    found = [specimen_of(row[: len(named)], row[len(named) :]) for row in rows]
    return found or [Specimen()] * len(columns[0].cells if columns else ())


def why_normal(identifiers: Iterable[str]) -> str:
    return NORMAL_TISSUE if specimen_of(identifiers).is_normal else NORMAL_BY_TYPE


def unlike(specimens: Mapping[str, Specimen]) -> dict[str, str]:
    """Which of one patient's slides or samples give way to the others, by id, with the reason.

    Ids such as `P1_normal` or `P1-N` beside `P1-T` count here, where they cannot cost the patient.
    """
    suffixes = {name: found[1] for name in specimens if (found := _PAIRED_SUFFIX.search(name))}
    ranks = {}
    for name, stated in specimens.items():
        paired = suffixes.get(name) == "N" and "T" in suffixes.values()
        named = specimen_of([], [re.sub(r"\d+|(?i:oct|control)", " ", name), "normal" * paired])
        ranks[name] = Specimen(max(stated.code, named.code), stated.frozen or named.frozen)
    best = min(ranks.values(), default=Specimen())

    def reason(rank: Specimen) -> str:
        if rank.code == best.code:
            return "frozen, beside the patient's diagnostic tissue"
        lesion = "benign tissue" if rank.code == BENIGN else "a metastasis or a later tumour"
        kind = "normal tissue" if rank.is_normal else lesion
        return f"{kind}, beside the patient's first tumour"

    return {name: reason(rank) for name, rank in ranks.items() if rank != best}
