"""What the table's other columns say about who died, against the chosen endpoint."""

import re
import shlex
from collections.abc import Callable, Iterator, Mapping

from histomine.shared.tables.cells import fold, is_missing, name_key, readings, words
from histomine.shared.tables.columns import Column
from histomine.shared.tables.dates import is_date
from histomine.shared.tables.endpoints import Endpoint
from histomine.shared.tables.events import event_cells, says_dead, yes_or_no
from histomine.shared.tables.selection import outcome_difference
from histomine.shared.tables.table import Table
from histomine_schemas.errors import InputError

Known = Mapping[str, tuple[float, bool]]
Rows = Mapping[str, list[int]]
_WHEN_DEAD = re.compile(
    r"(date|days?|months?|years?|time|age)(of|to|at)death|death(date|days|year)|^dod$|date(died|deceased)"
)
_OR_CONTACT = re.compile(r"last|follow|censor|contact|fu$")
_NO_CAUSE = re.compile(r"not? |no$|censor|lost|surviv")
_NOT_THE_PATIENT = {"mother", "father", "relative", "family", "donor", "spouse"}
_PLACEHOLDER = re.compile(r"^9{3,}$|(9999|1900|1899|0000)[-/.]\d|\d[-/.](9999|1900|1899)")


def _dates_a_death(cell: str) -> bool:
    if _PLACEHOLDER.search(cell):
        return False
    return min(numbers.values()) > 0 if (numbers := readings(cell)) else is_date(cell)


def _names_a_cause(cell: str) -> bool:
    return not (is_missing(cell) or readings(cell) or says_dead(cell) is False or _NO_CAUSE.match(fold(cell)))


def _flags_a_death(cell: str) -> bool | None:
    answers = (says_dead(cell), yes_or_no(cell), {"d": True, "a": False}.get(fold(cell)))
    return next((answer for answer in answers if answer is not None), None)


def _reader(name: str) -> Callable[[str], bool | None]:
    """How a cell of this column tells a death: by holding when or why, as a flag, or in its own words."""
    key = name_key(name)
    if _WHEN_DEAD.search(key):
        return _dates_a_death
    if re.search("causeofdeath|deathcause", key):
        return _names_a_cause
    if re.fullmatch("(is)?(alive|living)", key):
        return lambda cell: None if (flag := yes_or_no(cell)) is None else not flag
    if re.fullmatch("(is)?(dead|died|death|deceased)|vital(status)?", key):
        return _flags_a_death
    return says_dead


def _witnesses(table: Table, endpoint: Endpoint, rows: Rows) -> Iterator[tuple[Column, dict[str, bool]]]:
    """The columns that tell who died, with what each says of each patient."""
    for column in table.columns:
        read = _reader(column.name)
        holds_contacts = _OR_CONTACT.search(name_key(column.name)) or column is endpoint.end(happened=False)
        if column is endpoint.event or (read is _dates_a_death and holds_contacts):
            continue
        said = {cell: read(cell) for cell in {column.cells[row] for own in rows.values() for row in own}}
        is_other_code = read is _flags_a_death and any(said[cell] is None for cell in filter(readings, said))
        if any(said.values()) and not is_other_code and _NOT_THE_PATIENT.isdisjoint(words(column.name)):
            told = {
                patient: {said[column.cells[row]] for row in own} - {None} for patient, own in rows.items()
            }
            dead = {patient: True in own for patient, own in told.items() if own}
            if not all(dead.values()):
                yield column, dead


def _is_inverted(endpoint: Endpoint, known: Known, dead: Mapping[str, bool]) -> bool:
    """Every usual endpoint is commoner among the dead."""
    died, living = ([each for each in known if dead.get(each) is side] for side in (True, False))
    if not (died and living):
        return False
    among_dead, among_living = (sum(known[each][1] for each in side) / len(side) for side in (died, living))
    if endpoint.is_death:
        return among_dead < 0.5 < among_living
    statuses = {patient: (float("nan"), event) for patient, (_, event) in known.items()}
    return among_living - among_dead > 0.9 or (
        among_living - among_dead > 0.2 and bool(outcome_difference(statuses, died, living))
    )


def _inversion(table: Table, endpoint: Endpoint, column: Column, known: Known, rows: Rows) -> InputError:
    marks, rest = event_cells(endpoint.event, known, rows)
    cause = f"`{endpoint.event.name}` is {marks} mostly for patients who are alive by `{column.name}`"
    if endpoint.is_named:
        right, same = (f"--endpoints {shlex.quote(f'{endpoint.name}={value}')}" for value in (rest, marks))
    else:
        right, same = (f"--event-value {shlex.quote(value)}" for value in (rest, marks))
    return InputError(table.path, cause, f"give {right} if that marks the event, or else {same}")


def contradicted(
    table: Table, endpoint: Endpoint, known: Known, rows: Rows, *, is_stated: bool
) -> tuple[dict[str, list[str]], list[str]]:
    """Patients whose status another column denies, by reason, and cautions. An inverted flag is refused."""
    denied: dict[str, list[str]] = {}
    cautions = []
    # Follow-up may be cut at a horizon, after which the censored go on to die.
    horizon = max((time for time, _ in known.values() if time >= 0), default=0)
    is_cut = sum(time == horizon for time, _ in known.values()) > 1
    for column, dead in _witnesses(table, endpoint, rows):
        names = f"`{endpoint.event.name}` and `{column.name}`"
        if _is_inverted(endpoint, known, dead):
            if not is_stated:
                raise _inversion(table, endpoint, column, known, rows)
            cautions.append(f"{names} say the opposite for most patients. The event is as the options state.")
            continue
        # A status such as `Died of other causes`, stated as censored, denies no death.
        own = {
            patient: any(says_dead(endpoint.event.cells[row]) for row in rows[patient]) for patient in known
        }
        tells_life = _reader(column.name) not in (_dates_a_death, _names_a_cause)
        patients = [
            patient
            for patient, (time, event) in known.items()
            if (event and dead.get(patient) is False and tells_life and endpoint.is_death)
            or (
                not (event or own[patient])
                and dead.get(patient)
                and endpoint.is_any_death
                and not (is_cut and time == horizon)
            )
        ]
        if len(patients) > max(2, len(known) // 20) and not is_stated:
            value = shlex.quote(event_cells(endpoint.event, known, rows)[0])
            keep = (
                f"--endpoints {shlex.quote(endpoint.name)}={value}"
                if endpoint.is_named
                else f"--event-value {value}"
            )
            cause = f"{names} disagree on the death of {len(patients)} patients, such as {patients[0]}"
            raise InputError(
                table.path, cause, f"correct them, or give {keep} to go by `{endpoint.event.name}`"
            )
        if patients:
            done = "the first was followed, as the options state" if is_stated else "they were left out"
            cautions.append(f"{names} disagree on the death of {len(patients)} of the patients; {done}.")
            denied |= {} if is_stated else {f"{names} disagree": patients}
    return denied, cautions[:1]
