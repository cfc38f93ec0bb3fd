"""Where the table is in a file: its header among titles and comments, and its rows of data."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from pathlib import Path

from histomine.shared.tables.cells import (
    PLAIN_NUMBER,
    DecimalMark,
    clean,
    decimal_mark,
    is_missing,
    readings,
    words,
)
from histomine.shared.tables.ledger import Ledger
from histomine.shared.tables.options import TableOptions
from histomine.shared.tables.sources import HEAD_ROWS, Row, Source, open_source
from histomine_schemas.errors import InputError

_SUMMARY = re.compile(r"\s*((grand )?totals?|sum|mean|average|median):?\s*", re.IGNORECASE)
_ID_WORDS = {"id", "patient", "sample", "slide", "barcode", "gene", "symbol", "path"}
_SAMPLED_COLUMNS = 200
_HEAD_CELLS = 150_000


@dataclass(frozen=True)
class Layout:
    path: Path
    source: Source
    names: list[str]
    head: list[list[str]]
    """The cells of the first rows of data."""
    rows: Iterator[Row]
    """Every row of data, those of `head` included."""
    stated_mark: DecimalMark | None

    def cells(self, row: Row, *, pad: bool) -> list[str]:
        """One cell for each name."""
        cells, width = self.source.cells(row), len(self.names)
        if any(cells[width:]) or (len(cells) < width and not pad and any(self.names[len(cells) :])):
            cause = f"line {row.line} has {len(cells)} cells, and the header has {width}"
            raise InputError(self.path, cause, "look there for a stray separator or a file cut short")
        return cells[:width] + [""] * (width - len(cells))

    @cached_property
    def _table_mark(self) -> DecimalMark | None:
        proven = decimal_mark(cell for row in self.head for cell in row)
        return proven or ("point" if self.source.delimiter == "," else None)

    def mark(self, cells: list[str]) -> DecimalMark | None:
        """The decimal mark for these cells: as stated, else as they prove, else as the table does."""
        if mark := self.stated_mark or decimal_mark(cells) or self._table_mark:
            return mark
        # Thousands separators would leave some number without one; three fixed decimals leave none.
        signs = {cell.strip()[-4:-3] for cell in cells if not is_missing(cell)}
        return "point" if signs == {"."} else "comma" if signs == {","} else None

    def number(self, cell: str, mark: DecimalMark | None, line: int, name: str) -> float:
        """NaN when missing. A cell that is no number, or that reads as two, is refused."""
        if mark == "point" and PLAIN_NUMBER.fullmatch(cell):
            return float(cell)
        found = readings(cell)
        if len(set(found.values())) == 1:
            return next(iter(found.values()))
        if found and mark:
            return found[mark]
        if is_missing(cell):
            return float("nan")
        where = f"line {line}, column `{name}`: `{cell[:40]}`"
        if found:
            cause = f"{where} could be {found['point']:g} or {found['comma']:g}"
            raise InputError(self.path, cause, "give --decimal point or --decimal comma")
        raise InputError(self.path, f"{where} is not a number", "correct the cell, or leave it empty")


def _is_blank(row: Row, source: Source) -> bool:
    if isinstance(row.content, str) and row.content[:1].isalnum():
        return False
    cells = source.cells(row)
    return not any(cells) or cells[0].startswith("```")


def _header_position(rows: list[list[str]]) -> int | None:
    """The first row that names most of the columns in use. Titles and group names fill too few."""
    data = [row for row in rows if not row[0].startswith("#")]
    data = [row for row in data if len(row) - row.count("") > 1] or data
    filled = Counter(at for row in data for at, cell in enumerate(row[:_SAMPLED_COLUMNS]) if cell)
    in_use = sorted(at for at, count in filled.items() if 2 * count > len(data))

    def spans(row: list[str]) -> bool:
        # Row names have no name of their own: their header cell is empty or, from R, absent.
        named = [at for at in in_use if at < len(row) and row[at]]
        lacking = len(in_use) - len(named)
        row_names = bool(named) and (named[0] != in_use[0] or (len(row) == in_use[-1] > 1))
        return lacking - row_names <= len(in_use) // 4

    spanning = [at for at, row in enumerate(rows) if spans(row)]
    first = next((at for at in spanning if not rows[at][0].startswith("#")), None)
    if first is not None and spanning.index(first) == 1 and any(map(readings, rows[first])):
        return spanning[0]  # a header that begins with #
    return first


def _lacks_row_name(names: list[str], head: list[list[str]]) -> bool:
    """R writes no header cell above row names. But ids under `patient_id` are where they belong."""
    if any(len(row) != len(names) + 1 for row in head) or not any(row[-1] for row in head):
        return False
    names_ids = not _ID_WORDS.isdisjoint(words(names[0])[-1:])
    return not names_ids or all(row[0].isdigit() or row[0] == row[1] for row in head)


def _data_rows(
    path: Path, rows: Iterator[Row], source: Source, width: int, most: int, ledger: Ledger
) -> Iterator[Row]:
    count = 0
    for row in rows:
        line = row.content
        first = line[:40].split(source.delimiter)[0] if isinstance(line, str) else line[0]
        if _SUMMARY.fullmatch(first) or (first.startswith("# ") and len(source.cells(row)) < max(width, 2)):
            ledger.choose(f"Line {row.line} of {path.name} was skipped: it begins `{first.strip()}`.")
            continue
        if (count := count + 1) > most:
            raise InputError(
                path, f"is over the limit of {most:,} rows at its width", "keep what the study needs"
            )
        yield row
    if not count:
        raise _no_data(path)


def _no_data(path: Path) -> InputError:
    return InputError(path, "has no rows of data", "give a table with a header row and rows below it")


@contextmanager
def open_layout(
    path: Path, options: TableOptions, worksheet: str | None, max_cells: int, ledger: Ledger
) -> Iterator[Layout]:
    with open_source(path, options.encoding, worksheet, ledger) as source:
        rows = (row for row in source.rows if not _is_blank(row, source))
        top, cells = [], []
        for row in islice(rows, HEAD_ROWS):
            top.append(row)
            cells.append(source.cells(row))
            if len(top) > 5 and sum(map(len, cells)) > _HEAD_CELLS:
                break
        position = _header_position(cells)
        if position is None or position + 1 == len(top):
            raise _no_data(path)
        names, head = [clean(name) for name in cells[position]], cells[position + 1 :]
        if names[0] != "#":
            names[0] = names[0].lstrip("# ")
        if _lacks_row_name(names, head):
            names.insert(0, "")
        below = chain(top[position + 1 :], rows)
        data = _data_rows(path, below, source, len(names), max_cells // len(names), ledger)
        yield Layout(path, source, names, head, data, options.decimal)
