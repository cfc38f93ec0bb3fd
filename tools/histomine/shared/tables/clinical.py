"""The clinical table: outcomes and a row of text for each patient."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass

from histomine.shared.phrases import counted, listing
from histomine.shared.statistics.column_names import names_an_outcome
from histomine.shared.tables.account import Account
from histomine.shared.tables.cells import clean, is_missing, kept_apart, mostly_numbers, name_key, words
from histomine.shared.tables.clinical_values import values_by_patient
from histomine.shared.tables.columns import Column, Rows, columns_named
from histomine.shared.tables.dates import holds_dates
from histomine.shared.tables.endpoints import Endpoint, find_endpoints
from histomine.shared.tables.events import few
from histomine.shared.tables.follow_up import require_one_endpoint
from histomine.shared.tables.identifiers import (
    PATIENT_COLUMNS,
    SAMPLE_COLUMNS,
    SLIDE_COLUMNS,
    id_column,
    patient_column,
    patient_of,
    unmangled,
    unmatched,
)
from histomine.shared.tables.options import TableOptions
from histomine.shared.tables.outcomes import Outcomes, read_outcomes, unchecked_outcomes
from histomine.shared.tables.sets import PatientSet, marked_sets, one_set_each
from histomine.shared.tables.specimens import Specimen, row_specimens, why_normal
from histomine.shared.tables.table import Table
from histomine_schemas.errors import InputError

_STUDY_COLUMN = re.compile(r"^type$|(cancer|tumou?r|disease)type|project|cohort|study(id)?$|^disease$")


@dataclass(frozen=True)
class ClinicalTable:
    """The table's rows, each with its patient and its kind of tissue."""

    table: Table
    ids: Column
    patients: list[str]
    specimens: list[Specimen]

    def sets(self, column: str | None) -> dict[str, PatientSet]:
        if not column:
            return {}
        rows = [(patient, row) for row, patient in enumerate(self.patients) if patient]
        return one_set_each(self.table.path, marked_sets(self.table, self.table.require(column), rows))


@dataclass(frozen=True)
class Clinical:
    names: list[str]
    rows: dict[str, list[str]]
    """By patient, for those who stay in the study: they have at least one of the endpoints."""
    patient_by_sample: dict[str, str]
    sample_types: dict[str, int]
    """TCGA's sample code by sample id, for other cohorts too."""
    endpoints: list[Outcomes]
    without_images: dict[str, tuple[float, bool]]
    """The first endpoint, for the study's patients who have no image features."""


def match_rows(
    table: Table, patients: Collection[str], options: TableOptions, account: Account
) -> ClinicalTable:
    """Find the column that holds `patients`, and refuse one that would count a person twice."""
    ids = table.require(options.id) if options.id else id_column(table.columns, patients, None)
    given = list(map(patient_of, ids.cells))
    renamed = unmangled(given, patients)
    matched = [renamed.get(patient, patient) for patient in given]
    row_of = {patient: row for row, patient in enumerate(matched) if patient in patients}
    if not row_of and sum(patient_of(name) in patients for name in table.names) > 1:
        raise InputError(table.path, "has a column for each patient", "transpose it, to a row for each")
    if not row_of:
        raise unmatched(table.path, f"column `{ids.name}`", filter(None, given), patients)
    if persons := patient_column(table.columns):
        for person, count in Counter(persons.cells[row] for row in row_of.values()).items():
            if count > 1 and not is_missing(person):
                cause = f"matches by `{ids.name}`, which would count patient `{person}` {count} times"
                remedy = f"give each slide its patient_id, from `{persons.name}`, in a slide sheet (--slides)"
                raise InputError(table.path, cause, remedy + (", and leave out --id" if options.id else ""))
    account.choose(f"Clinical rows were matched to patients by the column `{ids.name}`.")
    if renamed:
        account.choose(
            f"{counted(len(renamed), 'id')} matched as R rewrites them: {' is '.join(min(renamed.items()))}."
        )
    return ClinicalTable(table, ids, matched, row_specimens(table.columns, ids))


def _rows_by_patient(matched: ClinicalTable, account: Account) -> dict[str, list[int]]:
    rows, table = defaultdict(list), matched.table
    for row, patient in enumerate(matched.patients):
        rows[patient].append(row)
    account.exclude(
        "sample", "clinical row with no id", (f"line {table.lines[row]}" for row in rows.pop("", []))
    )
    samples, normal = columns_named(table.columns, SAMPLE_COLUMNS + SLIDE_COLUMNS), defaultdict(list)
    for patient, own in rows.items():
        for row in own:
            if matched.specimens[row].is_normal:
                names = [column.cells[row] for column in (*samples, matched.ids)]
                normal[why_normal(names)].append(next(filter(None, names)))
        rows[patient] = [row for row in own if not matched.specimens[row].is_normal]
    for reason, names in normal.items():
        account.exclude("sample", f"clinical row of {reason}", names)
    return {patient: own for patient, own in rows.items() if own}


