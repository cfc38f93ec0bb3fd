"""Which columns hold the outcome, and in what unit."""

import re
import shlex
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, product

from histomine.shared.phrases import listing
from histomine.shared.tables.cells import is_missing, name_key, readings, words
from histomine.shared.tables.columns import Column
from histomine.shared.tables.dates import holds_dates, is_unset
from histomine.shared.tables.events import holds_statuses, says_dead, without_legend
from histomine.shared.tables.options import TableOptions
from histomine.shared.tables.table import Table
from histomine_schemas.cohort import TimeUnit
from histomine_schemas.errors import InputError, UsageError

_UNITS: dict[str, TimeUnit] = {
    **dict.fromkeys(["day", "days"], "days"),
    **dict.fromkeys(["month", "months", "mo", "mos", "mths"], "months"),
    **dict.fromkeys(["year", "years", "yr", "yrs"], "years"),
}
_TIME_WORDS = {*_UNITS, "weeks", "time", "futime", "duration", "followup", "follow", "fu"}
_EVENT_WORDS = {"event", "events", "status", "fustat", "ind", "indicator"}
_EVENT_WORDS |= {"censored", "censor", "cens", "cnsr", "censoring", "censorship"}
_DEATH_WORDS = {"dead", "death", "died", "deceased", "vital", "alive", "survival", "surv"}
_ROLE_WORDS = _TIME_WORDS | _EVENT_WORDS | _DEATH_WORDS
_FILLERS = {"to", "in", "of", "or", "up", "is", "last", "observed", "free", "interval", "demographic"}
# What is left of an endpoint's name without the words above.
_SHORT = "os dss css dfs dfi pfs pfi rfs rfi efs mfs dmfs drfs ttp ttr bcr"
ABBREVIATIONS = frozenset(_SHORT.split())
_STEMS = {stem: stem for stem in ABBREVIATIONS}
_STEMS |= {"overall": "os", "progression": "pfs", "disease": "dfs", "diseasespecific": "dss"}
_STEMS |= {"recurrence": "rfs", "relapse": "rfs", "metastasis": "mfs", "progress": "pfs"}

# Matched against `name_key`. GDC and Xena add the name of the record that a column comes from.
_TO_DEATH = re.compile(r"daystodeath|deathdaysto|(months|years)todeath")
_TO_CONTACT = re.compile(r"(days|months|years)(to)?last(followup|contact)|last(contact|followup)daysto")
_TO_VISIT = re.compile(r"daystofollowup$")
_START_DATE = re.compile(r"diagnos|dx|surgery|operation|resection|biopsy|start|entry|enrol|randomi|baseline")
_DEATH_DATE = re.compile(r"death|died|deceased|^dod$")
_END_DATE = re.compile(r"last|follow|end|exit|censor|visit")


@dataclass(frozen=True)
class Endpoint:
    """`censor_time` replaces `time` for patients without the event. With `start`, times are dates."""

    time: Column
    event: Column
    censor_time: Column | None = None
    start: Column | None = None
    visit_time: Column | None = None
    """The GDC's follow-up records, which go on where its `days_to_last_follow_up` stops."""
    stated_name: str = ""
    event_value: str = ""
    """From `--endpoints NAME=VALUE`."""

    @property
    def name(self) -> str:
        return self.stated_name or self.event.name

    @property
    def is_named(self) -> bool:
        return bool(self.stated_name)

    @cached_property
    def stem(self) -> str | None:
        """As `endpoint_stem`. A bare `status` takes it from its time, or from its own words."""
        own, timed = endpoint_stem(self.event.name), endpoint_stem(self.time.name)
        if own is None or (own == "" and not timed):
            return "death" if _says_dead_or_alive(self.event) else own
        return timed if timed and own in ("", "death") else own

    @property
    def is_any_death(self) -> bool:
        return self.stem in ("os", "death")

    @property
    def is_death(self) -> bool:
        return self.is_any_death or self.stem in ("dss", "css")

    def end(self, happened: bool) -> Column:
        return self.time if happened else self.censor_time or self.time

    def columns(self) -> dict[str, Column]:
        roles = {"time": self.time, "event": self.event, "censor-time": self.censor_time, "start": self.start}
        return {role: column for role, column in roles.items() if column}

    def flags(self) -> str:
        return " ".join(f"--{role} {shlex.quote(column.name)}" for role, column in self.columns().items())


