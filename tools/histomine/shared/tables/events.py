"""Which status values mean that the event happened."""

import re
import shlex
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
_HAPPENED = "dead deceased died death expired event recurred recurrence relapsed relapse progressed"
_HAPPENED += " progression recurredprogressed deadwithtumor"
_NOT_YET = "alive living censored noevent diseasefree progressionfree recurrencefree relapsefree"
_NOT_YET += " norecurrence norelapse noprogression notrecurred aliveordeadtumorfree"
_WORDS = dict.fromkeys(_HAPPENED.split(), True) | dict.fromkeys(_NOT_YET.split(), False)
_ASKS_THE_OPPOSITE = re.compile(r"cens|cnsr|alive|living|survived|survivor|^survival$|free(status)?$")
_DEAD = {"dead", "died", "deceased", "expired", "dod", "doc"}
_ALIVE = {"alive", "living", "ned", "awd"}
_MAY_BE_VITAL = re.compile("|".join(_DEAD | _ALIVE), re.IGNORECASE)
_TELLING_WORDS = {*_DEAD, *_ALIVE, *_WORDS, "yes"}
_NOT_KNOWN = re.compile(
    r"lost|lt?fu|withdr|drop|moved|transfer|emigr|un(kn|cl|cert|spec|avail)|indeterm|pending"
    r"|^not? (data|info|follow|record|doc|spec|stated|assess|collect)"
)
_LEGEND = re.compile(r"[(\[](?=[^)\]]*(=|\b\d\b[^)\]]*\b\d\b))[^)\]]*[)\]]")
_EMPTY = "empty"


