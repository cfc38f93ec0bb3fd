"""An endpoint's outcomes, with the patients who have none and why."""

import math
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

from histomine.shared.phrases import listing
from histomine.shared.tables.account import Account
from histomine.shared.tables.cells import clean, is_missing, number_text
from histomine.shared.tables.columns import Rows
from histomine.shared.tables.contradictions import contradicted, require_times_of_death
from histomine.shared.tables.endpoints import Endpoint, time_unit
from histomine.shared.tables.events import event_cells, holds_values, read_events
from histomine.shared.tables.follow_up import SEEN_AFTER_DEATH, Visits, ends_follow_up, follow_up, timed_rows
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
    known: dict[str, tuple[float, bool]]
    """Time and event, also of those left out. The time is NaN where only the status is usable."""
    left_out: dict[str, list[str]]
    """By reason."""
    time_by_row: dict[int, float]

    @cached_property
    def by_patient(self) -> dict[str, tuple[float, bool]]:
        """For the patients who have this endpoint."""
        lacking = {patient for patients in self.left_out.values() for patient in patients}
        return {patient: outcome for patient, outcome in self.known.items() if patient not in lacking}


def _require_usable(table: Table, endpoint: Endpoint, outcomes: Outcomes, visits: dict[str, Visits]) -> None:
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


def _described(endpoint: Endpoint, outcomes: Outcomes, rows: Rows) -> str:
    subject = f"The endpoint {endpoint.name}" if endpoint.is_named else "The outcome"
    visits = f" or a later `{endpoint.visit_time.name}`" if endpoint.visit_time else ""
    unit = outcomes.unit or "a unit that is not stated (--time-unit)"
    value = event_cells(endpoint.event, outcomes.known, rows)[0]
    marks = f"; {value} marks the event" if value else ""
    return f"{subject} is {endpoint.flags()}{visits}, with times in {unit}{marks}."


def unchecked_outcomes(
    table: Table, endpoint: Endpoint, rows: Rows, options: TableOptions
) -> tuple[Outcomes, dict[str, Visits]]:
    """As the endpoint's own columns have them, with the rows that they come from."""
    unit = time_unit(table, endpoint, options.time_unit)
    statuses = read_events(table.path, endpoint.event, chain(*rows.values()), _coding(endpoint, options))
    timed = timed_rows(table, endpoint, statuses, rows, options.date_format)
    visits = {
        patient: seen
        for patient, own in rows.items()
        if (seen := [timed[row] for row in own if row in timed])
    }
    once_each = [time for seen in visits.values() for time in {time for time, _ in seen}]
    codes = set() if endpoint.start else missing_codes(once_each, 0.7 * _CENTURY[unit], is_time=True)
    is_final, known, left_out = ends_follow_up(table, endpoint, visits), {}, defaultdict(list)
    for patient, own in rows.items():
        if patient not in visits:
            cell = endpoint.event.cells[own[0]]
            left_out["unknown status" + ("" if is_missing(cell) else f" `{clean(cell)}`")].append(patient)
            continue
        seen = [(math.nan if time in codes else time, event) for time, event in visits[patient]]
        time, event, fault = follow_up(seen, is_final)
        known[patient] = time, event
        if fault and (coded := codes.intersection(time for time, _ in visits[patient])):
            fault = f"a follow-up time of {number_text(min(coded))}, taken as a code for missing"
        if fault:
            left_out[fault].append(patient)
    time_by_row = {row: time for row, (time, _) in timed.items()}
    return Outcomes(endpoint.name, unit, known, dict(sorted(left_out.items())), time_by_row), visits


def read_outcomes(
    table: Table, endpoint: Endpoint, rows: Rows, options: TableOptions, account: Account
) -> Outcomes:
    """The outcomes of the patients in `rows`, without those that the other columns deny."""
    outcomes, visits = unchecked_outcomes(table, endpoint, rows, options)
    is_stated = bool(endpoint.event_value) or (
        bool(options.event_value or options.censored_value) and len(options.endpoints) < 2
    )
    denied, cautions = contradicted(table, endpoint, outcomes.known, rows, is_stated=is_stated)
    for reason, patients in denied.items():
        if usable := [patient for patient in patients if patient in outcomes.by_patient]:
            outcomes = replace(outcomes, left_out=outcomes.left_out | {reason: usable})
    require_times_of_death(table, endpoint, outcomes.known, rows)
    _require_usable(table, endpoint, outcomes, visits)
    account.choose(_described(endpoint, outcomes, rows))
    if repeated := sum(len({(str(time), event) for time, event in own}) > 1 for own in visits.values()):
        account.choose(
            f"For {repeated} of the patients, {endpoint.name} is from several rows: "
            "the event, or else the last contact."
        )
    if revived := outcomes.left_out.get(SEEN_AFTER_DEATH):
        cautions.append(
            f"{listing(revived, 3)}: seen alive after their death by `{endpoint.event.name}`, and left out."
        )
    account.cautions += cautions
    return outcomes
