"""Everything that can be checked before a slide is touched, and the jobs that follow."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from histomine.orchestration.planning.arguments import flag, shared_arguments
from histomine.orchestration.planning.graph import stages
from histomine.orchestration.planning.table_checks import check_tables, table_options
from histomine.shared.command.app import paths_in
from histomine.shared.command.provenance import provenance
from histomine.shared.command.stage import Draft
from histomine.shared.descriptors.files import is_descriptor_file
from histomine.shared.slides.files import slide_files
from histomine.shared.tables.cells import kept_apart
from histomine.shared.tables.slide_sheet import SlideRow, read_slide_sheet
from histomine_schemas.errors import InputError, UsageError
from histomine_schemas.jobs import File, Job
from histomine_schemas.run_plan import Adopted, PlannedSlide, RunPlan

Options = Mapping[str, Any]

_NEEDS = {
    "features": "clinical",
    "expression": "clinical",
    "signature": "expression",
    "gene_sets": "expression",
    "gene_map": "gene_sets",
    "labels": "clinical",
    "endpoints": "clinical",
    "set_column": "clinical",
    "fold_column": "clinical",
}


def require_present(paths: Iterable[Path]) -> None:
    for path in paths:
        if not path.exists():
            raise InputError(path, "no such file or folder", "check the path")


def _check_options(options: Options) -> None:
    if not options.keys() & {"slides", "features"}:
        raise UsageError("Give either --slides or --features.")
    for name, needed in _NEEDS.items():
        if name in options and needed not in options:
            raise UsageError(f"--{name.replace('_', '-')} needs --{needed}.")
    for name in ("codewords", "geojson"):
        if name in options and "features" in options:
            raise UsageError(f"--{name} acts where features are made: leave out --features.")
    if {"signature", "signature_column"} <= options.keys():
        raise UsageError("Give --signature or --signature-column, not both.")
    require_present(paths_in(list(options.values())))


def _check_slide_files(sheet: Path, rows: list[SlideRow]) -> None:
    if missing := [path for path in paths_in(rows) if not path.exists()]:
        cause = f"lists {len(missing)} file(s) that do not exist, such as {missing[0]}"
        raise InputError(sheet, cause, "give paths that are absolute or relative to the sheet")
    if limited := [row.slide_id for row in rows if row.roi and is_descriptor_file(row.path)]:
        cause = f"gives a roi for {limited[0]}, whose descriptors are already made"
        raise InputError(sheet, cause, "empty that cell, and limit the region where they are made")


def _planned_slides(rows: list[SlideRow]) -> list[PlannedSlide]:
    return [
        PlannedSlide(
            slide_id=row.slide_id,
            patient_id=row.patient_id,
            path=str(row.path),
            files=[str(file) for file in slide_files(row.path) if file.exists()],
            roi=str(row.roi) if row.roi else None,
            is_descriptors=is_descriptor_file(row.path),
            descriptors=str(row.descriptors) if row.descriptors else None,
            trains_codebook=row.trains_codebook,
            is_analysed=row.is_analysed,
            arguments=flag("slide_id", row.slide_id) + flag("mpp", row.mpp),
        )
        for row in sorted(rows, key=lambda row: row.slide_id)
    ]


def sheet_rows(options: Options) -> list[SlideRow]:
    if "slides" not in options:
        return []
    return read_slide_sheet(options["slides"], table_options(options), need_paths="features" not in options)


def _located(row: SlideRow, locate: Callable[[Path], Path]) -> SlideRow:
    paths: dict[str, Any] = {name: locate(path) for name, path in vars(row).items() if isinstance(path, Path)}
    return replace(row, **paths)


def _sheet(given: Path, rows: list[SlideRow]) -> File:
    """For `cohort-build`, which opens no slide. A folder becomes a sheet of its files' names."""
    if not given.is_dir():
        return File("given", str(given), "--slides")
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([["path"], *([row.path.name] for row in rows)])
    return File("text", "slides.csv", "--slides", text.getvalue())


def _endpoints(names: list[str]) -> dict[str, tuple[str, ...]]:
    """The first is the tools' default, and its results lie at the top."""
    flags: dict[str, tuple[str, ...]] = {"": ()} if names else {}
    folders = kept_apart([re.sub(r"[^\w-]", "_", name) for name in names[1:]])
    return flags | {
        f"endpoints/{each}/": (f"--endpoint={name}",) for each, name in zip(folders, names[1:], strict=True)
    }


def _jobs(draft: Draft, steps: dict[str, list[str]]) -> Iterator[Job]:
    for draft.stage in stages().values():
        if jobs := list(draft.stage.jobs(draft)):
            shared = shared_arguments(draft, jobs[0])
            steps[draft.stage.name] = [word for word in shared if isinstance(word, str)]
            yield from (replace(job, arguments=(*job.arguments, *shared)) for job in jobs)


def make_plan(options: Options, locate: Callable[[Path], Path] = Path.absolute) -> RunPlan:
    """`locate` says where a path of the user's can be looked at."""
    _check_options(options)
    rows = [_located(row, locate) for row in sheet_rows(options)]
    if "features" not in options:
        _check_slide_files(options["slides"], rows)
    check = check_tables(options, rows)
    slides, steps = _planned_slides(check.slides), dict[str, list[str]]()
    draft = Draft(
        options,
        slides=[] if "features" in options else slides,
        sheet=_sheet(locate(options["slides"]), rows) if rows else None,
        endpoints=_endpoints(check.endpoints),
        has_validation=check.has_validation,
        locate=locate,
    )
    jobs = list(_jobs(draft, steps))
    # The sheet is an input too, though no job reads it.
    header = provenance(
        "histomine",
        {"slides": str(locate(options["slides"]))} if rows and not options["slides"].is_dir() else {},
        [],
    )
    adopted = {
        name: Adopted(address=str(path), stage=stage.name, as_link=stage.scope == "slide")
        for name, (path, stage) in draft.adopted.items()
    }
    return RunPlan(**header, slides=slides, steps=steps, notes=check.lines, jobs=jobs, adopted=adopted)


def given_addresses(plan: RunPlan) -> set[str]:
    """Every file and folder of the user's that the study names."""
    read = {file.name for job in plan.jobs for file in job.files if file.role == "given"}
    return read | {each.address for each in plan.adopted.values()} | set(map(str, plan.parameters.values()))
