"""Rows of text from delimited files (plain or gzip), workbooks and Parquet."""

import csv
import gzip
import zlib
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import datetime
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from histomine.shared.phrases import listing
from histomine.shared.tables.cells import fold, number_text, readings
from histomine.shared.tables.ledger import Ledger
from histomine_schemas.errors import InputError, UsageError
from histomine_schemas.header import require_file

HEAD_ROWS = 60
MAX_LINE_CHARACTERS = 20_000_000
_DELIMITERS = "\t;,|"  # on a tie the first wins: commas also stand inside numbers and names
_EXPORT_AGAIN = "export it again as CSV, TSV, xlsx or Parquet"


class Row(NamedTuple):
    """A line without quotes stays one string, so that a matrix needs no Python object per number."""

    line: int
    content: str | list[str]


@dataclass(frozen=True)
class Source:
    rows: Iterator[Row]
    delimiter: str = ""
    """Empty when the file has cells of its own."""

    def cells(self, row: Row) -> list[str]:
        cells = row.content.split(self.delimiter) if isinstance(row.content, str) else row.content
        return list(map(str.strip, cells))


def _signature(path: Path) -> bytes:
    require_file(path)
    with path.open("rb") as stream:
        return stream.read(4)


def is_parquet(path: Path) -> bool:
    return _signature(path) == b"PAR1"


def typed_text(value: object) -> str:
    """A typed cell as text that has one reading."""
    if isinstance(value, float):
        text = number_text(value)
        return f"{text}0" if text[-4:-3] == "." and len(set(readings(text).values())) > 1 else text
    if isinstance(value, datetime):
        return value.date().isoformat()
    return "" if value is None else str(value)


def _lines(path: Path, encoding: str) -> Generator[str]:
    opener = gzip.open if _signature(path).startswith(b"\x1f\x8b") else open
    try:
        with opener(path, "rt", encoding=encoding) as stream:
            while line := stream.readline(MAX_LINE_CHARACTERS):
                if len(line) == MAX_LINE_CHARACTERS:
                    raise InputError(path, f"has a line of over {len(line):,} characters", _EXPORT_AGAIN)
                yield line
    except LookupError as error:
        raise UsageError(f"--encoding {encoding} is not a known text encoding.") from error
    except UnicodeError as error:
        cause = f"is not {encoding.removesuffix('-sig').upper()} text, a workbook or Parquet"
        remedy = "save it as CSV UTF-8, or give --encoding (cp1252 or utf-16 for most Windows files)"
        raise InputError(path, cause, remedy) from error
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(path, "is a truncated or damaged gzip file", "download or make it again") from error


def _delimiter(head: list[str]) -> str:
    lines = [line[:2000] for line in head if line.strip() and not line.startswith("#")]
    split = {
        mark: sum(len(cells) > 1 for cells in csv.reader(lines, delimiter=mark, skipinitialspace=True))
        for mark in _DELIMITERS
    }
    best = max(split, key=split.__getitem__)
    return best if 2 * split[best] > min(len(lines), 10) or split[best] > 2 else "\t"


def _text_rows(path: Path, lines: Iterable[str], delimiter: str) -> Iterator[Row]:
    numbered = enumerate(lines, 1)
    for number, line in numbered:
        if '"' not in line or (line.startswith("#") and line.count('"') % 2):
            yield Row(number, line)
            continue
        continued = chain([line], (later for _, later in numbered))
        try:
            yield Row(
                number, next(csv.reader(continued, delimiter=delimiter, skipinitialspace=True, strict=True))
            )
        except csv.Error as error:
            raise InputError(path, f"line {number} has a stray or unclosed quote", _EXPORT_AGAIN) from error


def _workbook_rows(path: Path, wanted: str | None, ledger: Ledger) -> list[list[object]]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        with path.open("rb") as stream:
            book = CalamineWorkbook.from_filelike(stream)
        names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        candidates = [name for name in names if wanted is None or fold(name) == fold(wanted)]
        if not candidates:
            raise InputError(path, f"has no worksheet `{wanted}`", f"choose among {listing(names, 20)}")
        for name in [*candidates, candidates[0]]:
            rows: list[list[object]] = list(
                map(
                    list,
                    book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False),
                )
            )
            if sum(len(row) - row.count("") > 1 for row in rows[:HEAD_ROWS]) > 1:
                break
    except CalamineError as error:
        raise InputError(path, "is a damaged or locked workbook, or a zip archive", _EXPORT_AGAIN) from error
    if len(candidates) > 1:
        ledger.choose(f"{path.name} was read from its worksheet `{name}`, one of {len(names)}.")
    return rows


def _parquet_rows(path: Path) -> list[list[object]]:
    from histomine_schemas.parquet import open_parquet

    with open_parquet(path) as file:
        table = file.read(use_threads=False)
        return [table.column_names, *map(list, zip(*(column.to_pylist() for column in table), strict=True))]


@contextmanager
def open_source(path: Path, encoding: str, worksheet: str | None, ledger: Ledger) -> Iterator[Source]:
    """The format comes from the content: `.xls` files are often text, and `.txt` files anything."""
    if _signature(path) == b"\x89HDF":
        raise InputError(path, "is an HDF5 file, not a table", "give a CSV, TSV, xlsx or Parquet file")
    if is_parquet(path):
        typed = _parquet_rows(path)
    elif _signature(path) in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        typed = _workbook_rows(path, worksheet, ledger)
    else:
        with closing(_lines(path, encoding)) as lines:
            head = list(islice(lines, HEAD_ROWS))
            delimiter = _delimiter(head)
            if head and head[0].lower().startswith("sep="):  # a hint for Excel
                head[0] = ""
            yield Source(_text_rows(path, chain(head, lines), delimiter), delimiter)
        return
    yield Source(Row(number, list(map(typed_text, row))) for number, row in enumerate(typed, 1))