def few(total: int) -> int:
    """So many odd values pass for slips."""
    return max(2, total // 20)


def _status(cell: str) -> str:
    numbers = set(readings(cell).values())
    return number_text(numbers.pop()) if len(numbers) == 1 else fold(cell).rstrip(".") or cell or _EMPTY


def _statuses(cells: Iterable[str]) -> Counter[str]:
    found = Counter[str]()
    for cell, count in Counter(cells).items():
        if not is_missing(cell):
            found[_status(cell)] += count
    return found


def _meaning(status: str) -> bool | None:
    if labelled := re.match(r"([01]) ?:(.*)", status):  # cBioPortal's 1:DECEASED
        return _WORDS.get(name_key(labelled[2]), labelled[1] == "1")
    return _CODES.get(status, _WORDS.get(name_key(status)))


def without_legend(name: str) -> str:
    return _LEGEND.sub("", name)


def _legend(name: str) -> dict[str, str]:
    """The label of each code in a name such as `Status (0=dead, 1=alive)` or `Status (dead=1, alive=2)`."""
    text = fold(found[0][1:-1]) if (found := _LEGEND.search(name)) else ""
    if text[:1].isdigit():
        return dict(re.findall(r"(\d+)\W*(\D*[^\W\d])", text))
    return {code: label for label, code in re.findall(r"([^\W\d]\D*?)\W*(\d+)", text)}


def asks_the_opposite(name: str) -> bool:
    return bool(_ASKS_THE_OPPOSITE.search(name_key(name)))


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
    marked, others = (
        _statuses(
            column.cells[row] for patient in known if known[patient][1] == side for row in rows[patient]
        )
        for side in (True, False)
    )
    rest = max(sorted(others), key=others.__getitem__, default="")
    return max(sorted(marked.keys() - {rest}), key=marked.__getitem__, default=""), rest


def holds_values(column: Column, values: Iterable[str]) -> bool:
    """Empty cells beside a value for "no event" are unknown, whatever they mean for another endpoint."""
    held = set(_statuses(column.cells))
    if False not in map(_meaning, held):
        held = set(map(_status, set(column.cells)))
    return set(map(_status, values)) <= held


def holds_statuses(column: Column) -> bool:
    """Tells an event column from a time column where the name doesn't, as with `OS`."""
    return (
        len([status for status in _statuses(column.cells).keys() - {"0", "1", "2"} if readings(status)]) < 2
    )


def _unexplained(statuses: Counter[str], explained: Iterable[str]) -> set[str]:
    """What can't be passed over as unknown: leaving out `yes, distant` would choose patients by outcome."""
    rest = statuses.keys() - set(explained)
    telling = {
        status
        for status in rest
        if readings(status) or _meaning(status) is not None or not _TELLING_WORDS.isdisjoint(words(status))
    }
    odd = {status for status in rest - telling if not _NOT_KNOWN.search(status)}
    return telling | odd if sum(statuses[status] for status in odd) > few(statuses.total()) else telling


def _undecided(path: Path, column: Column) -> InputError:
    cause = f"column `{column.name}` holds {listing(sorted(_statuses(column.cells)), 12)}"
    remedy = "say which values mean the event with --event-value, and which don't with --censored-value"
    return InputError(path, cause, remedy)


def _stated_coding(path: Path, column: Column, options: TableOptions) -> dict[str, bool]:
    events, censored = set(map(_status, options.event_value)), set(map(_status, options.censored_value))
    statuses = _statuses(column.cells)
    if events & censored:
        raise UsageError(f"`{min(events & censored)}` is both an --event-value and a --censored-value.")
    if absent := (events | censored).difference(map(_status, set(column.cells))):
        cause = f"column `{column.name}` has no value `{min(absent)}`"
        raise InputError(path, cause, f"its values are {listing(sorted(statuses), 12)}")
    if not (events and censored):
        # The other list is implied only by a single other value, passing over words such as "lost".
        others = statuses.keys() - events - censored
        if len(others) > 1 and len(others := _unexplained(statuses, events | censored)) != 1:
            raise _undecided(path, column)
        events, censored = events or others, censored or others
    return dict.fromkeys(events, True) | dict.fromkeys(censored, False)


def _evident_coding(path: Path, column: Column) -> dict[str, bool]:
    statuses, legend = _statuses(column.cells), _legend(column.name)
    is_readable = all(_meaning(legend.get(status, "")) is not None for status in statuses)
    labels = {status: legend[status] if is_readable else status for status in statuses}
    if not is_readable and any(
        {_meaning(code), _meaning(label), says_dead(label)} >= {True, False} for code, label in legend.items()
    ):
        raise _undecided(path, column)
    coding = {status: meaning for status, label in labels.items() if (meaning := _meaning(label)) is not None}
    if asks_the_opposite(without_legend(column.name)) and not _CODES.keys().isdisjoint(labels.values()):
        cause = f"column `{column.name}` holds {listing(sorted(statuses))}"
        remedy = "say which value means the event with --event-value"
        raise InputError(path, f"{cause}, and by its name it may mark the censored", remedy)
    if _unexplained(statuses, coding) or (len(coding) < len(statuses) and len(set(coding.values())) < 2):
        raise _undecided(path, column)
    return coding


def read_events(path: Path, column: Column, rows: Iterable[int], options: TableOptions) -> dict[int, bool]:
    """Whether the event happened, for the rows whose status is known."""
    cells, stated = {row: column.cells[row] for row in rows}, (*options.event_value, *options.censored_value)
    # Other rows show the coding, such as 1/2. Their odd words, such as a second header, cost no patient.
    others = [
        cell
        for cell in set(column.cells).difference(cells.values())
        if readings(cell) or _meaning(_status(cell)) is not None or _status(cell) in map(_status, stated)
    ]
    column = Column(column.name, [*cells.values(), *others])
    coding = _stated_coding(path, column, options) if stated else _evident_coding(path, column)
    blanks = Counter(filter(is_missing, cells.values()))
    if set(coding.values()) == {True} and blanks.total() > min(few(len(cells)), len(cells) // 5):
        blank = _status(blanks.most_common(1)[0][0])
        cause = f"column `{column.name}` marks only events, and is `{blank}` in the other rows"
        remedy = f"give --censored-value={shlex.quote(blank)} if that means no event, or delete those rows"
        raise InputError(path, cause, remedy)
    meanings = {cell: coding.get(_status(cell)) for cell in set(cells.values())}
    return {row: event for row, cell in cells.items() if (event := meanings[cell]) is not None}
