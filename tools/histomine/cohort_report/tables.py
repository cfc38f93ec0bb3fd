"""A table as a CSV file, and as the text of its cells on the page."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from histomine.cohort_report.blocks import Table
from histomine.cohort_report.wording import number

CSV_ROWS = 200_000
_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")
_HEADINGS = {
    **{name: name for name in ("p", "q", "r", "t", "df")},
    "hr": "Hazard ratio",
    "hr_low": "95% low",
    "hr_high": "95% high",
    "ci_low": "95% low",
    "ci_high": "95% high",
    "se": "SE",
    "chi2": "χ²",
    "c_index": "C-index",
    "logrank_p": "Log-rank p",
    "tissue_mm2": "Tissue, mm²",
    "um_per_px": "µm/px",
    "fold_share": "Share of folds",
}


@dataclass(frozen=True)
class Shown:
    headings: list[str]
    numeric: list[bool]
    rows: list[tuple[str, ...]]


def _inert(value: Any) -> Any:
    """A leading apostrophe makes a spreadsheet show the text, where it would have run it."""
    is_formula = isinstance(value, str) and (
        value.lstrip().startswith(_FORMULA_STARTS) or value[:1] in ("\t", "\r")
    )
    return f"'{value}" if is_formula else value


def to_csv(table: Table) -> bytes:
    frame = table.frame.head(CSV_ROWS)
    texts = {
        name: cells.map(_inert) for name, cells in frame.select_dtypes(exclude=["number", "bool"]).items()
    }
    text = frame.assign(**{str(name): cells for name, cells in texts.items()}).to_csv(
        index=False, lineterminator="\r\n"
    )
    return text.encode("ascii" if text.isascii() else "utf-8-sig")  # Excel needs the mark to read UTF-8


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if value is None or isinstance(value, float):
        return number(value)
    return f"{value:,}" if isinstance(value, int) else str(value)


def _says_nothing(name: str, values: Sequence[Any]) -> bool:
    return all(value in (None, "") for value in values) or (name == "status" and set(values) == {"ok"})


def to_page(table: Table) -> Shown:
    columns = {
        str(name): [None if value != value else value for value in cells.tolist()]
        for name, cells in table.frame.head(table.page_rows).items()
    }
    columns = {name: values for name, values in columns.items() if not _says_nothing(name, values)}
    return Shown(
        headings=[_HEADINGS.get(name) or name.replace("_", " ").capitalize() for name in columns],
        numeric=[not any(isinstance(value, str | bool) for value in values) for values in columns.values()],
        rows=list(zip(*(map(_text, values) for values in columns.values()), strict=True)),
    )
