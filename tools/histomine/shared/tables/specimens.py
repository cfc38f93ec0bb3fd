"""What kind of tissue a slide or a sample is, so that unlike ones are never averaged."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from histomine.shared.tables.cells import name_key, words
from histomine.shared.tables.columns import Column, columns_named
from histomine.shared.tables.identifiers import (
    NORMAL_TISSUE,
    SAMPLE_COLUMNS,
    SLIDE_COLUMNS,
    patient_column,
    sample_type,
)

PRIMARY, RECURRENCE, METASTASIS, NORMAL = 1, 2, 6, 11  # TCGA's sample codes serve for all cohorts
NORMAL_BY_TYPE = "normal tissue or a control, by its sample type"

_WITH_TUMOUR = re.compile(r"(primary )?(tumou?r|cancer|carcinoma) (\w+ )?(with|and|plus|including) ")
# The first that fits decides: "tumour-adjacent normal" is normal.
_CODES = {
    NORMAL: r"normal(?! like)|healthy|control|adjacent|peritumou?ral"
    r"|non ?(tumou?r|neoplastic|cancer)\w*|^(n|nt|nat)$",
    5: r"new primary",
    PRIMARY: r"primary|non ?metastatic|^tp$",
    METASTASIS: r"metasta\w+|mets?|^tm$",
    RECURRENCE: r"recurr\w+|relapsed?|^tr$",
}
_FROZEN = re.compile(r"\b(frozen|cryo\w*|oct|tissue slide)\b")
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


def type_columns(columns: Iterable[Column]) -> list[Column]:
    """By name, but for `Y`/`N` and the arms of a trial. Or, in a table of samples, by tumour and normal."""
    columns = list(columns)
    persons = patient_column(columns) if columns_named(columns, SAMPLE_COLUMNS + SLIDE_COLUMNS) else None

    def tells_tissue(column: Column) -> bool:
        if _TYPE_COLUMN.fullmatch(name_key(column.name)):
            return {"y", "yes", "treated", "treatment"}.isdisjoint(map(name_key, set(column.cells)))
        if not persons or len(kinds := set(column.cells)) > 6:
            return False
        # Only if one patient has both, or it would be a label that somebody wants predicted.
        tumours = {cell for cell in kinds if re.fullmatch("(primary)?tumou?r(tissue)?", name_key(cell))}
        normals = {cell for cell in kinds if sample_code(cell) == NORMAL}
        pairs = list(zip(persons.cells, column.cells, strict=True))
        with_tumour = {person for person, cell in pairs if cell in tumours}
        return any(person in with_tumour for person, cell in pairs if cell in normals)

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
        kind = "normal tissue" if rank.is_normal else "a metastasis or a later tumour"
        return f"{kind}, beside the patient's first tumour"

    return {name: reason(rank) for name, rank in ranks.items() if rank != best}