def endpoint_stem(name: str) -> str | None:
    """The endpoint that a name speaks of: "" for a bare `time` or `status`, None for any other column."""
    parts = words(without_legend(name).partition(" recode")[0])  # SEER adds `recode (...)`
    if parts[:2] == ("event", "free"):
        return "efs"
    rest = "".join(word for word in parts if word not in _ROLE_WORDS and word not in _FILLERS)
    if rest or _ROLE_WORDS.isdisjoint(parts):
        return _STEMS.get(rest)
    return "" if _DEATH_WORDS.isdisjoint(parts) else "death"


def _says_dead_or_alive(column: Column) -> bool:
    return {True, False} <= set(map(says_dead, set(column.cells)))


def _values(column: Column) -> Iterator[str]:
    return (cell for cell in column.cells if not is_missing(cell))


def _matching(pattern: re.Pattern[str], columns: Iterable[Column]) -> list[Column]:
    return [column for column in columns if pattern.search(name_key(column.name))]


def _is_event(column: Column) -> bool:
    parts = words(column.name)
    return "status" in parts or (
        _TIME_WORDS.isdisjoint(parts) and holds_statuses(column) and not holds_dates(column.cells)
    )


def _is_time(column: Column) -> bool:
    parts = [word for word in words(column.name) if word != "demographic"]
    calendar = parts[0] in ("year", "month", "day") and "to" not in parts  # year_of_death
    return not (calendar or _is_event(column) or holds_dates(column.cells)) and any(
        map(readings, _values(column))
    )


def _named(table: Table, fits: Callable[[Column], bool]) -> dict[Column, str]:
    stems = {column: endpoint_stem(column.name) for column in table.columns}
    return {
        column: stem
        for column, stem in stems.items()
        if stem is not None and any(_values(column)) and fits(column)
    }


def _timed_candidates(table: Table) -> list[Endpoint]:
    """Columns that name one endpoint are a pair. Those left over pair with whatever could be meant."""
    events = _named(table, _is_event)
    contacts = _matching(_TO_CONTACT, table.columns) or _matching(_TO_VISIT, table.columns)
    split = list(product(_matching(_TO_DEATH, table.columns), contacts))
    times: dict[tuple[Column, Column | None], str] = dict.fromkeys(split, "death")
    times |= {
        (time, None): stem for time, stem in _named(table, _is_time).items() if time not in chain(*split)
    }
    pairs = [(time, event) for time, event in product(times, events) if times[time] == events[event]]
    paired = set(chain(*pairs))
    for time, event in product(times, events):
        stems = {times[time], events[event]}
        # A bare `status` may go with `os_months` as well as with `follow_up_months`.
        is_free = event not in paired or (events[event], times[time]) == ("", "os")
        if time not in paired and is_free and ("" in stems or stems == {"os", "death"}):
            pairs.append((time, event))
    visits = [each for each in _matching(_TO_VISIT, table.columns) if each not in contacts]
    return [
        Endpoint(time, event, contact, visit_time=visits[0] if contact and visits else None)
        for (time, contact), event in pairs
    ]


def _dated_candidates(table: Table) -> Iterator[Endpoint]:
    """For death, or where there are just two dates: other events may end on dates of their own."""
    dates = [column for column in table.columns if holds_dates(column.cells)]
    events = [
        event
        for event, stem in _named(table, _is_event).items()
        if stem in ("os", "death") or len(dates) == 2 or (stem == "" and _says_dead_or_alive(event))
    ]
    for event, start, end in product(events, _matching(_START_DATE, dates), _matching(_END_DATE, dates)):
        deaths = [death for death in _matching(_DEATH_DATE, dates) if death is not end]
        yield from [Endpoint(death, event, end, start) for death in deaths] or [
            Endpoint(end, event, None, start)
        ]


def _agreeing(candidates: Iterable[Endpoint], stated: Collection[Column]) -> list[Endpoint]:
    """Those that use the stated columns. Equal columns under two names, as from Xena, are one candidate."""
    distinct: dict[object, Endpoint] = {}
    for candidate in candidates:
        columns = candidate.columns().values()
        if all(column in columns for column in stated):
            distinct.setdefault(tuple(tuple(column.cells) for column in columns), candidate)
    return list(distinct.values())


