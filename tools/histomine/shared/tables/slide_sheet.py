"""The slides of a study, from a sheet or a folder."""

import math
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, get_args

from histomine.shared.descriptors import files as descriptor_files
from histomine.shared.slides import files as slide_files
from histomine.shared.tables.account import Account
from histomine.shared.tables.cells import clean, fold, is_missing, name_key
from histomine.shared.tables.columns import Column
from histomine.shared.tables.identifiers import PATIENT_COLUMNS, patient_of, sample_type
from histomine.shared.tables.options import TABLE_OPTIONS, TableOptions
from histomine.shared.tables.reading import read_table
from histomine.shared.tables.sets import PatientSet, one_set_each
from histomine.shared.tables.specimens import Specimen, specimen_of, type_columns, unlike, why_normal
from histomine.shared.tables.table import Table
from histomine_schemas.errors import InputError

SlideSet = Literal["codebook", "analysis", "discovery", "validation"]
_SETS: dict[str, SlideSet | None] = {name: name for name in get_args(SlideSet)} | {"": None}
_PATH_COLUMNS = ("path", "slide_path", "file_path", "wsi_path", "file", "file_name", "wsi")
_DESCRIPTOR_COLUMNS = ("descriptors", "descriptors_path", "embeddings", "embedding")
_OUR_OTHER_FILES = (".prep.h5", ".map.h5", ".gallery.h5")
_MAX_ID_BYTES = 200  # of a file name's 255, the rest is for suffixes


@dataclass(frozen=True)
class SlideRow:
    slide_id: str
    patient_id: str
    path: Path
    set: SlideSet | None = None
    """As the sheet has it."""
    mpp: float | None = None
    roi: Path | None = None
    descriptors: Path | None = None
    """Another program's embeddings of the slide at `path`."""
    specimen: Specimen = Specimen()  # noqa: RUF009
    left_out: str = ""
    """Why the slide is unlike the tissue that the study is about."""
    for_validation: bool = False
    """Whether the patient is in the validation set, by any of their slides or by the clinical table."""

    @property
    def normal(self) -> bool:
        return self.specimen.is_normal

    @property
    def is_analysed(self) -> bool:
        return self.set != "codebook" and not self.left_out

    @property
    def trains_codebook(self) -> bool:
        return not self.for_validation and (
            self.set == "codebook" or (self.set != "analysis" and not self.left_out)
        )


def slide_id_of(path: Path) -> str:
    files = descriptor_files if descriptor_files.is_descriptor_file(path) else slide_files
    return str(files.default_slide_id(path))


def slide_row(
    path: Path, slide_id: str = "", patient: str = "", descriptions: Sequence[str] = ()
) -> SlideRow:
    """With the defaults for what is empty. A TCGA barcode counts wherever it stands."""
    slide_id = slide_id or slide_id_of(path)
    barcode = path.name if sample_type(path.name) and not sample_type(slide_id) else slide_id
    specimen = specimen_of([barcode, patient], descriptions)
    return SlideRow(slide_id, patient_of(patient or barcode), path, specimen=specimen)


def _embeddings(folder: Path, paths: Iterable[Path]) -> list[Path]:
    """Without what a run has put among them: its results folder, and its links to them as `ID.desc.h5`."""
    found = [
        path
        for path in filter(descriptor_files.is_descriptor_file, paths)
        if not path.name.endswith(_OUR_OTHER_FILES)
        and not any(
            (folder / parent / ".ledger").exists() for parent in path.relative_to(folder).parents[:-1]
        )
    ]
    foreign = {_file_key(path) for path in found if not path.name.endswith(".desc.h5")}
    originals = {_file_key(path) for path in found if not path.is_symlink()}

    def is_our_link(path: Path) -> bool:
        key = _file_key(path)
        return path.name.endswith(".desc.h5") and (key in foreign or (path.is_symlink() and key in originals))

    return sorted(path for path in found if not is_our_link(path))


def _folder_rows(folder: Path) -> list[SlideRow]:
    paths = slide_files.find_slides(folder)
    pictures = [path for path in paths if path.suffix.lower() in (".jpg", ".jpeg", ".png")]
    if 2 * sum(path.with_suffix(".h5").exists() for path in pictures) > len(pictures):
        paths = sorted(set(paths) - set(pictures))  # thumbnails, as STAMP writes beside its embeddings
    # In patches/, TRIDENT and CLAM keep files of positions alone.
    deeper = (path for path in folder.rglob("[!.]*") if path.parent.name != "patches")
    paths = paths or _embeddings(folder, folder.glob("[!.]*")) or _embeddings(folder, deeper)
    if not paths:
        raise InputError(folder, "holds no slides", "give a folder of slides, or a slide sheet")
    return list(map(slide_row, paths))


def _located(folder: Path, cell: str) -> Path:
    """A sheet made on Windows has backslashes, and macOS spells accents in its own way."""
    plain = cell.replace("\0", "").replace("\\", "/")
    spellings = [plain, cell, unicodedata.normalize("NFC", plain), unicodedata.normalize("NFD", plain)]
    paths = [folder / os.path.expanduser(spelling) for spelling in dict.fromkeys(spellings)]  # noqa: PTH111
    return next(filter(os.path.exists, paths), paths[0])


