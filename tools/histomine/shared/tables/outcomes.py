"""An endpoint's time and event for each patient, from one row or from a row per visit."""

import math
from collections import defaultdict
from dataclasses import dataclass, replace

from histomine.shared.phrases import listing
from histomine.shared.tables.account import Account
from histomine.shared.tables.cells import clean, is_missing, number_text
from histomine.shared.tables.contradictions import Rows, contradicted
from histomine.shared.tables.dates import day_numbers, holds_dates
from histomine.shared.tables.endpoints import Endpoint, time_unit
from histomine.shared.tables.events import event_cells, holds_values, read_events
from histomine.shared.tables.missing_codes import missing_codes
from histomine.shared.tables.options import TableOptions
from histomine.shared.tables.table import Table
from histomine_schemas.cohort import TimeUnit
from histomine_schemas.errors import InputError

_CENTURY = {"days": 36525, "months": 1200, "years": 100, None: math.inf}


@dataclass(frozen=True)
class Outcomes:
    name: str
    unit: TimeUnit | None
    by_patient: dict[str, tuple[float, bool]]
    """Time and event, for the patients who have this endpoint."""
    known: dict[str, tuple[float, bool]]
    """Also of those left out, for comparing them. The time is NaN where only the status is usable."""
    left_out: dict[str, list[str]]
    """By reason."""
    time_by_row: dict[int, float]


def _spans(
    table: Table, endpoint: Endpoint, events: dict[int, bool], rows: Rows, form: str | None
) -> dict[int, float]:
    """Days from the patient's first start, which a row of a later visit may lack."""
    starts, ends = (
        (endpoint.start or endpoint.time).cells,
        {row: endpoint.end(event).cells[row] for row, event in events.items()},
    )
    days = day_numbers(
        table.path, [*ends.values(), *(starts[row] for own in rows.values() for row in own)], form
    )
    spans: dict[int, float] = {}
    for own in rows.values():
        start = min((days[starts[row]] for row in own if starts[row] in days), default=math.nan)
        spans |= {row: float(days.get(ends[row], math.nan) - start) for row in own if row in ends}
    return spans


def _times(table: Table, endpoint: Endpoint, events: dict[int, bool]) -> dict[int, float]:
    times: dict[int, float] = {}
    for happened in (True, False):
        rows, column = [row for row, event in events.items() if event == happened], endpoint.end(happened)
        if holds_dates(column.cells):
            raise InputError(
                table.path, f"column `{column.name}` holds dates", "name the start dates with --start"
            )
        times.update(zip(rows, table.numbers(column, rows), strict=True))
    return times


def _follow_up(visits: list[tuple[float, bool]], is_death: bool) -> tuple[float, bool, str | None]:
    """The event, else the last contact, and what makes it unusable. Nobody is seen after death."""
    happened = any(event for _, event in visits)
    own = [time for time, event in visits if event == happened and math.isfinite(time)]
    usable = [time for time in own if time >= 0]
    if not usable:
        return math.nan, happened, "negative follow-up time" if own else "no follow-up time"
    time = min(usable) if happened and not is_death else max(usable)
    if is_death and any(later > time for later, event in visits if not event):
        return time, happened, "clinical rows that disagree on the outcome"
    return time, happened, None


def _require_usable(
    table: Table, endpoint: Endpoint, outcomes: Outcomes, visits: dict[str, list[tuple[float, bool]]]
) -> None:
    for happened, kind in ((False, "censored patients"), (True, "patients with the event")):
        # A column such as `days_to_death`, used alone, would leave a cohort in which everyone died.
        timed = [
            any(not math.isnan(time) for time, event in own if event == happened)
            for patient, own in visits.items()
            if outcomes.known[patient][1] == happened
        ]
        if len(timed) > 2 and 4 * sum(timed) < len(timed):
            cause = f"{sum(timed)} of the {len(timed)} {kind} have a time ({endpoint.flags()})"
            remedy = "give the times of events with --time, and those of last contact with --censor-time"
            raise InputError(table.path, cause, remedy)
    if not outcomes.by_patient:
        cause = f"gives no patient an outcome with {endpoint.flags()} ({listing(sorted(outcomes.left_out))})"
        raise InputError(table.path, cause, "check these columns, or give --no-outcome")
    time, patient = max((time, patient) for patient, (time, _) in outcomes.by_patient.items())
    if time > min(_CENTURY[outcomes.unit], 1e12):
        cause = (
            f"gives patient {patient} a follow-up of {time:g} {outcomes.unit or 'units'} ({endpoint.flags()})"
        )
        raise InputError(
            table.path, cause, "correct the time, or the unit in the column's name or --time-unit"
        )


