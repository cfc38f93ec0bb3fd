"""The clinical columns as plain text, with one value for each patient."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import groupby

from histomine.shared.phrases import listing
from histomine.shared.statistics.column_names import names_an_outcome
from histomine.shared.tables.account import Account
from histomine.shared.tables.cells import (
    clean,
    fold,
    is_missing,
    mostly_numbers,
    name_key,
    number_text,
    readings,
)
from histomine.shared.tables.columns import Column, Rows
from histomine.shared.tables.dates import day_numbers, holds_dates
from histomine.shared.tables.events import yes_or_no
from histomine.shared.tables.identifiers import ID_COLUMNS
from histomine.shared.tables.missing_codes import missing_codes
from histomine.shared.tables.outcomes import Outcomes
from histomine.shared.tables.selection import outcome_difference
from histomine.shared.tables.specimens import PRIMARY, Specimen, sample_code
from histomine.shared.tables.table import Table
from histomine_schemas.errors import InputError

_CODE = re.compile(r"0\d+|\d{16,}")  # digits that a number would not keep
_IS_PRIMARY = re.compile(r"isprimary(disease|diagnosis|tumou?r)?$|^primary(disease|tumou?r)$")
_PRIMARY = re.compile(r"(primary|initial)( (tumou?r|diagnosis|disease))?", re.IGNORECASE)
_WHEN = re.compile(
    r"(ageat|daysto|(year|date)of)diagnosis$|daystofollowup$"
    r"|^(diagnosis|visit|followup|fu|exam|assessment|tumou?r|sequence)(date|day|week|month|num(ber)?|no|nr)$"
    r"|^(a?visit|timepoint|date|day|week|dateof(visit|followup|exam)|redcaprepeatinstance)$"
)
_NAMES_THE_VISIT = re.compile(r"redcapeventname|a?visit(name|type)?|timepoint")
_BASELINE = re.compile(r"baseline|screening|enrol", re.IGNORECASE)
_A_ROW_EACH = re.compile(r"treatment|therap|drug|sample|slide|file|path$|id$|barcode|visit|redcap")


def _level(text: str) -> str:
    """Letter case matters only in short codes, such as the genotypes Aa and aa."""
    return fold(text).rstrip(".") if len(text) > 2 or fold(text) == "no" else text


def _normalised(table: Table, column: Column, rows: list[int], account: Account) -> dict[int, str]:
    """Missing markers become empty, numbers plain, and spellings that differ only in case one."""
    first_row = {column.cells[row]: row for row in reversed(rows)}
    texts = {cell: "" if is_missing(cell) else clean(cell) for cell in first_row}
    if mostly_numbers(first_row):
        mark = table.mark(column.cells)
        numbers = {cell: table.number(column, row, mark) for cell, row in first_row.items() if readings(cell)}
        is_label = re.search(r"id$|site|cent(er|re)|hospital|batch|code|fold", name_key(column.name))
        codes = (
            set()
            if is_label or name_key(column.name) in ID_COLUMNS
            else missing_codes(numbers.get(column.cells[row], math.nan) for row in rows)
        )
        if codes and not names_an_outcome(column.name):
            account.choose(
                f"In `{column.name}`, {listing(map(number_text, sorted(codes)))} was taken as missing."
            )
        texts |= {
            cell: number_text(value) if math.isfinite(value) and value not in codes else ""
            for cell, value in numbers.items()
            if not _CODE.fullmatch(cell)
        }
    else:
        # Here they are levels: treatment "none", receptor "-" beside "+".
        levels = {"none", "-"} if any(cell.startswith("+") for cell in texts) else {"none"}
        texts |= {cell: clean(cell) for cell in texts if fold(cell) in levels}
        counts = Counter(texts[column.cells[row]] for row in rows)
        usual = {_level(text): text for text in sorted(counts, key=lambda text: (counts[text], text))}
        texts = {cell: usual[_level(text)] for cell, text in texts.items()}
    return {row: texts[column.cells[row]] for row in rows}


def _tells_primary_from_later(column: Column) -> bool:
    return name_key(column.name).endswith("classificationoftumor") or (
        len(cells := set(column.cells)) <= 10
        and any(map(_PRIMARY.fullmatch, cells))
        and any(sample_code(cell) > PRIMARY for cell in cells)
    )


def _of_the_primary(table: Table, rows: Rows, specimens: Sequence[Specimen]) -> dict[str, list[int]]:
    """Each patient's rows about the first tumour. A relapse's stage must not fill a gap in the primary's."""
    flags = [column for column in table.columns if _IS_PRIMARY.search(name_key(column.name))]
    classes = list(filter(_tells_primary_from_later, table.columns))

    def rank(row: int) -> tuple[list[int], list[bool], int]:
        return (
            [{True: 0, None: 1, False: 2}[yes_or_no(column.cells[row])] for column in flags],
            [not _PRIMARY.fullmatch(column.cells[row]) for column in classes],
            specimens[row].code,
        )

    return {patient: list(next(groupby(sorted(own, key=rank), rank))[1]) for patient, own in rows.items()}


