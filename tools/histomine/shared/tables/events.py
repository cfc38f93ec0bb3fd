"""Which status values mean that the event happened."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

from histomine.shared.phrases import listing
from histomine.shared.tables.cells import fold, is_missing, name_key, number_text, readings, words
from histomine.shared.tables.columns import Column
from histomine.shared.tables.options import TableOptions
from histomine_schemas.errors import InputError, UsageError

# Codes say "yes" or "no" to whatever the column's name asks; words say it themselves.
_CODES = dict.fromkeys(["1", "true", "t", "yes", "y"], True) | dict.fromkeys(
    ["0", "false", "f", "no", "n"], False
)
_HAPPENED = "dead deceased died death event recurred recurrence relapsed relapse progressed progression"
_HAPPENED += " recurredprogressed deadwithtumor"
_NOT_YET = "alive living censored noevent diseasefree progressionfree recurrencefree relapsefree"
_NOT_YET += " norecurrence norelapse noprogression aliveordeadtumorfree"
_WORDS = dict.fromkeys(_HAPPENED.split(), True) | dict.fromkeys(_NOT_YET.split(), False)
_ASKS_THE_OPPOSITE = re.compile(r"cens|cnsr|alive|living|survived|survivor|^survival$|free(status)?$")
_DEAD, _ALIVE = {"dead", "died", "deceased", "dod", "doc"}, {"alive", "living", "ned", "awd"}
_MAY_BE_VITAL = re.compile("|".join(_DEAD | _ALIVE), re.IGNORECASE)
# Leaving out such patients as "unknown" would choose them by their outcome.
_VITAL_WORDS = {*_DEAD, *_ALIVE, "death"}
_STATE_IT = "say which values mean the event with --event-value, and which don't with --censored-value"


def _status(cell: str) -> str:
    numbers = set(readings(cell).values())
    return number_text(numbers.pop()) if len(numbers) == 1 else fold(cell).rstrip(".")


def _meaning(status: str) -> bool | None:
    if labelled := re.match(r"([01]) ?:(.*)", status):  # cBioPortal's 1:DECEASED
        return _WORDS.get(name_key(labelled[2]), labelled[1] == "1")
    return _CODES.get(status, _WORDS.get(name_key(status)))


def yes_or_no(cell: str) -> bool | None:
    return _CODES.get(_status(cell))


def says_dead(cell: str) -> bool | None:
    """By the cell's own words, as in `Died of Disease`. None where it says neither, or both."""
    if len(cell) > 60 or not _MAY_BE_VITAL.search(cell):
        return None
    said = set(words(cell))
    dead, alive = not said.isdisjoint(_DEAD), not said.isdisjoint(_ALIVE)
    return dead if dead != alive and said.isdisjoint({"not", "no", "or", "alone"}) else None


def event_cells(
    column: Column, known: Mapping[str, tuple[float, bool]], rows: Mapping[str, list[int]]
) -> tuple[str, str]:
    """The commonest value among patients with the event, and the commonest other one."""
    counts = {side: Counter[str]() for side in (True, False)}
    for patient, (_, event) in known.items():
        counts[event].update(_statuses(column.cells[row] for row in rows[patient]))
    rest = max(sorted(counts[False]), key=counts[False].__getitem__, default="")
    return max(sorted(counts[True].keys() - {rest}), key=counts[True].__getitem__, default=""), rest


def holds_values(column: Column, values: Iterable[str]) -> bool:
    return set(map(_status, values)) <= _statuses(column.cells)


def _statuses(cells: Iterable[str]) -> set[str]:
    return {_status(cell) for cell in set(cells) if not is_missing(cell)}


def holds_statuses(column: Column) -> bool:
    """Tells an event column from a time column where the name doesn't, as with `OS`."""
    return (
        sum(bool(readings(status)) and status not in ("0", "1", "2") for status in _statuses(column.cells))
        < 2
    )


def _stated_coding(path: Path, name: str, statuses: set[str], options: TableOptions) -> dict[str, bool]:
    events, censored = set(map(_status, options.event_value)), set(map(_status, options.censored_value))
    if events & censored:
        raise UsageError(f"`{min(events & censored)}` is both an --event-value and a --censored-value.")
    if absent := (events | censored) - statuses:
        cause = f"column `{name}` has no value `{min(absent)}`"
        raise InputError(path, cause, f"its values are {listing(sorted(statuses), 12)}")
    if not (events and censored):
        # The other list is implied only by a single other value, passing over words such as "lost".
        others = statuses - events - censored
        if len(others) > 1:
            others = {status for status in others if readings(status) or _is_informative(status)}
            if len(others) != 1:
                raise InputError(path, f"column `{name}` holds {listing(sorted(statuses), 12)}", _STATE_IT)
        events, censored = events or others, censored or others
    return dict.fromkeys(events, True) | dict.fromkeys(censored, False)


def _is_informative(status: str) -> bool:
    return _meaning(status) is not None or not _VITAL_WORDS.isdisjoint(words(status))


def _evident_coding(path: Path, name: str, statuses: set[str]) -> dict[str, bool]:
    coding = {status: meaning for status in statuses if (meaning := _meaning(status)) is not None}
    unknown = statuses - coding.keys()
    if _ASKS_THE_OPPOSITE.search(name_key(name)) and statuses & _CODES.keys():
        cause = f"column `{name}` holds {listing(sorted(statuses))}, and by its name it may mark the censored"
        raise InputError(path, cause, "say which value means the event with --event-value")
    telling = any(readings(status) or _is_informative(status) for status in unknown)
    if telling or (unknown and len(set(coding.values())) < 2):
        raise InputError(path, f"column `{name}` holds {listing(sorted(statuses), 12)}", _STATE_IT)
    return coding


def read_events(path: Path, column: Column, rows: Iterable[int], options: TableOptions) -> list[bool | None]:
    """True for the event, False for censored, None for unknown. The whole column decides the coding."""
    statuses = _statuses(column.cells)
    if options.event_value or options.censored_value:
        coding = _stated_coding(path, column.name, statuses, options)
    else:
        coding = _evident_coding(path, column.name, statuses)
    return [coding.get(_status(column.cells[row])) for row in rows]
