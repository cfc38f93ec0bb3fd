"""What a cell says: its text, whether it is missing, and its number."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import lru_cache
from itertools import islice
from typing import Literal

DecimalMark = Literal["point", "comma"]

_MISSING = re.compile(
    r"|n\.?/?a\.?|<na>|-?nan|nat|null|none|n\.?d\.?|missing|unknown|unk|[.?]|'?[-–—]+"
    r"|not (available|applicable|reported|evaluated|known|allowed to collect)"
    r"|\[[a-z ]+\]"  # TCGA: [Not Available], [Discrepancy]
    r"|#(n/a|div/0!|value!|ref!|num!|name\?|null!)"
)
_MARKS: tuple[tuple[DecimalMark, str, str], ...] = (("point", ".", ","), ("comma", ",", "."))
_NUMBER = {
    mark: re.compile(
        rf"[+-]?(([1-9]\d{{0,2}}([{group} ']\d{{3}})+|\d+)([{point}]\d*)?|[{point}]\d+)(e[+-]?\d+)?"
        r"|[+-]?inf(inity)?",
        re.ASCII,
    )
    for mark, point, group in _MARKS
}
_TO_PLAIN = {mark: str.maketrans(point, ".", f"{group} '") for mark, point, group in _MARKS}
PLAIN_NUMBER = re.compile(r"-?\d+(\.\d*)?")
_DECIMAL = re.compile(r"-?\d+\.(\d\d?|\d{4,})", re.ASCII)  # the usual cell, with one reading
_ACCOUNTANTS_MINUS = re.compile(r"^\((\d+[.,][\d.,]+)\)$|^(\d+[.,][\d.,]+)-$")
_WITNESSES = 500
_WORD, _CAMEL_HUMP = re.compile(r"[^\W_]+"), re.compile(r"(?<=[a-z])(?=[A-Z])")


def clean(cell: str) -> str:
    """Text as it looks: composed accents, single plain spaces, no invisible characters."""
    if cell.isascii() and cell.isprintable() and " " not in cell:
        return cell
    if not cell.isprintable():
        cell = "".join(character for character in cell if character.isprintable() or character.isspace())
    return " ".join(unicodedata.normalize("NFC", cell).split())


def fold(cell: str) -> str:
    """A form for comparing keywords, without letter case or full-width forms."""
    return clean(unicodedata.normalize("NFKC", cell)).casefold().replace("−", "-")


@lru_cache(maxsize=1024)
def words(name: str) -> tuple[str, ...]:
    """The words of a column name: `OS.time`, `os_time` and `osTime` all give os, time."""
    return tuple(_WORD.findall(fold(_CAMEL_HUMP.sub(" ", name))))


def name_key(name: str) -> str:
    return "".join(words(name))


@lru_cache(maxsize=1024)
def is_missing(cell: str) -> bool:
    return not cell[-1:].isdigit() and bool(_MISSING.fullmatch(fold(cell)))


def readings(cell: str) -> dict[DecimalMark, float]:
    """The cell's number under each decimal mark that fits it. Those of `1,234` differ."""
    if _DECIMAL.fullmatch(cell):
        return {"point": float(cell)}
    text = _ACCOUNTANTS_MINUS.sub(r"-\1\2", fold(cell))
    return {mark: float(text.translate(_TO_PLAIN[mark])) for mark in _NUMBER if _NUMBER[mark].fullmatch(text)}


def decimal_mark(cells: Iterable[str]) -> DecimalMark | None:
    """The mark that the cells prove: `12,5` proves the comma, while `12` and `1,234` prove nothing."""
    found = map(readings, islice((cell for cell in cells if "." in cell or "," in cell), _WITNESSES))
    proven = {mark for numbers in found if len(numbers) == 1 for mark in numbers}
    return proven.pop() if len(proven) == 1 else None


def mostly_numbers(cells: Iterable[str]) -> bool:
    """True as well when no cell has a value."""
    numeric = [bool(readings(cell)) for cell in cells if not is_missing(cell)]
    return 2 * sum(numeric) >= len(numeric)


def number_text(value: float) -> str:
    return repr(value).removesuffix(".0")


def typed_text(value: object) -> str:
    """A cell of a workbook or a frame, as text that has one reading."""
    if isinstance(value, str):
        return value.strip()
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, float):
        text = number_text(float(value))
        return f"{text}0" if text[-4:-3] == "." and len(set(readings(text).values())) > 1 else text
    return str(value)[:10] if isinstance(value, datetime) else str(value)


def kept_apart(names: Sequence[str]) -> list[str]:
    """Unique names. Every bearer of a repeated name is numbered, so that none passes for the only one."""
    counts, used = Counter(names), Counter[str]()
    unique = list(names)
    for position, name in enumerate(names):
        while counts[name] > 1 and unique[position] in counts:
            used[name] += 1
            unique[position] = f"{name}#{used[name]}"
    return unique
