"""Patient ids: TCGA barcodes, and the columns that hold ids."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from histomine.shared.phrases import listing
from histomine.shared.tables.cells import clean, name_key, readings
from histomine.shared.tables.columns import Column, columns_named
from histomine_schemas.errors import InputError

_BARCODE = re.compile(
    r"TCGA(?P<mark>[-._])(?P<site>\w\w)(?P=mark)(?P<case>\w{4})((?P=mark)(?P<type>\d\d)[A-Z]?)?([\W_].*)?",
    re.IGNORECASE | re.ASCII,
)
NORMAL_TISSUE = "normal tissue or a control, by its TCGA barcode"

# As `name_key` gives them, the likeliest first. In GDC files `case_id` is a UUID, so barcodes precede it.
PATIENT_COLUMNS = (
    *("patientid", "patient", "patientidentifier", "bcrpatientbarcode", "patientbarcode"),
    *("casesubmitterid", "casessubmitterid", "submitterid", "caseid", "case", "casescaseid"),
    *("subjectid", "subject", "usubjid", "participantid", "participant", "patientno", "patientnumber"),
    "metadatapatient",
    *("patientnr", "patientcode", "patientname", "patid", "ptid", "caseno", "casenumber", "donorid", "mrn"),
)
SAMPLE_COLUMNS = ("sampleid", "sample", "sampleidentifier", "samplename", "bcrsamplebarcode", "barcode")
SLIDE_COLUMNS = ("slideid", "slide", "slidename", "wsi", "imageid", "image", "filename", "file")
ROW_NAMES = ("", "unnamed0", "index", "indexlevel0", "rownames")
ID_COLUMNS = (*PATIENT_COLUMNS, "id", "pid", *SAMPLE_COLUMNS, *SLIDE_COLUMNS)


def patient_of(identifier: str) -> str:
    """The patient of a TCGA barcode of any length; any other id stands for itself."""
    text = clean(identifier)
    found = _BARCODE.fullmatch(text)
    return f"TCGA-{found['site']}-{found['case']}".upper() if found else text


def sample_type(identifier: str) -> int:
    """A barcode's sample code: 1 for primary tumour, up to 9 for other tumour. 0 when there is none."""
    found = _BARCODE.fullmatch(clean(identifier))
    return int(found["type"] or 0) if found else 0


def is_normal(identifier: str) -> bool:
    return sample_type(identifier) >= 10


def _r_name(identifier: str) -> str:
    return re.sub(
        r"[^\w.]", ".", identifier if re.match(r"[^\W\d_]|\.(?!\d)", identifier) else f"X{identifier}"
    )


def unmangled(ids: Iterable[str], known: Collection[str]) -> dict[str, str]:
    """The known id for each unknown one that R has rewritten, or the reverse: `X1A.2` and `1A-2`."""
    given, candidates = set(ids), defaultdict(list)
    for name in known:
        if name not in given:
            candidates[_r_name(name)].append(name)
    return {
        name: found[0]
        for name in given.difference(known, [""])
        if len(found := candidates.get(_r_name(name), [])) == 1 and _r_name(name) in (name, found[0])
    }


def patient_column(columns: Iterable[Column]) -> Column | None:
    """The first that is named for patients. A `case` column with two values tells cases from controls."""
    named = columns_named(columns, PATIENT_COLUMNS)
    return next((each for each in named if name_key(each.name) != "case" or len(set(each.cells)) > 2), None)


def fullest_ids(ids: Column, columns: Iterable[Column]) -> list[str]:
    """A sample barcode in another column replaces its patient's, since it tells tumour from normal."""
    fullest = list(ids.cells)
    for column in columns:
        for row, (own, other) in enumerate(zip(fullest, column.cells, strict=True)):
            if sample_type(other) and not sample_type(own) and patient_of(other) == patient_of(own):
                fullest[row] = other
    return fullest


def counts_rows(cells: Sequence[str]) -> bool:
    return cells[0] in ("0", "1") and all(cell == str(row) for row, cell in enumerate(cells, int(cells[0])))


def id_column(columns: Sequence[Column], patients: Collection[str], stated: str | None) -> Column:
    """The stated column, else one named like an id that holds patients, else the one that holds the most."""
    if stated and (found := columns_named(columns, [name_key(stated)])):
        return found[0]
    ids = {column: set(map(patient_of, set(column.cells))) for column in columns}
    held = {column: own.intersection(patients) for column, own in ids.items()}
    if not any(held[column] for column in columns_named(columns, ID_COLUMNS)):
        held = {column: held[column].union(unmangled(own, patients).values()) for column, own in ids.items()}
    named = columns_named(columns, ID_COLUMNS)
    if most := max((len(held[column]) for column in named), default=0):
        return next(column for column in named if 2 * len(held[column]) > most)
    own = (each for each in columns if not (name_key(each.name) in ROW_NAMES and counts_rows(each.cells)))
    likeliest = named[0] if named else next(own, columns[0])

    def merit(column: Column) -> tuple[int, bool, bool]:
        count = len(held[column])
        # Ages and row numbers match some numeric ids by chance.
        doubtful = count < 0.9 * len(patients) or counts_rows(column.cells)
        if doubtful and column is not likeliest and all(map(readings, held[column])):
            count = 0
        return count, count > 0 and not counts_rows(column.cells), column is likeliest

    return max(columns, key=merit)


def unmatched(path: Path, where: str, found: Iterable[str], patients: Iterable[str]) -> InputError:
    cause = f"no id in {where} ({listing(found, 3)}) is one of the patients ({listing(sorted(patients), 3)})"
    remedy = "name the id column with --id, or give each slide its patient_id in a slide sheet (--slides)"
    return InputError(path, cause, remedy)
