"""What the table's other columns say about who died, against the chosen endpoint."""

import re
import shlex
from collections.abc import Callable, Iterator, Mapping

from histomine.shared.tables.cells import fold, is_missing, name_key, readings, words
from histomine.shared.tables.columns import Column, Rows
from histomine.shared.tables.dates import holds_dates, is_date, is_unset
from histomine.shared.tables.endpoints import Endpoint, endpoint_stem
from histomine.shared.tables.events import asks_the_opposite, event_cells, few, says_dead, yes_or_no
from histomine.shared.tables.selection import outcome_difference
from histomine.shared.tables.table import Table
from histomine_schemas.errors import InputError

Known = Mapping[str, tuple[float, bool]]
_WHEN_DEAD = re.compile(
    r"(date|dt|days?|months?|years?|time|age)(of|to|at)death|(death|died|deceased|dth)(date|dt|day|year|on$)"
    r"|^dod$|(date|dt)(death|died|deceased)"
)
_WHEN_RELAPSED = re.compile(
    r"(date|dt)(of)?(first)?(recurrence|relapse|progression)|(recurrence|relapse|progression)(date|dt)"
)
_OR_CONTACT = re.compile(r"last|follow|censor|contact|fu$")
_NO_CAUSE = re.compile(r"not? |no$|nil$|censor|lost|surviv")
_NOT_THE_PATIENT = {"mother", "father", "relative", "family", "donor", "spouse"}
_DIED = re.compile(
    r"^(is)?(dead|died|death|deceased|vital|mortality)(status|event|flag)?$|"
    r"(cancer|disease|tumou?r)(specific|related)?death|(death|dead|died)(from|of)(cancer|disease)"
    r"|^[dc]ss(event|status)?$"
)


def _dates_a_death(cell: str) -> bool:
    if is_unset(cell):
        return False
    return min(numbers.values()) > 0 if (numbers := readings(cell)) else is_date(cell)


def _names_a_cause(cell: str) -> bool:
    return not (is_missing(cell) or readings(cell) or says_dead(cell) is False or _NO_CAUSE.match(fold(cell)))


def _flags_a_death(cell: str) -> bool | None:
    answers = (says_dead(cell), yes_or_no(cell), {"d": True, "a": False}.get(fold(cell)))
    return next((answer for answer in answers if answer is not None), None)


def _reader(column: Column, endpoint: Endpoint) -> Callable[[str], bool | None]:
    """How a cell of this column tells a death: by holding when or why, as a flag, or in its own words."""
    key = name_key(column.name)
    if _WHEN_DEAD.search(key) or (key in ("death", "died", "deceased") and holds_dates(column.cells)):
        return _dates_a_death
    if re.search("causeofdeath|deathcause|^cod$", key):
        return _names_a_cause
    if re.fullmatch("(is)?(alive|living)", key):
        return lambda cell: None if (flag := yes_or_no(cell)) is None else not flag
    is_flag = _DIED.search(key) or (not endpoint.is_any_death and re.fullmatch("os(status|event)?", key))
    return _flags_a_death if is_flag and not asks_the_opposite(column.name) else says_dead


def _tells_life(column: Column, endpoint: Endpoint) -> bool:
    """Whether "alive" there rules out a death. At discharge or at five years, it doesn't."""
    name = column.name
    if _reader(column, endpoint) in (_dates_a_death, _names_a_cause) or re.search(r"\d", name):
        return False
    return endpoint_stem(name) in ("", "death", "os") or bool(
        re.search("vital|^outcome$|last", name_key(name))
    )


def _witnesses(
    table: Table, endpoint: Endpoint, known: Known, rows: Rows
) -> Iterator[tuple[Column, dict[str, bool]]]:
    """The columns that tell who died, with what each says of each patient."""
    for column in table.columns:
        read = _reader(column, endpoint)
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
            # A `time_to_death` that nearly everyone has is the time to death or to censoring.
            filled = (
                [dead.get(each, False) for each in known if known[each][1] == side] for side in (True, False)
            )
            is_for_all = read is _dates_a_death and all(sum(side) > 0.9 * len(side) for side in filled)
            if not (all(dead.values()) or is_for_all):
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


def _denied(
    endpoint: Endpoint, column: Column, dead: Mapping[str, bool], known: Known, rows: Rows
) -> list[str]:
    """Those with a death whom `column` calls alive, and the censored whom it calls dead."""
    # Follow-up may be cut at a horizon, after which the censored go on to die.
    horizon = max((time for time, _ in known.values() if time >= 0), default=0)
    is_cut = sum(time == horizon for time, _ in known.values()) > 1
    tells_life = endpoint.is_death and _tells_life(column, endpoint)

    def is_denied(patient: str, time: float, event: bool) -> bool:
        if event:
            return tells_life and not dead[patient]
        # A status such as `Died of other causes`, stated as censored, denies no death.
        admitted = any(says_dead(endpoint.event.cells[row]) for row in rows[patient])
        return endpoint.is_any_death and dead[patient] and not (admitted or (is_cut and time == horizon))

    return [patient for patient in known if patient in dead and is_denied(patient, *known[patient])]


