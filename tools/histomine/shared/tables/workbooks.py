"""From xlsx, xls and ods to pandas."""

import re
import zipfile
from pathlib import Path

import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from histomine.shared.phrases import listing
from histomine.shared.tables.account import Account
from histomine.shared.tables.cells import fold
from histomine.shared.tables.sources import (
    EXPORT_AGAIN,
    HEAD_ROWS,
    MOST_EMPTY_CELLS,
    Limits,
    damage_refused,
    most_unpacked_bytes,
    require_within,
    signature,
)
from histomine_schemas.errors import InputError

_ODS_TAG = re.compile(rb"<table:(?:covered-)?table-(row|cell)(?=[ />])[^>]*")
_XLSX_CELL = re.compile(rb'c r="([A-Z]{1,3})(\d+)"[^>]*(?<!/)>')


def _xlsx_extent(xml: bytes) -> tuple[int, int, int]:
    """The last row and column that hold a value, and the count of values."""
    columns, last, count = {b"A"}, b"0", 0
    for cell in _XLSX_CELL.finditer(xml):
        columns.add(cell[1])
        last, count = cell[2], count + 1
    letters = max(columns, key=lambda text: (len(text), text))
    return int(last), sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters))), count


def _ods_extent(xml: bytes) -> tuple[int, int, int]:
    row = column = height = width = count = 0
    for tag in _ODS_TAG.finditer(xml):
        repeats = int(found[1]) if (found := re.search(rb'-repeated="(\d+)', tag[0])) else 1
        if tag[1] == b"row":
            row, column = row + repeats, 0
            continue
        column += repeats
        if b"value-type" in tag[0]:
            height, width, count = row, max(width, column), count + 1
    return height, width, count


def _require_compact(path: Path, archive: zipfile.ZipFile) -> None:
    """The library allots memory to every cell up to the farthest, and ends the process if there is none."""
    size = sum(member.file_size for member in archive.infolist())
    require_within(path, size, most_unpacked_bytes(path), "unpacked bytes, at its packed size")
    for name in archive.namelist():
        if name == "content.xml":
            extents = list(map(_ods_extent, archive.read(name).split(b"<table:table ")))
        else:
            extents = [_xlsx_extent(archive.read(name))] if name.startswith("xl/worksheets/") else []
        for height, width, count in extents:
            if height * width > MOST_EMPTY_CELLS + 2 * count:
                cause = f"has a stray cell: {count:,} values reach to row {height} and column {width}"
                raise InputError(path, cause, "delete it, or copy the table to a new workbook")


def _is_workbook(path: Path) -> bool:
    if not signature(path).startswith(b"PK\x03\x04"):
        return signature(path).startswith(b"\xd0\xcf\x11\xe0")
    with damage_refused(path), zipfile.ZipFile(path) as archive:
        if found := not {"xl/workbook.xml", "content.xml"}.isdisjoint(archive.namelist()):
            _require_compact(path, archive)
        return found


def read_worksheet(path: Path, wanted: str | None, limits: Limits, account: Account) -> pd.DataFrame | None:
    """Typed cells by row number, without empty rows. None if the file is no workbook."""
    if not _is_workbook(path):
        return None
    try:
        with path.open("rb") as stream:
            book = CalamineWorkbook.from_filelike(stream)
        names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        candidates = [name for name in names if wanted is None or fold(name) == fold(wanted)]
        if not candidates:
            raise InputError(path, f"has no worksheet `{wanted}`", f"choose among {listing(names, 20)}")
        for name in [*candidates, candidates[0]]:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            numbered = enumerate(sheet.to_python(), 1 + (sheet.start or [0])[0])
            rows = {number: row for number, row in numbered if row.count("") < len(row)}
            limits.require(path, len(rows), sheet.width)
            if sum(len(row) - row.count("") > 1 for row in list(rows.values())[:HEAD_ROWS]) > 1:
                break
    except CalamineError as error:
        raise InputError(path, "is a damaged or locked workbook", EXPORT_AGAIN) from error
    if len(candidates) > 1:
        account.choose(f"{path.name} was read from its worksheet `{name}`, one of {len(names)}.")
    return pd.DataFrame(list(rows.values()), list(rows), dtype=object)
