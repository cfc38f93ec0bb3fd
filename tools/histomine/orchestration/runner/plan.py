"""Everything that can be checked before a slide is touched."""

import csv
import io
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from histomine.orchestration.runner.arguments import flag, tool_arguments
from histomine.orchestration.runner.options import Study
from histomine.orchestration.runner.table_checks import check_tables
from histomine.shared.command.provenance import provenance
from histomine.shared.descriptors.files import is_descriptor_file
from histomine.shared.slides.files import slide_files
from histomine.shared.tables.slide_sheet import SlideRow, read_slide_sheet
from histomine_schemas.codebook import read_codebook
from histomine_schemas.errors import InputError, UsageError
from histomine_schemas.header import require_file
from histomine_schemas.run_plan import PlannedSlide, RunPlan


def _check_combination(study: Study) -> None:
    inputs, images, statistics = study.inputs, study.images, study.statistics
    faults = {
        "Give either --slides or --features.": not inputs.slides and not inputs.features,
        "--features needs --clinical.": inputs.features and not inputs.clinical,
        "--expression needs --clinical.": inputs.expression and not inputs.clinical,
        "--signature needs --expression.": inputs.signature and not inputs.expression,
        "Give --signature or --signature-column, not both.": inputs.signature and statistics.signature_column,
        "--codebook is used as it is: leave out -k, --k-range and --examples.": inputs.codebook
        and (images.k or images.k_range or inputs.examples),
        "--features are used as they are: leave out --codebook.": inputs.features and inputs.codebook,
    }
    for message, is_at_fault in faults.items():
        if is_at_fault:
            raise UsageError(message)


def _check_files(study: Study, rows: list[SlideRow]) -> None:
    inputs = study.inputs
    for path in inputs.features:
        require_file(path)
    if inputs.codebook:
        read_codebook(inputs.codebook)
    if inputs.examples and not inputs.examples.is_dir():
        raise InputError(inputs.examples, "no such folder", "check the path")
    if inputs.slides and not inputs.features:
        missing = [path for row in rows for path in (row.path, row.roi) if path and not path.exists()]
        if missing:
            cause = f"lists {len(missing)} file(s) that do not exist, such as {missing[0]}"
            raise InputError(inputs.slides, cause, "give paths that are absolute or relative to the sheet")
        if limited := [row.slide_id for row in rows if row.roi and is_descriptor_file(row.path)]:
            cause = f"gives a roi for {limited[0]}, whose descriptors are already made"
            raise InputError(
                inputs.slides, cause, "empty that cell, and limit the region where they are made"
            )


def _planned_slides(study: Study, rows: list[SlideRow]) -> list[PlannedSlide]:
    sets_apart = any(row.set == "codebook" for row in rows)
    return [
        PlannedSlide(
            slide_id=row.slide_id,
            patient_id=row.patient_id,
            path=str(row.path.absolute()),
            files=[str(file.absolute()) for file in slide_files(row.path) if file.exists()],
            roi=str(row.roi.absolute()) if row.roi else None,
            is_descriptors=is_descriptor_file(row.path),
            trains_codebook=row.set == "codebook" or not sets_apart,
            is_analysed=row.set != "codebook" and not row.normal,
            arguments=flag("slide_id", row.slide_id) + flag("mpp", row.mpp or study.images.mpp),
        )
        for row in sorted(rows, key=lambda row: row.slide_id)
    ]


def sheet_rows(study: Study) -> list[SlideRow]:
    inputs = study.inputs
    return (
        read_slide_sheet(inputs.slides, study.tables, need_paths=not inputs.features) if inputs.slides else []
    )


def make_plan(study: Study, locate: Callable[[Path], Path] = Path) -> RunPlan:
    """`locate` says where a path from the sheet can be looked at."""
    _check_combination(study)
    rows = [replace(row, path=locate(row.path), roi=row.roi and locate(row.roi)) for row in sheet_rows(study)]
    _check_files(study, rows)
    slides = _planned_slides(study, rows)
    described = [slide.is_descriptors for slide in slides]
    return RunPlan(
        **provenance("histomine", {}, []),
        slides=slides,
        steps=tool_arguments(study, has_images=not all(described), has_descriptors=any(described)),
        notes=check_tables(study, rows),
    )


def sheet_text(plan: RunPlan) -> str:
    """The slide sheet as `cohort-build` needs it. With no real folders, moving the slides changes nothing."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["path", "slide_id", "patient_id", "set"])
    for slide in plan.slides:
        role = "analysis" if slide.is_analysed else "codebook"
        writer.writerow([f"{slide.slide_id}/{Path(slide.path).name}", slide.slide_id, slide.patient_id, role])
    return text.getvalue()
