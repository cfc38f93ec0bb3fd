"""The steps of cohort-build, from the input files to the cohort file."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from histomine.cohort_build.feature_files import feature_paths, read_features
from histomine.cohort_build.patients import slide_table
from histomine.shared.command.provenance import provenance
from histomine.shared.command.threads import thread_map
from histomine.shared.phrases import counted
from histomine.shared.tables.account import Account
from histomine.shared.tables.gaps import with_medians
from histomine.shared.tables.options import TableOptions
from histomine.shared.tables.slide_sheet import read_slide_sheet
from histomine.shared.tables.study import Joined, join_study
from histomine_schemas.cohort import Block, Cohort, CohortHeader, Outcome, write_cohort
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


def _image_block(image: pd.DataFrame, account: Account) -> Block:
    absent = image.isna().all()
    account.exclude("feature", "missing in every patient", image.columns[absent])
    return Block(with_medians(image.loc[:, ~absent], "feature", account), list(image.columns[~absent]))


def _outcome(study: Joined) -> Outcome | None:
    if not (study.clinical and study.clinical.endpoint):
        return None
    time, event = zip(*(study.clinical.outcomes[patient] for patient in study.patients), strict=True)
    return Outcome(np.array(time), np.array(event))


def _clinical_columns(study: Joined) -> dict[str, list[str]]:
    if not study.clinical:
        return {}
    columns = zip(*(study.clinical.rows[patient] for patient in study.patients), strict=True)
    return dict(zip(study.clinical.names, map(list, columns), strict=True))


def build_cohort(
    features: Sequence[Path],
    slides: Path | None,
    clinical: Path | None,
    expression: Path | None,
    options: TableOptions,
    output: Path,
) -> list[str]:
    """Write the cohort, and return the lines that tell the user what it holds."""
    paths = feature_paths(features)
    inputs = [*paths, *(path for path in (slides, clinical, expression) if path and not path.is_dir())]
    account = Account()
    sheet = read_slide_sheet(slides, options, need_paths=False) if slides else None
    files = read_features(
        paths, {name for row in sheet or () for name in (row.slide_id, row.patient_id)}, options, account
    )
    table = slide_table(files, sheet, account)
    image = _measured(paths[0], table.by_patient(), options.max_missing, account)
    slide_ids = table.slides()
    patient_by_slide = {slide: patient for patient, own in slide_ids.items() for slide in own}
    study = join_study(image.index, patient_by_slide, clinical, expression, options, account)
    block = _image_block(image.loc[study.patients], account)
    areas = table.patient_area_mm2().reindex(study.patients).to_numpy(float)
    endpoint = study.clinical.endpoint if study.clinical else None
    header = CohortHeader(
        **provenance("cohort-build", options, thread_map(identify, inputs)),
        time_unit=study.clinical.time_unit if study.clinical else None,
        endpoint=endpoint.event.name if endpoint else None,
        families={file.header.family: file.header.family_id for file in files if file.header},
        slides={patient: slide_ids[patient] for patient in study.patients if patient in slide_ids},
        exclusions=account.exclusions,
        choices=account.choices,
    )
    cohort = Cohort(
        header=header,
        patient_id=study.patients,
        image=block,
        outcome=_outcome(study),
        expression=Block(study.expression.values, study.expression.genes) if study.expression else None,
        clinical=_clinical_columns(study),
        tissue_area_mm2=None if np.isnan(areas).all() else areas,
        block_by_feature={
            name: block
            for file in {file.names: file for file in files}.values()
            for name, block in file.block_by_feature().items()
        },
    )
    write_cohort(output, cohort)
    return [
        *account.lines(),
        f"Wrote {output}: {study.summary()}, {counted(len(block.names), 'image feature')}.",
    ]
