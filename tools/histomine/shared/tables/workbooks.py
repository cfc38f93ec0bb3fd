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
    damage_refused,
    most_unpacked_bytes,
    require_within,
    signature,
)
from histomine_schemas.errors import InputError

_FILLED_CELL = re.compile(rb'c r="([A-Z]{1,3})(\d+)"[^>]*(?<!/)>')
_MOST_EMPTY_CELLS = 10_000_000


def _require_compact(path: Path, archive: zipfile.ZipFile) -> None:
    """The library allots memory to every cell up to the farthest, and ends the process if there is none."""
    size = sum(member.file_size for member in archive.infolist())
    require_within(path, size, most_unpacked_bytes(path), "unpacked bytes, at its packed size")
    for name in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, archive.namelist()):
        letters, last, count = {b"A"}, 0, 0
        with archive.open(name) as stream:
            while cells := _FILLED_CELL.findall(stream.read(1 << 24) + stream.readline(1 << 10)):
                letters |= {column for column, _ in cells}
                last, count = max(last, int(cells[-1][1])), count + len(cells)
        column = max(letters, key=lambda text: (len(text), text))
        width = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(column)))
        if width * last > _MOST_EMPTY_CELLS + 2 * count:
            cause = f"has a stray cell: {count:,} cells reach to column {column.decode()} and row {last}"
            raise InputError(path, cause, "delete it, or copy the table to a new workbook")


def _is_workbook(path: Path) -> bool:
    if not signature(path).startswith(b"PK\x03\x04"):
        return signature(path).startswith(b"\xd0\xcf\x11\xe0")
    with damage_refused(path), zipfile.ZipFile(path) as archive:
        if found := not {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}.isdisjoint(archive.namelist()):
            _require_compact(path, archive)
        return found


def read_worksheet(path: Path, wanted: str | None, max_cells: int, account: Account) -> pd.DataFrame | None:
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
            require_within(path, sheet.height * sheet.width, max_cells, "cells")
            numbered = enumerate(sheet.to_python(), 1 + (sheet.start or [0])[0])
            rows = {number: row for number, row in numbered if row.count("") < len(row)}
            if sum(len(row) - row.count("") > 1 for row in list(rows.values())[:HEAD_ROWS]) > 1:
                break
    except CalamineError as error:
        raise InputError(path, "is a damaged or locked workbook", EXPORT_AGAIN) from error
    if len(candidates) > 1:
        account.choose(f"{path.name} was read from its worksheet `{name}`, one of {len(names)}.")
    return pd.DataFrame(list(rows.values()), list(rows), dtype=object)
