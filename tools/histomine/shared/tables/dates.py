"""Dates, read by the one format that fits them all."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from histomine.shared.tables.cells import clean, is_missing
from histomine_schemas.errors import InputError

_FORMATS = [
    *(mark.join(order) for mark in "-/." for order in (("%Y", "%m", "%d"), ("%y", "%m", "%d"))),
    *(
        mark.join([*order, year])
        for mark in "-/."
        for year in ("%Y", "%y")
        for order in (("%d", "%m"), ("%m", "%d"))
    ),
    *(
        mark.join(["%d", month, year])
        for mark in ("-", " ", "")
        for month in ("%b", "%B")
        for year in ("%Y", "%y")
    ),
    *("%b %d, %Y", "%B %d, %Y"),
]
_TIME_OF_DAY = re.compile(r"[ T]\d\d?:\d\d.*")


def _day(cell: str, form: str) -> int | None:
    with suppress(ValueError, re.error):
        return datetime.strptime(
            cell if "%H" in form else _TIME_OF_DAY.sub("", clean(cell)), form
        ).toordinal()
    return None


def is_date(cell: str) -> bool:
    return any(_day(cell, form) for form in _FORMATS)


def day_numbers(path: Path, cells: Iterable[str], stated: str | None) -> dict[str, int]:
    """The day number of each cell that isn't missing. ISO dates may stand among those of another format."""
    days = {cell: _day(cell, "%Y-%m-%d") for cell in sorted(set(cells)) if not is_missing(cell)}
    others = [cell for cell, day in days.items() if day is None]
    forms = [stated] if stated else _FORMATS
    for cell in others:
        if not (forms := [form for form in forms if _day(cell, form)]):
            remedy = "write all dates one way, and give --date-format if that way is unusual"
            raise InputError(
                path, f"`{cell[:40]}` is not a date, or not written like the other dates", remedy
            )
    for cell in others:
        if len({_day(cell, form) for form in forms}) > 1:
            remedy = "give " + " or ".join(f"--date-format {form}" for form in forms)
            raise InputError(path, f"the date `{cell}` can be read in more than one way", remedy)
    return {cell: day or _day(cell, forms[0]) or 0 for cell, day in days.items()}
