"""The steps of cohort-build, from the input files to the cohort file."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pandas as pd

from histomine.cohort_build.copies import without_copies
from histomine.cohort_build.feature_files import (
    block_by_feature,
    feature_origins,
    feature_paths,
    read_features,
)
from histomine.cohort_build.placement import implied_sheet, place_rows
from histomine.cohort_build.slide_table import slide_table
from histomine.cohort_build.stage import closing_lines
from histomine.cohort_build.variables import clinical_columns, expression_block, image_block, outcomes_of
from histomine.shared.command.provenance import provenance
from histomine.shared.command.threads import thread_map
from histomine.shared.tables.account import Account
from histomine.shared.tables.gdc import find_sample_sheet
from histomine.shared.tables.options import TableOptions
from histomine.shared.tables.sets import PatientSet
from histomine.shared.tables.slide_sheet import read_slide_sheet
from histomine.shared.tables.study import join_study
from histomine.shared.tables.study_slides import completed_slides
from histomine_schemas.cohort import (
    Cohort,
    CohortHeader,
    FurtherEndpoint,
    write_cohort,
)
from histomine_schemas.errors import InputError
from histomine_schemas.identity import identify


def _measured(path: Path, image: pd.DataFrame, limit: float, account: Account) -> pd.DataFrame:
    """Rare features go first, or the few slides that are fine enough for nuclei would push the others out."""
    if not (rare := image.isna().mean() > 0.5).all():
        account.exclude("feature", "missing in most patients", image.columns[rare])
        image = image.loc[:, ~rare]
    missing = image.isna().mean(axis=1)
    kept = (missing <= limit) & (missing < 1)
    if not kept.any():
        cause = f"every patient lacks over {limit:.0%} of the image features"
        raise InputError(path, cause, "give the same features for all slides, or raise --max-missing")
    account.exclude("patient", f"over {limit:.0%} of image features missing", image.index[~kept])
    return image[kept]


def build_cohort(
    features: Sequence[Path],
    slides: Path | None,
    clinical: Path | None,
    expression: Path | None,
    options: TableOptions,
    subset: PatientSet,
    output: Path,
) -> list[str]:
    """Write the cohort, and return the lines that tell the user what it holds."""
    paths, account = feature_paths(features), Account()
    sheet = read_slide_sheet(slides, options, need_paths=False) if slides else []
    sheet = completed_slides(sheet, clinical, options, account)
    files = read_features(
        paths, {name for row in sheet for name in (row.slide_id, row.patient_id)}, options, account
    )
    sheet, origins = sheet or implied_sheet(files, clinical, options, account), feature_origins(files)
    table = slide_table(list(zip(files, place_rows(files, sheet, account), strict=True)))
    measured = _measured(paths[0], table.by_patient(), options.max_missing, account)
    patient_by_slide = {slide: patient for patient, own in table.slides().items() for slide in own}
    study = join_study(
        measured.index, patient_by_slide, clinical, expression, options, account, sheet=sheet, subset=subset
    )

    earlier = [
        each for each in measured.index if subset == "validation" and study.set_of(each) == "discovery"
    ]
    table = without_copies(table, origins, study.patients, earlier, account)
    if table.values.empty:
        raise InputError(
            paths[0], "has only copies of discovery slides for validation", "mark other patients"
        )
    account.choices += table.averaging()
    image = table.by_patient()[measured.columns]
    study = replace(
        study, patients=list(image.index), expression=study.expression and study.expression.only(image.index)
    )
    block = image_block(
        paths[0], image, [name for name, file in origins.items() if not file.family], study, account
    )
    genes = expression_block(study, account)

    endpoints = study.clinical.endpoints if study.clinical else []
    outcomes = list(outcomes_of(study).values())
    areas = np.asarray(table.patient_area_mm2().reindex(study.patients), np.float64)
    tables = (
        slides,
        clinical,
        find_sample_sheet(expression) if expression and expression.is_dir() else expression,
    )
    inputs = thread_map(identify, [*paths, *(path for path in tables if path and not path.is_dir())])
    header = CohortHeader(
        **provenance("cohort-build", asdict(options) | {"set": subset}, inputs),
        time_unit=endpoints[0].unit if endpoints else None,
        endpoint=endpoints[0].name if endpoints else None,
        further_endpoints=[FurtherEndpoint(name=each.name, time_unit=each.unit) for each in endpoints[1:]],
        families={file.family: file.family_id for file in files if file.family},
        slides=table.slides(),
        exclusions=account.exclusions,
        choices=account.choices,
        cautions=account.cautions,
    )
    cohort = Cohort(
        header=header,
        patient_id=study.patients,
        image=block,
        outcome=outcomes[0] if outcomes else None,
        expression=genes,
        clinical=clinical_columns(study),
        tissue_area_mm2=None if np.isnan(areas).all() else areas,
        block_by_feature=block_by_feature(origins),
        further_outcomes=outcomes[1:],
    )
    write_cohort(output, cohort)
    return [*replace(account, cautions=[]).lines(), *closing_lines(output)]
