"""A patient's time and event, from one row or from a row per visit."""

import math
import re
from collections.abc import Mapping

from histomine.shared.tables.cells import is_missing, name_key
from histomine.shared.tables.columns import Rows
from histomine.shared.tables.dates import day_numbers, holds_dates
from histomine.shared.tables.endpoints import ABBREVIATIONS, Endpoint
from histomine.shared.tables.table import Table
from histomine_schemas.errors import InputError

Visits = list[tuple[float, bool]]
"""The time and the status in each of a patient's rows."""
SEEN_AFTER_DEATH = "clinical rows that disagree on the outcome"
_NAMES_THE_ENDPOINT = re.compile(r"param(cd)?|endpoint(name|type)?|etype")


def require_one_endpoint(table: Table, rows: Rows) -> None:
    """Trial data sets have a row for each endpoint, which would pass for visits."""
    repeated = [own for own in rows.values() if len(own) > 1]
    for column in table.columns if repeated else ():
        held = {column.cells[row] for own in repeated for row in own} - {""}
        if _NAMES_THE_ENDPOINT.fullmatch(name_key(column.name)) or all(
            name_key(cell) in ABBREVIATIONS for cell in held
        ):
            for own in repeated:
                if len(names := sorted({column.cells[row] for row in own} - {""})) > 1:
                    cause = f"has a row for each endpoint (`{column.name}` is {' and '.join(names)})"
                    raise InputError(table.path, cause, "keep the rows of one, or give each its own columns")


def _spans(
    table: Table, endpoint: Endpoint, events: Mapping[int, bool], rows: Rows, form: str | None
) -> dict[int, float]:
    """Days from the patient's first start, which a row of a later visit may lack."""
    starts = (endpoint.start or endpoint.time).cells
    ends = {row: endpoint.end(event).cells[row] for row, event in events.items()}
    days = day_numbers(
        table.path, [*ends.values(), *(starts[row] for own in rows.values() for row in own)], form
    )
    spans: dict[int, float] = {}
    for own in rows.values():
        start = min((days[starts[row]] for row in own if starts[row] in days), default=math.nan)
        spans |= {row: float(days.get(ends[row], math.nan) - start) for row in own if row in ends}
    return spans


def _times(table: Table, endpoint: Endpoint, events: Mapping[int, bool]) -> dict[int, float]:
    times: dict[int, float] = {}
    for happened in (True, False):
        rows, column = [row for row, event in events.items() if event == happened], endpoint.end(happened)
        if holds_dates(column.cells):
            raise InputError(
                table.path, f"column `{column.name}` holds dates", "name the start dates with --start"
            )
        times.update(zip(rows, table.numbers(column, rows), strict=True))
        if endpoint.visit_time and not happened:
            visits = zip(rows, table.numbers(endpoint.visit_time, rows), strict=True)
            times |= {row: time for row, time in visits if time > times[row] or math.isnan(times[row])}
    return times


def timed_rows(
    table: Table, endpoint: Endpoint, statuses: Mapping[int, bool], rows: Rows, date_format: str | None
) -> dict[int, tuple[float, bool]]:
    """The time and the status of each row that has a status.

    REDCap keeps them on separate forms: a patient's one status, if it has no time, holds for their visits.
    """
    events = dict(statuses)
    for own in rows.values():
        stated = {row: statuses[row] for row in own if row in statuses}
        if len(kinds := set(stated.values())) == 1 and all(
            is_missing(endpoint.end(status).cells[row]) for row, status in stated.items()
        ):
            events |= dict.fromkeys((row for row in own if is_missing(endpoint.event.cells[row])), min(kinds))
    times = (
        _spans(table, endpoint, events, rows, date_format)
        if endpoint.start
        else _times(table, endpoint, events)
    )
    return {row: (times[row], event) for row, event in events.items()}


def ends_follow_up(table: Table, endpoint: Endpoint, visits: Mapping[str, Visits]) -> bool:
    """Whether the event is at the last row that marks it, like a death, or at the first, like a relapse."""
    if endpoint.is_death:
        return True
    several = [own for own in visits.values() if len({time for time, _ in own if time >= 0}) > 1]
    if {frozenset(event for _, event in own) for own in several} != {frozenset([True]), frozenset([False])}:
        return False
    if endpoint.stem == "":
        return True
    cause = f"`{endpoint.event.name}` is the same at every visit of a patient, so it doesn't tell when"
    raise InputError(table.path, cause, "name the column `dead` if it means that, or keep one row a patient")


def follow_up(visits: Visits, is_final: bool) -> tuple[float, bool, str | None]:
    """The event, else the last contact, and what makes it unusable. Nobody is seen after death."""
    happened = any(event for _, event in visits)
    own = [time for time, event in visits if event == happened and math.isfinite(time)]
    usable = [time for time in own if time >= 0]
    if not usable:
        return math.nan, happened, "negative follow-up time" if own else "no follow-up time"
    time = min(usable) if happened and not is_final else max(usable)
    if is_final and any(later > time for later, event in visits if not event):
        return time, happened, SEEN_AFTER_DEATH
    return time, happened, None
