"""Clinical columns, which a cohort keeps as text, as numbers, groups and design matrices.

`source` is the cohort's path, for messages. An empty cell is a missing value.
"""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from histomine_schemas.errors import InputError

Clinical = Mapping[str, Sequence[str]]
MOST_LEVELS = 30
_NO_VALUE = re.compile(
    r"na|n/a|nan|none given|null|unknown|missing|[-?.]+|\[.*\]"
    r"|not (available|applicable|reported|known|evaluated|assessed|tested|done|performed|specified|recorded)"
)


@dataclass(frozen=True)
class Design:
    """Patients x terms, without an intercept. A patient who lacks a value has NaN there."""

    values: NDArray[np.float64]
    names: list[str]
    """`age` for a number; `stage=II` for a level, against the commonest one."""
    columns: list[str]
    """The clinical column of each term."""


def find_column(clinical: Clinical, name: str, source: Path) -> str:
    """The column's own spelling. An exact match wins over one that ignores case."""
    if name in clinical:
        return name
    matches = [column for column in clinical if column.casefold() == name.strip().casefold()]
    if len(matches) == 1:
        return matches[0]
    offered = matches or get_close_matches(name, clinical, 5, 0.5) or list(clinical)[:20]
    remedy = f"choose among {', '.join(offered)}" if offered else "build the cohort from a table that has it"
    raise InputError(source, f"has no clinical column `{name}`", remedy)


def _number(text: str) -> float:
    try:
        value = float(text)
    except ValueError:
        return math.nan
    return value if math.isfinite(value) and "_" not in text else math.nan


def numbers(cells: Sequence[str]) -> NDArray[np.float64] | None:
    """NaN where missing; None when some cell is not a number."""
    values = np.array([_number(cell) for cell in cells])
    return values if np.isnan(values).sum() == cells.count("") else None


def category_key(cell: str) -> str:
    """Equal for spellings of one value, as `1` and `1.0` are; empty for words that say there is none."""
    key = re.sub(r"^(-?\d+)\.0+$", r"\1", " ".join(cell.casefold().split()))
    return "" if _NO_VALUE.fullmatch(key) else key


def groups(cells: Sequence[str]) -> tuple[NDArray[np.intp], list[str]]:
    """Codes (-1 where missing) and level names, commonest first. Case and spacing make no difference."""
    keys = [" ".join(cell.casefold().split()) for cell in cells]
    counts = Counter(filter(None, keys))
    codes = {key: code for code, key in enumerate(sorted(counts, key=lambda key: (-counts[key], key)))}
    spelling = dict(sorted(zip(keys, cells, strict=True), reverse=True))
    return np.array([codes.get(key, -1) for key in keys], dtype=np.intp), [spelling[key] for key in codes]


def _terms(cells: Sequence[str], column: str, source: Path) -> dict[str, NDArray[np.float64]]:
    codes, levels = groups(cells)
    if len(levels) < 2:
        return {}
    if (values := numbers(cells)) is not None:
        return {column: values}
    words = [level for level in levels if math.isnan(_number(level))]
    if len(levels) - len(words) > max(len(words), 5):
        cause = f"the covariate `{column}` holds numbers, but also `{words[0]}`"
        raise InputError(source, cause, "make that a number or an empty cell in the clinical table")
    if len(levels) > MOST_LEVELS:
        cause = f"the covariate `{column}` has {len(levels)} levels"
        raise InputError(source, cause, f"merge them to {MOST_LEVELS} or fewer")
    return {
        f"{column}={level}": np.where(codes < 0, np.nan, codes == code)
        for code, level in enumerate(levels)
        if code
    }


def design_matrix(clinical: Clinical, names: Sequence[str], patients: int, source: Path) -> Design:
    """A column of numbers is one term; any other is dummy coded. A constant has none."""
    columns = dict.fromkeys(find_column(clinical, name, source) for name in names)
    terms = [
        (values, name, column)
        for column in columns
        for name, values in _terms(clinical[column], column, source).items()
    ]
    matrix = np.array([term[0] for term in terms]).reshape(len(terms), patients).T
    return Design(matrix, [term[1] for term in terms], [term[2] for term in terms])