def _refusal(table: Table, candidates: list[Endpoint]) -> InputError:
    if candidates:
        choices = " | ".join(candidate.flags() for candidate in candidates[:12])
        return InputError(
            table.path,
            f"has {len(candidates)} possible endpoints",
            f"name several with --endpoints, or choose one: {choices}",
        )
    names = listing((column.name for column in table.columns if column.name), 60)
    remedy = f"give both --time and --event, or --no-outcome; the columns are {names}"
    for death in _matching(_DEATH_DATE, (each for each in table.columns if holds_dates(each.cells)))[:1]:
        remedy += f". With no status column, give `{death.name}` as both, with --start and --censor-time"
    return InputError(table.path, "has no pair of columns named like a survival time and its event", remedy)


def _stated_endpoint(table: Table, options: TableOptions) -> Endpoint:
    """The stated columns, completed by the only candidate that agrees with them."""
    time, event, censor_time, start = (
        table.require(name) if name else None
        for name in (options.time, options.event, options.censor_time, options.start)
    )
    if time and event is time:
        marks = ("alive", "dead") if _matching(_DEATH_DATE, [time]) else ("censored", "event")
        event = Column(time.name, [marks[not is_unset(cell)] for cell in time.cells])
    if time and event and (censor_time or start):
        return Endpoint(time, event, censor_time, start)
    stated = [column for column in (time, event, censor_time, start) if column]
    candidates = _agreeing(_timed_candidates(table), stated) or _agreeing(_dated_candidates(table), stated)
    if len(candidates) == 1:
        return candidates[0]
    if time and event and not candidates:
        return Endpoint(time, event)
    raise _refusal(table, candidates)


def _named_endpoint(table: Table, text: str) -> Endpoint:
    """`OS` names OS_STATUS with OS_MONTHS, and `TIME:EVENT` any two columns. `=VALUE` states the event."""
    name, _, value = text.partition("=")
    if ":" in name and not table.find(name):
        time, _, name = name.partition(":")
        return Endpoint(table.require(time), table.require(name), stated_name=name, event_value=value)
    candidates = _timed_candidates(table) or list(_dated_candidates(table))
    stem = endpoint_stem(name)
    tiers = (
        [each for each in candidates if name_key(name) in map(name_key, (each.event.name, each.time.name))],
        [each for each in candidates if stem and each.stem == stem],
        [each for each in candidates if stem == "os" and each.is_any_death],
    )
    if len(found := _agreeing(next(filter(None, tiers), []), ())) != 1:
        pairs = listing(
            (shlex.quote(f"{each.time.name}:{each.event.name}") for each in found or candidates), 12, "or"
        )
        remedy = "name its two columns as TIME:EVENT" + (f", such as {pairs}" if pairs else "")
        raise InputError(table.path, f"has {len(found) or 'no'} endpoints named `{name}`", remedy)
    return replace(found[0], stated_name=name, event_value=value)


def find_endpoints(table: Table, options: TableOptions) -> list[Endpoint]:
    """The one that --time and --event state, or the table's only one, then those of --endpoints."""
    endpoints = [_named_endpoint(table, text) for text in options.endpoints]
    if not endpoints or options.time or options.event or options.start or options.censor_time:
        first = _stated_endpoint(table, options)
        same = [each for each in endpoints if each.columns() == first.columns()]
        endpoints = (same or [first]) + [each for each in endpoints if each not in same]
    if len({each.name.casefold() for each in endpoints}) < len(endpoints):
        raise UsageError(
            f"--endpoints names one endpoint twice: {' '.join(each.name for each in endpoints)}."
        )
    for name in (each.name for each in endpoints[1:] if re.search(r'^\.|[/\\:*?"<>|]', each.name)):
        raise InputError(table.path, f"the endpoint `{name}` cannot name a folder", "rename its event column")
    return endpoints


def time_unit(table: Table, endpoint: Endpoint, stated: TimeUnit | None) -> TimeUnit | None:
    """From the option or the column's name, never from the values. Dates give days."""
    columns = [column for column in (endpoint.time, endpoint.censor_time) if column]
    named: set[TimeUnit] = {
        _UNITS[word] for column in columns for word in words(column.name) if word in _UNITS
    }
    if endpoint.start:
        named = {"days"}
    names = " and ".join(f"`{column.name}`" for column in columns)
    if len(named) > 1 and (endpoint.censor_time or not stated):
        raise InputError(table.path, f"{names} name more than one unit", "use one unit, and name only that")
    if stated and named and stated not in named:
        cause = f"{names} gives {min(named)}, but --time-unit says {stated}"
        raise InputError(table.path, cause, "leave the option out; it converts nothing")
    return stated or min(named, default=None)
