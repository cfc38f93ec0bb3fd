"""A table as a CSV file, and as the text of its cells on the page."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from histomine.cohort_report.blocks import Table
from histomine.cohort_report.wording import capital, decimals, number, p_number, ratio

CSV_ROWS = 200_000
_FEWEST_ROWS = 1000
_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")
_HEADINGS = {
    **{name: name for name in ("p", "q", "r", "t", "df")},
    "hr": "Hazard ratio",
    **{
        f"{name}_{end}": f"95% {end}"
        for name in ("hr", "ci", "c_index", "gain", "auroc")
        for end in ("low", "high")
    },
    "pooled_auroc": "Pooled AUROC",
    "se": "SE",
    "chi2": "χ²",
    "c_index": "C-index",
    "logrank_p": "Log-rank p",
    "tissue_mm2": "Tissue, mm²",
    "um_per_px": "µm/px",
    "brier": "Brier score",
    "auc": "AUC",
    "auroc": "AUROC",
    "fold_share": "Share of folds",
}


_HOLDS = {
    **dict.fromkeys(("patient", "patient_id"), "patient"),
    **dict.fromkeys(("feature", "variable"), "feature"),
    "slide": "slide",
    "id": "id",
}


class Heading(NamedTuple):
    text: str
    is_number: bool
    holds: str
    """Patients and slides open the viewer, and features get their words."""


class Shown(NamedTuple):
    headings: list[Heading]
    rows: list[tuple[str, ...]]


def _inert(value: Any) -> Any:
    """A leading apostrophe makes a spreadsheet show the text, where it would have run it."""
    is_formula = isinstance(value, str) and (
        value.lstrip().startswith(_FORMULA_STARTS) or value[:1] in ("\t", "\r")
    )
    return f"'{value}" if is_formula else value


def to_csv(table: Table, rows: int = CSV_ROWS) -> bytes:
    frame = table.frame.head(rows)
    texts = {
        name: cells.map(_inert) for name, cells in frame.select_dtypes(exclude=["number", "bool"]).items()
    }
    text = frame.assign(**{str(name): cells for name, cells in texts.items()}).to_csv(
        index=False, lineterminator="\r\n"
    )
    return text.encode("ascii" if text.isascii() else "utf-8-sig")  # Excel needs the mark to read UTF-8


def _format(column: str) -> Callable[[float], str]:
    """As the sentences write each kind of number, so that no quantity seems to have two values."""
    words = column.split("_")
    if words[-1] in ("p", "q"):
        return p_number
    if words[0] in ("gain", "brier"):
        return partial(decimals, digits=3)
    if words[0] == "hr":
        return ratio
    return decimals if {"index", "auc", "auroc", "r", "correlation"} & set(words) else number


def _text(value: Any, decimal: Callable[[float], str]) -> str:
    if isinstance(value, float):
        return decimal(value)
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    return "–" if value is None else f"{value:,}" if isinstance(value, int | np.integer) else str(value)


def _says_nothing(name: str, values: Sequence[Any]) -> bool:
    return all(value in (None, "") for value in values) or (name == "status" and set(values) == {"ok"})


def rows_that_fit(tables: Sequence[Table], cells: int) -> int:
    """The most rows that any one table may have on the page, if all together are to stay within `cells`."""
    sizes = [(min(table.rows, table.page_rows), table.frame.shape[1]) for table in tables]
    most = max((rows for rows, _ in sizes), default=0)
    while most > _FEWEST_ROWS and sum(min(rows, most) * columns for rows, columns in sizes) > cells:
        most = max((most - 1) // 1000 * 1000, _FEWEST_ROWS)
    return most


def to_page(table: Table) -> Shown:
    columns = {
        str(name): [None if value != value else value for value in cells.tolist()]
        for name, cells in table.frame.head(table.page_rows).items()
    }
    headings, texts = [], []
    for name, values in columns.items():
        if not _says_nothing(name, values):
            is_number = not any(isinstance(value, str | bool | np.bool_) for value in values)
            words = _HEADINGS.get(name) or capital(name.replace("_", " "))
            headings.append(Heading(words, is_number, _HOLDS.get(name, "")))
            texts.append(list(map(partial(_text, decimal=_format(name)), values)))
    return Shown(headings, list(zip(*texts, strict=True)))