def _sheet_rows(table: Table, options: TableOptions, need_paths: bool) -> Iterator[SlideRow]:
    empty = Column("", [""] * len(table.lines))
    ids = table.find("slide_id", "slide") or empty
    embeddings = table.find(*_DESCRIPTOR_COLUMNS) or empty
    stand_in = embeddings if embeddings is not empty or need_paths else ids
    paths = table.require(*_PATH_COLUMNS) if stand_in is empty else table.find(*_PATH_COLUMNS) or stand_in
    patients = table.find(*PATIENT_COLUMNS, *filter(None, [options.id])) or empty
    kinds = type_columns(table.columns)
    sets, rois = table.find("set") or empty, table.find("roi", "roi_path", "roi_file") or empty
    scales = table.numbers(
        table.find("mpp", "mpp_um", "mpp_µm", "mpp_µm_px") or empty, range(len(table.lines))
    )
    folder = table.path.absolute().parent
    for row, (line, mpp) in enumerate(zip(table.lines, scales, strict=True)):
        descriptors = None if is_missing(embeddings.cells[row]) else _located(folder, embeddings.cells[row])
        if not (path := _located(folder, paths.cells[row]) if paths.cells[row] else descriptors):
            if ids.cells[row] or patients.cells[row]:
                raise InputError(
                    table.path, f"line {line} has no {paths.name}", "fill it in, or delete the row"
                )
            continue
        subset = "" if is_missing(sets.cells[row]) else name_key(sets.cells[row])
        if subset not in _SETS:
            cause = f"line {line} has the set `{clean(sets.cells[row])}`"
            raise InputError(
                table.path, cause, "write codebook, analysis, discovery or validation, or leave it empty"
            )
        if mpp <= 0 or math.isinf(mpp):
            raise InputError(
                table.path, f"line {line} has an mpp of {mpp:g}", "give µm per pixel, such as 0.25"
            )
        if descriptors == path:
            descriptors = None
        elif descriptors and (
            descriptor_files.is_descriptor_file(path) or not descriptor_files.is_descriptor_file(descriptors)
        ):
            cause = f"line {line} has `{path.name}` as its path and `{descriptors.name}` as its descriptors"
            raise InputError(
                table.path, cause, "give the slide as the path, and its .h5 file as the descriptors"
            )
        roi = None if is_missing(rois.cells[row]) else _located(folder, rois.cells[row])
        patient = "" if is_missing(patients.cells[row]) else patients.cells[row]
        slide = slide_row(path, clean(ids.cells[row]), patient, [column.cells[row] for column in kinds])
        yield replace(
            slide, set=_SETS[subset], mpp=None if math.isnan(mpp) else mpp, roi=roi, descriptors=descriptors
        )


def _file_key(path: Path) -> object:
    """Equal for links to one file. Some network drives number no files."""
    with suppress(OSError):
        if (status := path.stat()).st_ino:
            return status.st_dev, status.st_ino
    return os.path.normpath(path)


def _check_rows(source: Path, rows: list[SlideRow]) -> None:
    """Outputs are named by slide id, on file systems that may ignore letter case."""
    by_id: dict[str, SlideRow] = {}
    by_file: dict[object, Path] = {}
    for row in rows:
        name = row.slide_id
        if not name.isprintable() or re.search(r"^\.|^$|[/\\]", name) or len(name.encode()) > _MAX_ID_BYTES:
            remedy = f"give a slide_id of up to {_MAX_ID_BYTES} bytes, with no slash and no dot at its start"
            raise InputError(source, f"the slide id `{name[:80]}` cannot be a file name", remedy)
        for path in filter(None, (row.path, row.descriptors)):
            if (first := by_file.setdefault(_file_key(path), path)) is not path:
                link = "" if first == path else f", the second time as {path}"
                raise InputError(source, f"lists {first} twice{link}", "keep one, so that it counts once")
        if (other := by_id.setdefault(fold(name), row)) is not row:
            shared = (
                f"file name `{row.path.name}`" if other.path.name == row.path.name else f"slide id `{name}`"
            )
            remedy = "give each its own slide_id in a slide sheet, differing in more than letter case"
            raise InputError(source, f"two slides have the {shared}: {other.path} and {row.path}", remedy)


def settled(source: Path, rows: Sequence[SlideRow], sets: Mapping[str, PatientSet]) -> list[SlideRow]:
    """Sorted by id, with what a patient's slides decide together: their set, and which are unlike."""
    marks = [(row.patient_id, row.set) for row in rows if row.set in ("discovery", "validation")]
    sets = one_set_each(source, [*marks, *sets.items()])
    reasons = {row.slide_id: why_normal([row.slide_id, row.path.name]) for row in rows if row.normal}
    rest = [row for row in rows if row.set != "codebook" and not row.normal]
    found = unlike((row.patient_id, row.slide_id, row.specimen) for row in rest)
    reasons |= {rest[at].slide_id: reason for at, reason in found.items()}
    return [
        replace(
            row,
            left_out=reasons.get(row.slide_id, ""),
            for_validation=sets.get(row.patient_id) == "validation",
        )
        for row in sorted(rows, key=lambda row: row.slide_id)
    ]


def read_slide_sheet(
    sheet_or_folder: Path, options: TableOptions = TABLE_OPTIONS, *, need_paths: bool = True
) -> list[SlideRow]:
    """The slides, sorted by id, with absolute paths that need not exist.

    Without `need_paths`, a sheet may hold only slide ids and patients.
    """
    if sheet_or_folder.is_dir():
        rows = _folder_rows(sheet_or_folder.absolute())
    elif slide_id_of(sheet_or_folder) != sheet_or_folder.name:
        raise InputError(sheet_or_folder, "is a single slide", "give its folder, or a sheet that lists it")
    else:
        rows = list(_sheet_rows(read_table(sheet_or_folder, options, Account()), options, need_paths))
    if not rows:
        raise InputError(sheet_or_folder, "lists no slides", "fill in its column `path`")
    _check_rows(sheet_or_folder, rows)
    return settled(sheet_or_folder, rows, {})