def _coding(endpoint: Endpoint, options: TableOptions) -> TableOptions:
    """Of several endpoints, --event-value and --censored-value go to those that hold such values."""
    if endpoint.event_value:
        return replace(options, event_value=(endpoint.event_value,), censored_value=())
    if len(options.endpoints) > 1 and not holds_values(
        endpoint.event, options.event_value + options.censored_value
    ):
        return replace(options, event_value=(), censored_value=())
    return options


def _unknown(cell: str) -> str:
    return "unknown status" + ("" if is_missing(cell) else f" `{clean(cell)}`")


def read_outcomes(
    table: Table,
    endpoint: Endpoint,
    rows: Rows,
    options: TableOptions,
    account: Account,
    *,
    is_checked: bool = True,
) -> Outcomes:
    """The outcomes of the patients in `rows`."""
    unit, options = time_unit(table, endpoint, options.time_unit), _coding(endpoint, options)
    used = [row for own in rows.values() for row in own]
    read = zip(used, read_events(table.path, endpoint.event, used, options), strict=True)
    events = {row: event for row, event in read if event is not None}
    times = (
        _spans(table, endpoint, events, rows, options.date_format)
        if endpoint.start
        else _times(table, endpoint, events)
    )
    once_each = [time for own in rows.values() for time in {times[row] for row in own if row in times}]
    codes = set() if endpoint.start else missing_codes(once_each, 0.7 * _CENTURY[unit], is_time=True)
    visits, known, faults = {}, {}, {}
    for patient, own in rows.items():
        if not (seen := [(times[row], events[row]) for row in own if row in events]):
            faults[patient] = _unknown(endpoint.event.cells[own[0]])
            continue
        visits[patient] = seen
        time, event, fault = _follow_up(
            [(math.nan if at in codes else at, e) for at, e in seen], endpoint.is_death
        )
        known[patient] = time, event
        if fault and (coded := [at for at, _ in seen if at in codes]):
            fault = f"a follow-up time of {number_text(coded[0])}, taken as a code for missing"
        faults |= {patient: fault} if fault else {}
    is_stated = bool(endpoint.event_value) or (
        bool(options.event_value or options.censored_value) and len(options.endpoints) < 2
    )
    denied, cautions = (
        contradicted(table, endpoint, known, rows, is_stated=is_stated) if is_checked else ({}, [])
    )
    faults = {patient: reason for reason, own in reversed(denied.items()) for patient in own} | faults
    left_out = defaultdict(list)
    for patient in sorted(faults, key=faults.__getitem__):
        left_out[faults[patient]].append(patient)
    usable = {patient: outcome for patient, outcome in known.items() if patient not in faults}
    outcomes = Outcomes(endpoint.name, unit, usable, known, dict(left_out), times)
    if is_checked:
        _require_usable(table, endpoint, outcomes, visits)
    stated = f"in {unit}" if unit else "in a unit that is not stated (--time-unit)"
    subject = f"The endpoint {endpoint.name}" if endpoint.is_named else "The outcome"
    marks = f"; {event_cells(endpoint.event, known, rows)[0]} marks the event" if any(events.values()) else ""
    account.choose(f"{subject} is {endpoint.flags()}, with times {stated}{marks}.")
    if repeated := sum(len({(str(time), event) for time, event in own}) > 1 for own in visits.values()):
        account.choose(
            f"For {repeated} of the patients, {endpoint.name} is from several rows: "
            "the event, or else the last contact."
        )
    account.cautions += cautions
    return outcomes
