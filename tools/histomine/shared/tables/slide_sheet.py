"""The slides of a study, from a sheet or a folder."""

import math
import os
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from histomine.shared.descriptors import files as descriptor_files
from histomine.shared.slides import files as slide_files
from histomine.shared.tables.account import Account
from histomine.shared.tables.cells import clean, fold, is_missing
from histomine.shared.tables.columns import Column
from histomine.shared.tables.identifiers import PATIENT_COLUMNS, is_normal, patient_of, sample_type
from histomine.shared.tables.options import TABLE_OPTIONS, TableOptions
from histomine.shared.tables.reading import read_table
from histomine.shared.tables.table import Table
from histomine_schemas.errors import InputError

SlideSet = Literal["codebook", "analysis"]
_SETS: dict[str, SlideSet | None] = {"codebook": "codebook", "analysis": "analysis", "": None}
_PATH_COLUMNS = ("path", "slide_path", "file_path", "wsi_path", "file", "file_name", "wsi")
_MAX_ID_BYTES = 200  # of a file name's 255, the rest is for suffixes


@dataclass(frozen=True)
class SlideRow:
    """`set` is None for a slide that serves both codebook and analysis. `normal` is by TCGA barcode."""

    slide_id: str
    patient_id: str
    path: Path
    set: SlideSet | None = None
    mpp: float | None = None
    roi: Path | None = None
    normal: bool = False


def slide_id_of(path: Path) -> str:
    files = descriptor_files if descriptor_files.is_descriptor_file(path) else slide_files
    return str(files.default_slide_id(path))


def _identified(path: Path, slide_id: str = "", patient: str = "") -> tuple[str, str, bool]:
    """Slide id, patient id and whether the tissue is normal. A barcode counts wherever it stands."""
    slide_id = slide_id or slide_id_of(path)
    barcode = path.name if sample_type(path.name) and not sample_type(slide_id) else slide_id
    return slide_id, patient_of(patient or barcode), is_normal(barcode) or is_normal(patient)


def _folder_rows(folder: Path) -> Iterator[SlideRow]:
    paths = slide_files.find_slides(folder)
    paths = paths or sorted(filter(descriptor_files.is_descriptor_file, folder.glob("[!.]*")))
    if not paths:
        raise InputError(folder, "holds no slides", "give a folder of slides, or a slide sheet")
    for path in paths:
        slide_id, patient_id, normal = _identified(path)
        yield SlideRow(slide_id, patient_id, path, normal=normal)


def _located(folder: Path, cell: str) -> Path:
    """A sheet made on Windows has backslashes, and macOS spells accents in its own way."""
    plain = cell.replace("\0", "").replace("\\", "/")
    spellings = [plain, cell, unicodedata.normalize("NFC", plain), unicodedata.normalize("NFD", plain)]
    paths = [folder / os.path.expanduser(spelling) for spelling in dict.fromkeys(spellings)]  # noqa: PTH111
    return next(filter(os.path.exists, paths), paths[0])


def _sheet_rows(table: Table, options: TableOptions, need_paths: bool) -> Iterator[SlideRow]:
    empty = Column("", [""] * len(table.lines))
    ids = table.find("slide_id", "slide") or empty
    paths = table.require(*_PATH_COLUMNS) if need_paths or ids is empty else table.find(*_PATH_COLUMNS) or ids
    patients = table.find(*PATIENT_COLUMNS, *filter(None, [options.id])) or empty
    sets, rois = table.find("set") or empty, table.find("roi", "roi_path", "roi_file") or empty
    scales = table.numbers(
        table.find("mpp", "mpp_um", "mpp_µm", "mpp_µm_px") or empty, range(len(table.lines))
    )
    folder = table.path.absolute().parent
    for row, (line, mpp) in enumerate(zip(table.lines, scales, strict=True)):
        if not paths.cells[row]:
            if ids.cells[row] or patients.cells[row]:
                raise InputError(
                    table.path, f"line {line} has no {paths.name}", "fill it in, or delete the row"
                )
            continue
        subset = "" if is_missing(sets.cells[row]) else fold(sets.cells[row])
        if subset not in _SETS:
            cause = f"line {line} has the set `{sets.cells[row]}`"
            raise InputError(table.path, cause, "write codebook or analysis, or leave it empty for both")
        if mpp <= 0 or math.isinf(mpp):
            raise InputError(
                table.path, f"line {line} has an mpp of {mpp:g}", "give µm per pixel, such as 0.25"
            )
        path = _located(folder, paths.cells[row])
        roi = None if is_missing(rois.cells[row]) else _located(folder, rois.cells[row])
        patient = "" if is_missing(patients.cells[row]) else patients.cells[row]
        slide_id, patient_id, normal = _identified(path, clean(ids.cells[row]), patient)
        yield SlideRow(
            slide_id, patient_id, path, _SETS[subset], None if math.isnan(mpp) else mpp, roi, normal
        )


def _check_rows(source: Path, rows: list[SlideRow]) -> None:
    """Outputs are named by slide id, on file systems that may ignore letter case."""
    by_id: dict[str, SlideRow] = {}
    by_file: dict[str, SlideRow] = {}
    for row in rows:
        name = row.slide_id
        if not name.isprintable() or re.search(r"^\.|^$|[/\\]", name) or len(name.encode()) > _MAX_ID_BYTES:
            remedy = f"give a slide_id of up to {_MAX_ID_BYTES} bytes, with no slash and no dot at its start"
            raise InputError(source, f"the slide id `{name[:80]}` cannot be a file name", remedy)
        if by_file.setdefault(os.path.normpath(row.path), row) is not row:
            raise InputError(source, f"lists {row.path} twice", "delete one of the rows")
        if (other := by_id.setdefault(fold(name), row)) is not row:
            shared = (
                f"file name `{row.path.name}`" if other.path.name == row.path.name else f"slide id `{name}`"
            )
            remedy = "give each its own slide_id in a slide sheet, differing in more than letter case"
            raise InputError(source, f"two slides have the {shared}: {other.path} and {row.path}", remedy)


def read_slide_sheet(
    sheet_or_folder: Path, options: TableOptions = TABLE_OPTIONS, *, need_paths: bool = True
) -> list[SlideRow]:
    """The slides, sorted by id, with absolute paths that need not exist.

    Without `need_paths`, a sheet may hold only slide ids and patients.
    """
    if sheet_or_folder.is_dir():
        rows = list(_folder_rows(sheet_or_folder.absolute()))
    elif slide_id_of(sheet_or_folder) != sheet_or_folder.name:
        raise InputError(sheet_or_folder, "is a single slide", "give its folder, or a sheet that lists it")
    else:
        rows = list(_sheet_rows(read_table(sheet_or_folder, options, Account()), options, need_paths))
    if not rows:
        raise InputError(sheet_or_folder, "lists no slides", "fill in its column `path`")
    _check_rows(sheet_or_folder, rows)
    return sorted(rows, key=lambda row: row.slide_id)
