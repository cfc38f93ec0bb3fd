"""What the clinical table adds to the slides: their patients, kinds of tissue and sets."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PureWindowsPath

from histomine.shared.phrases import counted
from histomine.shared.tables.account import Account
from histomine.shared.tables.cells import clean, is_missing
from histomine.shared.tables.clinical import match_rows
from histomine.shared.tables.columns import Column, columns_named
from histomine.shared.tables.identifiers import SAMPLE_COLUMNS, SLIDE_COLUMNS, patient_column, patient_of
from histomine.shared.tables.options import TableOptions
from histomine.shared.tables.reading import read_table
from histomine.shared.tables.slide_sheet import SlideRow, settled, slide_id_of
from histomine.shared.tables.specimens import PRIMARY, Specimen, row_specimens
from histomine.shared.tables.table import Table
from histomine_schemas.errors import InputError, UsageError


def _rows_by_slide(column: Column) -> dict[str, list[int]]:
    """A cell holds the slide's id or its file."""
    rows = defaultdict(list)
    for row, cell in enumerate(column.cells):
        for name in {clean(cell), clean(slide_id_of(Path(PureWindowsPath(cell).name or cell)))}:
            rows[name].append(row)
    return rows


def _described(
    slides: Sequence[SlideRow], table: Table, options: TableOptions, account: Account
) -> list[SlideRow]:
    persons = table.require(options.id) if options.id else patient_column(table.columns)
    named = set(persons.cells if persons else ())
    listings = [_rows_by_slide(column) for column in columns_named(table.columns, SLIDE_COLUMNS)]
    # A slide that bears a patient's id is not the sample that happens to have the same number.
    listings += [
        {name: rows for name, rows in _rows_by_slide(column).items() if name not in named}
        for column in columns_named(table.columns, SAMPLE_COLUMNS)
    ]
    specimens = row_specimens(table.columns) if listings else []
    described = []
    for slide in slides:
        names = (slide.slide_id, clean(slide_id_of(slide.path)))
        rows = next((listing[name] for listing in listings for name in names if name in listing), [])
        kinds = [slide.specimen, *sorted(specimens[row] for row in rows)[:1]]
        specimen = Specimen(max(kind.code for kind in kinds), any(kind.frozen for kind in kinds))
        patients = {slide.patient_id}
        if persons and slide.patient_id == slide.slide_id:
            patients = {
                patient_of(persons.cells[row]) for row in rows if not is_missing(persons.cells[row])
            } or patients
        if len(patients) > 1:
            cause = f"gives the slide {slide.slide_id} to the patients {min(patients)} and {max(patients)}"
            raise InputError(table.path, cause, "give each slide its patient_id in a slide sheet (--slides)")
        described.append(replace(slide, patient_id=patients.pop(), specimen=specimen))
    moved = sum(old.patient_id != new.patient_id for old, new in zip(slides, described, strict=True))
    if moved and persons:
        account.choose(
            f"The patients of {counted(moved, 'slide')} are from the clinical column `{persons.name}`."
        )
    return described


def completed_slides(
    slides: Sequence[SlideRow], clinical: Path | None, options: TableOptions, account: Account
) -> list[SlideRow]:
    """The slides as the study uses them, sorted by id. Without a sheet, make them with `slide_row`."""
    if not (clinical and slides):
        return settled(Path(), slides, {})
    table = read_table(clinical, options, Account(), options.clinical_sheet)
    slides = _described(slides, table, options, account)
    if not options.set_column:
        return settled(clinical, slides, {})
    matched = match_rows(table, {slide.patient_id for slide in slides}, options, Account())
    return settled(clinical, slides, matched.sets(options.set_column))


def analysis_slides(rows: Sequence[SlideRow], account: Account) -> list[SlideRow]:
    """The slides that may enter a cohort."""
    kept = [row for row in rows if row.is_analysed]
    if not kept:
        raise UsageError(
            "Every slide is in the codebook set or is normal tissue, so none is left to analyse."
        )
    left_out = defaultdict(list)
    for row in rows:
        if not row.is_analysed:
            left_out[row.left_out or "in the codebook set"].append(row.slide_id)
    for reason, ids in sorted(left_out.items()):
        account.exclude("slide", reason, ids)
    others = {row.patient_id for row in rows} - {row.patient_id for row in kept}
    account.exclude("patient", "has only codebook or normal slides", others)
    specimens = {row.patient_id: row.specimen for row in kept}.values()
    counts = {
        "frozen": sum(each.frozen for each in specimens),
        "not the primary tumour": sum(each.code > PRIMARY for each in specimens),
    }
    for kind, count in counts.items():
        if 0 < count < len(specimens):
            account.choose(f"For {count} of the patients the only tissue is {kind}, and it was used.")
    return kept