def _moments(table: Table, column: Column, rows: list[int]) -> Mapping[int, float]:
    """Nothing for a column that is not numbers, dates of one format, or labels such as V1 and V2."""
    cells = [column.cells[row] for row in rows]
    labels = {row: found for row in rows if (found := re.fullmatch(r"([A-Za-z _]+)(\d+)", column.cells[row]))}
    if len({found[1] for found in labels.values()}) == 1:
        return {row: float(found[2]) for row, found in labels.items()}
    try:
        if not holds_dates(cells):
            return dict(zip(rows, table.numbers(column, rows), strict=True))
        days = day_numbers(table.path, cells, None)
    except InputError:
        return {}
    return {row: days.get(cell, math.nan) for row, cell in zip(rows, cells, strict=True)}


def _in_order(table: Table, rows: Rows, times: Mapping[int, float]) -> dict[str, list[list[int]]]:
    """Each patient's rows from first to last, with those that nothing orders together."""
    used = [row for own in rows.values() if len(own) > 1 for row in own]
    clocks = [
        _moments(table, column, used) for column in table.columns if _WHEN.search(name_key(column.name))
    ]
    labels = [column for column in table.columns if _NAMES_THE_VISIT.fullmatch(name_key(column.name))]
    repeats = table.find("redcap_repeat_instance")

    def when(row: int) -> list[float]:
        """A baseline row may have no time. In REDCap it is the one that is no repeat."""
        is_later = not any(_BASELINE.search(column.cells[row]) for column in labels)
        is_repeat = bool(repeats and not is_missing(repeats.cells[row]))
        moments = [clock.get(row, math.nan) for clock in (*clocks, times)]
        return [is_later, is_repeat, *(math.inf if math.isnan(moment) else moment for moment in moments)]

    return {
        patient: [list(tied) for _, tied in groupby(sorted(own, key=when), when)]
        for patient, own in rows.items()
    }


def values_by_patient(
    table: Table,
    columns: list[Column],
    rows: Rows,
    specimens: Sequence[Specimen],
    outcomes: Outcomes | None,
    account: Account,
) -> dict[str, list[str]]:
    """Of several rows, the first value recorded for the primary tumour; for outcomes, the last."""
    primary = _of_the_primary(table, rows, specimens)
    ordered = _in_order(table, primary, outcomes.time_by_row if outcomes else {})
    used = [row for own in primary.values() for row in own]
    merged: dict[str, list[str]] = {patient: [] for patient in rows}
    emptied: dict[str, list[str]] = defaultdict(list)
    for column in columns:
        texts, step = _normalised(table, column, used, account), -1 if names_an_outcome(column.name) else 1
        for patient, visits in ordered.items():
            found = ({texts[row] for row in tied} - {""} for tied in visits[::step])
            if len(values := next(filter(None, found), {""})) > 1:
                emptied[column.name].append(patient)
            merged[patient].append(values.pop() if len(values) == 1 else "")
    if repeated := sum(len(own) > 1 for own in rows.values()):
        rest = f"; cells of one date that disagree were emptied ({listing(emptied)})" if emptied else ""
        account.choose(
            f"Of the several clinical rows of {repeated} of the patients, the primary tumour's first values "
            f"were taken{rest}."
        )
    by_patients = defaultdict(list)
    for name, patients in emptied.items():
        if not (_A_ROW_EACH.search(name_key(name)) or names_an_outcome(name)):
            by_patients[tuple(patients)].append(f"`{name}`")
    for group, names in by_patients.items():
        if outcomes and (
            difference := outcome_difference(outcomes.known, group, sorted(rows.keys() - set(group)))
        ):
            account.cautions.append(
                f"The patients whose rows disagree on {listing(names)} have no value there, and differ "
                f"in outcome: {difference}. Adjusting for it selects by outcome."
            )
            break
    return merged
