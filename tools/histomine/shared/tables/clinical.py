"""The clinical table: an outcome and a row of text for each patient."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from histomine.shared.phrases import listing
from histomine.shared.tables.account import Account
from histomine.shared.tables.cells import (
    clean,
    fold,
    is_missing,
    kept_apart,
    mostly_numbers,
    number_text,
    readings,
)
from histomine.shared.tables.columns import Column, columns_named
from histomine.shared.tables.dates import day_numbers, is_date
from histomine.shared.tables.endpoints import Endpoint, find_endpoint, time_unit
from histomine.shared.tables.events import read_events
from histomine.shared.tables.identifiers import (
    NORMAL_TISSUE,
    SAMPLE_COLUMNS,
    fullest_ids,
    id_column,
    is_normal,
    patient_of,
    unmatched,
)
from histomine.shared.tables.options import TableOptions
from histomine.shared.tables.reading import read_table
from histomine.shared.tables.table import Table
from histomine_schemas.cohort import TimeUnit
from histomine_schemas.errors import InputError

_CODE = re.compile(r"0\d+|\d{16,}")  # digits that a number would not keep


@dataclass(frozen=True)
class Clinical:
    names: list[str]
    rows: dict[str, list[str]]
    """By patient, for those who stay in the study."""
    patient_by_sample: dict[str, str]
    outcomes: dict[str, tuple[float, bool]] = field(default_factory=dict)
    endpoint: Endpoint | None = None
    time_unit: TimeUnit | None = None


def _require_whole_patients(table: Table, ids: Column, rows: list[int]) -> None:
    """When rows are matched by slide or sample, a patient with two of them would count twice."""
    for column in columns_named(table.columns, ("patientid", "patient"))[:1]:
        for patient, count in Counter(column.cells[row] for row in rows).items():
            if count > 1 and not is_missing(patient):
                cause = f"matches by `{ids.name}`, which would count patient `{patient}` {count} times"
                raise InputError(
                    table.path, cause, "give each slide its patient_id in a slide sheet (--slides)"
                )


def _rows_by_patient(
    table: Table, ids: Column, patients: Collection[str], account: Account
) -> dict[str, list[int]]:
    rows, normal, nameless = defaultdict(list), [], []
    for row, cell in enumerate(fullest_ids(ids, columns_named(table.columns, SAMPLE_COLUMNS))):
        if is_normal(cell):
            normal.append(cell)
        elif patient := patient_of(cell):
            rows[patient].append(row)
        else:
            nameless.append(f"line {table.lines[row]}")
    if rows.keys().isdisjoint(patients):
        raise unmatched(table.path, f"column `{ids.name}`", rows, patients)
    _require_whole_patients(table, ids, [rows[patient][0] for patient in patients if patient in rows])
    account.exclude("sample", f"clinical row of {NORMAL_TISSUE}", normal)
    account.exclude("sample", "clinical row with no id", nameless)
    account.exclude("patient", "in the clinical table, but no image features", rows.keys() - set(patients))
    account.exclude("patient", "not in the clinical table", set(patients) - rows.keys())
    return {patient: rows[patient] for patient in patients if patient in rows}


def _times(
    table: Table, endpoint: Endpoint, events: dict[int, bool], options: TableOptions
) -> dict[int, float]:
    ends = {True: endpoint.time, False: endpoint.censor_time or endpoint.time}
    if endpoint.start:
        spans = {row: (endpoint.start.cells[row], ends[event].cells[row]) for row, event in events.items()}
        days = day_numbers(
            table.path, (cell for span in spans.values() for cell in span), options.date_format
        )
        return {
            row: days.get(end, math.nan) - days.get(start, math.nan) for row, (start, end) in spans.items()
        }
    times: dict[int, float] = {}
    for happened, column in ends.items():
        rows = [row for row, event in events.items() if event == happened]
        if any(is_date(column.cells[row]) for row in rows[:5]):
            raise InputError(
                table.path, f"column `{column.name}` holds dates", "name the start dates with --start"
            )
        times.update(zip(rows, table.numbers(column, rows), strict=True))
    return times


def _require_both_kinds(
    table: Table, endpoint: Endpoint, events: dict[int, bool], times: dict[int, float]
) -> None:
    """A column such as `days_to_death`, used alone, would leave a cohort in which everyone died."""
    for happened, kind in ((False, "censored patients"), (True, "patients with the event")):
        timed = [not math.isnan(times[row]) for row, event in events.items() if event == happened]
        if len(timed) > 2 and 4 * sum(timed) < len(timed):
            cause = f"{sum(timed)} of the {len(timed)} {kind} have a time ({endpoint.flags()})"
            remedy = "give the times of events with --time, and those of last contact with --censor-time"
            raise InputError(table.path, cause, remedy)


def _outcomes(
    table: Table, endpoint: Endpoint, rows: dict[str, list[int]], options: TableOptions, account: Account
) -> dict[str, tuple[float, bool]]:
    used = [row for own in rows.values() for row in own]
    read = zip(used, read_events(table.path, endpoint.event, used, options), strict=True)
    events = {row: event for row, event in read if event is not None}
    times = _times(table, endpoint, events, options)
    _require_both_kinds(table, endpoint, events, times)
    outcomes, left_out = {}, defaultdict(list)
    for patient, own in rows.items():
        known = [row for row in own if row in events]
        found = {(times[row], events[row]) for row in known if math.isfinite(times[row])}
        if not known:
            status = endpoint.event.cells[own[0]]
            left_out["unknown status" + ("" if is_missing(status) else f" `{clean(status)}`")].append(patient)
        elif len(found) > 1 or len({events[row] for row in known}) > 1:
            left_out["clinical rows that disagree on the outcome"].append(patient)
        elif not found:
            left_out["no follow-up time"].append(patient)
        elif min(found)[0] < 0:
            left_out["negative follow-up time"].append(patient)
        else:
            outcomes[patient] = found.pop()
    for reason in sorted(left_out):
        account.exclude("patient", reason, left_out[reason])
    if not outcomes:
        cause = f"gives no patient an outcome with {endpoint.flags()} ({listing(sorted(left_out))})"
        raise InputError(table.path, cause, "check these columns, or give --no-outcome")
    return outcomes


def _level(text: str) -> str:
    """Letter case matters only in short codes, such as the genotypes Aa and aa."""
    return fold(text).rstrip(".") if len(text) > 2 or fold(text) == "no" else text


def _normalised(table: Table, column: Column, rows: list[int]) -> dict[int, str]:
    """Missing markers become empty, numbers plain, and spellings that differ only in case one."""
    first_row = {column.cells[row]: row for row in reversed(rows)}
    texts = {cell: "" if is_missing(cell) else clean(cell) for cell in first_row}
    if mostly_numbers(first_row):
        mark = table.mark(column.cells)
        for cell, row in first_row.items():
            if readings(cell) and not _CODE.fullmatch(cell):
                number = table.number(column, row, mark)
                texts[cell] = number_text(number) if math.isfinite(number) else ""
    else:
        # Here they are levels: treatment "none", receptor "-" beside "+".
        levels = {"none", "-"} if any(cell.startswith("+") for cell in texts) else {"none"}
        texts |= {cell: clean(cell) for cell in texts if fold(cell) in levels}
        counts = Counter(texts[column.cells[row]] for row in rows)
        usual = {_level(text): text for text in sorted(counts, key=lambda text: (counts[text], text))}
        texts = {cell: usual[_level(text)] for cell, text in texts.items()}
    return {row: texts[column.cells[row]] for row in rows}


def _text_rows(
    table: Table, columns: list[Column], rows: dict[str, list[int]], account: Account
) -> dict[str, list[str]]:
    used = [row for own in rows.values() for row in own]
    merged: dict[str, list[str]] = {patient: [] for patient in rows}
    disagreeing: dict[str, None] = {}
    for column in columns:
        texts = _normalised(table, column, used)
        for patient, own in rows.items():
            values = {texts[row] for row in own} - {""}
            if len(values) > 1:
                disagreeing[column.name] = None
            merged[patient].append(values.pop() if len(values) == 1 else "")
    if repeated := sum(len(own) > 1 for own in rows.values()):
        emptied = (
            f"; cells on which they disagree were emptied ({listing(disagreeing)})" if disagreeing else ""
        )
        account.choose(f"The several clinical rows of {repeated} of the patients were merged{emptied}.")
    return merged


def read_clinical(path: Path, patients: Collection[str], options: TableOptions, account: Account) -> Clinical:
    """Read the rows of `patients`. Those with no row or no usable outcome go in the account."""
    table = read_table(path, options, account, options.clinical_sheet)
    ids = table.require(options.id) if options.id else id_column(table.columns, patients, None)
    endpoint = None if options.no_outcome else find_endpoint(table, options)
    rows = _rows_by_patient(table, ids, patients, account)
    account.choose(f"Clinical rows were matched to patients by the column `{ids.name}`.")
    outcomes, unit = {}, None
    if endpoint:
        unit = time_unit(table, endpoint, options.time_unit)
        stated = f"in {unit}" if unit else "in a unit that is not stated (--time-unit)"
        account.choose(f"The outcome is {endpoint.flags()}, with times {stated}.")
        outcomes = _outcomes(table, endpoint, rows, options, account)
        rows = {patient: rows[patient] for patient in outcomes}
    columns = [column for column in table.columns if column.name]
    patient_by_sample = {
        clean(sample): patient_of(patient)
        for column in columns_named(columns, SAMPLE_COLUMNS)
        for sample, patient in zip(column.cells, ids.cells, strict=True)
        if sample and patient
    }
    names = kept_apart([column.name for column in columns])
    return Clinical(
        names, _text_rows(table, columns, rows, account), patient_by_sample, outcomes, endpoint, unit
    )