def _require_ids(matched: ClinicalTable, endpoint: Endpoint, rows: Rows) -> None:
    """Under a merged cell, the rows without an id are the later visits, which hold the deaths."""
    table, ids = matched.table, matched.ids
    cells = zip(table.lines, matched.patients, endpoint.event.cells, strict=True)
    lines = [line for line, patient, status in cells if not (patient or is_missing(status))]
    is_by_patient = name_key(ids.name) in (*PATIENT_COLUMNS, "id", "pid")
    if is_by_patient and len(lines) > few(len(rows)) and all(len(own) == 1 for own in rows.values()):
        cause = f"has {len(lines)} rows with a status but no `{ids.name}`, such as line {lines[0]}"
        raise InputError(table.path, cause, "give each row its id, not a merged cell, or delete them")


def _tells_people_apart(column: Column) -> bool:
    """An age or an accession number. A label, a score or a date of entry may follow from the outcome."""
    name = words(column.name)
    if names_an_outcome(column.name) or "label" in name:
        return False
    if not {"age", "birth", "dob"}.isdisjoint(name):
        return True
    cells = set(column.cells)
    may_be_id = not {"id", "no", "nr", "number"}.isdisjoint(name) or not mostly_numbers(column.cells[:50])
    return may_be_id and 4 * len(cells) > len(column.cells) and not holds_dates(column.cells)


def _require_different_people(matched: ClinicalTable, rows: Rows, outcomes: Outcomes) -> None:
    """In a table of slides or samples that names no patients, one person's rows share outcome and age."""
    table, ids = matched.table, matched.ids
    if (
        name_key(ids.name) in ("id", "pid")
        or patient_column(table.columns)
        or set(rows).isdisjoint(ids.cells)
    ):
        return

    def pairs(values: Iterable[object]) -> int:
        return sum(math.comb(count, 2) for count in Counter(values).values())

    for column in filter(_tells_people_apart, table.columns):
        facts = [(outcome, column.cells[rows[slide][0]]) for slide, outcome in outcomes.by_patient.items()]
        facts = [(outcome, cell) for outcome, cell in facts if not is_missing(cell)]
        by_chance = (
            pairs(outcome for outcome, _ in facts)
            * pairs(cell for _, cell in facts)
            / max(math.comb(len(facts), 2), 1)
        )
        if pairs(facts) > 4 + 5 * by_chance:
            cause = f"has rows with the same outcome and `{column.name}`, which would count one patient twice"
            raise InputError(table.path, cause, "give the table a column named patient_id")


def _comparable(
    table: Table,
    endpoint: Endpoint,
    rows: Rows,
    others: Rows,
    options: TableOptions,
) -> dict[str, tuple[float, bool]]:
    """The outcomes of `others`, but for those whom a table of many cancers puts in another study."""
    for column in table.columns:
        if _STUDY_COLUMN.search(name_key(column.name)):
            ours = {column.cells[own[0]] for own in rows.values()}
            others = {patient: own for patient, own in others.items() if column.cells[own[0]] in ours}
    with suppress(InputError):  # a fault in rows that the study doesn't use must not stop it
        return unchecked_outcomes(table, endpoint, others, options)[0].known
    return {}


def read_clinical(
    matched: ClinicalTable, patients: Collection[str], options: TableOptions, account: Account
) -> Clinical:
    """Read the rows of `patients`. Those with no row or no usable outcome go in the account."""
    table, endpoints = matched.table, [] if options.no_outcome else find_endpoints(matched.table, options)
    everyone = _rows_by_patient(matched, account)
    others = {patient: own for patient, own in everyone.items() if patient not in patients}
    account.exclude("patient", "in the clinical table, but no image features", others)
    account.exclude("patient", "not in the clinical table", set(patients) - set(matched.patients))
    account.exclude("patient", "only normal tissue in the clinical table", set(patients) - everyone.keys())
    rows = {patient: everyone[patient] for patient in patients if patient in everyone}
    if not rows:
        raise InputError(
            table.path, "has only rows of normal tissue for the patients", "add the rows of their tumours"
        )
    if endpoints:
        _require_ids(matched, endpoints[0], everyone)
        require_one_endpoint(table, rows)
    outcomes = [read_outcomes(table, endpoint, rows, options, account) for endpoint in endpoints]
    without_images = _comparable(table, endpoints[0], rows, others, options) if endpoints and others else {}
    if outcomes:
        _require_different_people(matched, rows, outcomes[0])
        rows = {
            patient: own
            for patient, own in rows.items()
            if any(patient in each.by_patient for each in outcomes)
        }
        for reason, left_out in outcomes[0].left_out.items():
            account.exclude("patient", reason, set(left_out) - rows.keys())
    for each in outcomes:
        if lacking := [reason for reason, ids in each.left_out.items() if not rows.keys().isdisjoint(ids)]:
            count = len(rows.keys() - each.by_patient.keys())
            account.choose(f"{each.name} is analysed without {count} of the patients ({listing(lacking)}).")
    columns = [column for column in table.columns if column.name]
    samples = [
        (clean(sample), row)
        for column in columns_named(columns, SAMPLE_COLUMNS)
        for row, sample in enumerate(column.cells)
        if sample and matched.patients[row]
    ]
    return Clinical(
        names=kept_apart([column.name for column in columns]),
        rows=values_by_patient(table, columns, rows, matched.specimens, next(iter(outcomes), None), account),
        patient_by_sample={sample: matched.patients[row] for sample, row in samples},
        sample_types={sample: matched.specimens[row].code for sample, row in samples},
        endpoints=outcomes,
        without_images=without_images,
    )