def require_times_of_death(table: Table, endpoint: Endpoint, known: Known, rows: Rows) -> None:
    """The last contact is no time of death where the table has one of its own."""
    time, key = endpoint.time, name_key(endpoint.time.name)
    if (
        endpoint.censor_time
        or not endpoint.is_death
        or not re.search("last|contact|lfu", key)
        or "death" in key
    ):
        return
    died = [rows[patient] for patient, (_, event) in known.items() if event]
    for column in table.columns:
        is_alike = (
            holds_dates(column.cells) if endpoint.start else "day" in key and "day" in name_key(column.name)
        )
        if is_alike and _reader(column, endpoint) is _dates_a_death:
            differing = sum(
                bool(
                    {column.cells[row] for row in own if _dates_a_death(column.cells[row])}
                    - {time.cells[row] for row in own}
                )
                for own in died
            )
            if differing > few(len(died)):
                cause = f"`{time.name}` is not `{column.name}` for {differing} of the patients who died"
                remedy = f"give --time {shlex.quote(column.name)} --censor-time {shlex.quote(time.name)}"
                raise InputError(table.path, cause, remedy)


def _stating(endpoint: Endpoint, value: str) -> str:
    if endpoint.is_named:
        return f"--endpoints {shlex.quote(f'{endpoint.name}={value}')}"
    return f"--event-value {shlex.quote(value)}"


def _inverted(table: Table, endpoint: Endpoint, known: Known, rows: Rows, others: str) -> InputError:
    marks, rest = event_cells(endpoint.event, known, rows)
    cause = f"`{endpoint.event.name}` is {marks} mostly for patients who {others}"
    remedy = f"give {_stating(endpoint, rest)} if that marks the event, or else {_stating(endpoint, marks)}"
    return InputError(table.path, cause, remedy)


def _require_relapses_as_events(table: Table, endpoint: Endpoint, known: Known, rows: Rows) -> None:
    for column in table.columns:
        if _WHEN_RELAPSED.search(key := name_key(column.name)) and not _OR_CONTACT.search(key):
            dated = {each: any(not is_unset(column.cells[row]) for row in rows[each]) for each in known}
            if _is_inverted(endpoint, known, dated):
                raise _inverted(table, endpoint, known, rows, f"have no `{column.name}`")


def contradicted(
    table: Table, endpoint: Endpoint, known: Known, rows: Rows, *, is_stated: bool
) -> tuple[dict[str, list[str]], list[str]]:
    """Patients whose status another column denies, by reason, and cautions. An inverted flag is refused."""
    denied: dict[str, list[str]] = {}
    cautions = []
    own, marks = f"`{endpoint.event.name}`", event_cells(endpoint.event, known, rows)[0]
    if endpoint.stem and not (endpoint.is_death or is_stated):
        _require_relapses_as_events(table, endpoint, known, rows)
    for column, dead in _witnesses(table, endpoint, known, rows):
        names = f"{own} and `{column.name}`"
        if _is_inverted(endpoint, known, dead):
            if not is_stated:
                raise _inverted(table, endpoint, known, rows, f"are alive by `{column.name}`")
            cautions.append(f"{names} say the opposite for most patients. The event is as the options state.")
        elif patients := _denied(endpoint, column, dead, known, rows):
            if len(patients) > few(len(known)) and not is_stated:
                cause = f"{names} disagree on the death of {len(patients)} patients, such as {patients[0]}"
                remedy = f"correct them, or give {_stating(endpoint, marks)} to go by {own}"
                raise InputError(table.path, cause, remedy)
            done = "the first was followed, as the options state" if is_stated else "they were left out"
            cautions.append(f"{names} disagree on the death of {len(patients)} of the patients; {done}.")
            denied |= {} if is_stated else {f"{names} disagree": patients}
        elif endpoint.stem == "" and not is_stated:
            # A bare `status` may be death from the disease alone, so nobody is left out.
            events, died = {each for each in known if known[each][1]}, set(filter(dead.get, known))
            if events and events < died:
                cautions.append(
                    f"{own} counts as censored {len(died - events)} of the patients who died by "
                    f"`{column.name}`. Unless it is corrected, the endpoint is not overall survival."
                )
    return denied, cautions[:1]
