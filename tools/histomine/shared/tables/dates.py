"""Dates, read by the one format that fits them all."""

import re
import warnings
from collections.abc import Iterable
from pathlib import Path

import pandas as pd
from pandas.tseries.api import guess_datetime_format

from histomine.shared.tables.cells import clean, is_missing, readings
from histomine_schemas.errors import InputError, UsageError

_TIME_OF_DAY = re.compile(r"[ T]\d\d?:\d\d.*")
_SERIAL = re.compile(r"[345]\d{4}(?:\.0+)?")  # 1982 to 2064
_SERIAL_OF_1970 = 25569
_ISO = "%Y-%m-%d"
_PLACEHOLDER = re.compile(r"^9{3,}$|(9999|2099|1900|1899|0000)[-/.]\d|\d[-/.](9999|2099|1900|1899)")


def _formats(date: str) -> set[str]:
    """What pandas takes the format for. It knows no short years, so they are tried with a century."""
    if re.fullmatch(r"\d\d[a-zA-Z]{3}\d{4}", date):
        return {"%d%b%Y"}  # as SAS and Stata write them
    spellings = {date: "%Y"}
    if not re.search(r"\d{4}", date):
        spellings = {re.sub(r"(\d\d)$", r"20\1", date): "%y"}
        spellings |= {} if re.search("[a-zA-Z]", date) else {f"20{date}": "%y"}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        guesses = {
            form.replace("%Y", year)
            for text, year in spellings.items()
            for day_first in (True, False)
            if (form := guess_datetime_format(text, dayfirst=day_first))
        }
    return {form for form in guesses if form.count("%") == 3 and not re.match("%[Yy].?%d", form)}


def holds_dates(cells: Iterable[str]) -> bool:
    """As text, or all as the day numbers that a spreadsheet shows once a date has lost its format."""
    values = [cell for cell in cells if not is_unset(cell)]
    return bool(values) and (any(map(is_date, values[:5])) or all(map(_SERIAL.fullmatch, values)))


def is_date(cell: str) -> bool:
    return len(cell) < 40 and not readings(cell) and bool(_formats(_TIME_OF_DAY.sub("", clean(cell))))


def is_unset(cell: str) -> bool:
    """Missing, or what a database writes for no date, such as 1900-01-01."""
    return is_missing(cell) or bool(_PLACEHOLDER.search(cell))


def _days(dates: "pd.Series[str]", form: str) -> "pd.Series[float]":
    try:
        parsed = pd.to_datetime(dates, format=form, errors="coerce", utc=True)
    except (ValueError, re.error) as error:
        raise UsageError(f"--date-format {form} is not a format such as %d/%m/%Y.") from error
    return (parsed - pd.Timestamp(0, tz="UTC")).dt.days.astype(float)


def day_numbers(path: Path, cells: Iterable[str], stated: str | None) -> dict[str, float]:
    """The day number of each cell that isn't missing. ISO dates may stand among those of another format."""
    given = sorted(cell for cell in set(cells) if not is_unset(cell))
    dates = pd.Series([_TIME_OF_DAY.sub("", clean(cell)) for cell in given], given, dtype=str)
    serials = dates[dates.str.fullmatch(_SERIAL.pattern)].astype(float) - _SERIAL_OF_1970
    days = _days(dates, _ISO).fillna(serials).dropna()
    if (others := dates.drop(days.index)).empty:
        return dict(days)
    forms = (
        [re.sub("[ T]%[HI].*", "", stated)]
        if stated
        else {form for date in others[:50] for form in _formats(date)}
    )
    read = pd.DataFrame({form: _days(others, form) for form in sorted(forms) or [_ISO]})
    if (fitting := read.dropna(axis=1)).empty:
        odd = read[read.count().idxmax()].isna().idxmax()
        remedy = "write all dates one way, and give --date-format if that way is unusual"
        raise InputError(path, f"`{odd!s:.40}` is not a date, or not written like the other dates", remedy)
    for cell in fitting.index[fitting.nunique(axis=1) > 1][:1]:
        remedy = "give " + " or ".join(f"--date-format {form}" for form in fitting)
        raise InputError(path, f"the date `{cell}` can be read in more than one way", remedy)
    return dict(days) | dict(fitting.iloc[:, 0])
