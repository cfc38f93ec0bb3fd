"""The steps of cohort-build, from the input files to the cohort file."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path

import numpy as np

from histomine.cohort_build.feature_files import feature_paths, read_features
from histomine.cohort_build.patients import PatientFeatures, by_patient
from histomine.shared.command.provenance import provenance
from histomine.shared.command.threads import thread_map
from histomine.shared.phrases import counted
from histomine.shared.tables.gaps import fill_with_medians
from histomine.shared.tables.ledger import Ledger
from histomine.shared.tables.options import TableOptions
from histomine.shared.tables.slide_sheet import read_slide_sheet
from histomine.shared.tables.study import Study, join_study
from histomine_schemas.cohort import Block, Cohort, CohortHeader, Outcome, write_cohort
from histomine_schemas.errors import InputError
from histomine_schemas.identity import identify


def _widely_measured(image: PatientFeatures, ledger: Ledger) -> PatientFeatures:
    """Without this, the few slides that are fine enough for nuclei would push all the others out."""
    rare = np.isnan(image.values).mean(axis=0) > 0.5
    if rare.all():
        return image
    ledger.exclude("feature", "missing in most patients", compress(image.names, rare))
    return replace(image, values=image.values[:, ~rare], names=list(compress(image.names, ~rare)))


def _measured_patients(path: Path, image: PatientFeatures, limit: float, ledger: Ledger) -> list[str]:
    missing = np.isnan(image.values)
    kept = (missing.sum(axis=1) <= limit * missing.shape[1]) & ~missing.all(axis=1)
    if not kept.any():
        cause = f"every patient lacks over {limit:.0%} of the image features"
        raise InputError(path, cause, "give the same features for all slides, or raise --max-missing")
    ledger.exclude("patient", f"over {limit:.0%} of image features missing", compress(image.patients, ~kept))
    return list(compress(image.patients, kept))


def _image_block(image: PatientFeatures, patients: list[str], ledger: Ledger) -> Block:
    values = image.values[np.isin(image.patients, patients)]
    absent = np.asarray(np.isnan(values).all(axis=0))
    ledger.exclude("feature", "missing in every patient", compress(image.names, absent))
    values = values[:, ~absent]
    if filled := fill_with_medians(values):
        ledger.choose(f"The feature's median was filled in for {counted(filled, 'missing image value')}.")
    return Block(values, list(compress(image.names, ~absent)))


def _outcome(study: Study) -> Outcome | None:
    if not (study.clinical and study.clinical.endpoint):
        return None
    time, event = zip(*(study.clinical.outcomes[patient] for patient in study.patients), strict=True)
    return Outcome(np.array(time), np.array(event))


def _clinical_columns(study: Study) -> dict[str, list[str]]:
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
    ledger = Ledger()
    sheet = read_slide_sheet(slides, options, need_paths=False) if slides else None
    files = read_features(
        paths, {name for row in sheet or () for name in (row.slide_id, row.patient_id)}, options, ledger
    )
    image = _widely_measured(by_patient(files, sheet, ledger), ledger)
    measured = _measured_patients(paths[0], image, options.max_missing, ledger)
    patient_by_slide = {slide: patient for patient, own in image.slides.items() for slide in own}
    study = join_study(measured, patient_by_slide, clinical, expression, options, ledger)
    block = _image_block(image, study.patients, ledger)
    slide_ids = {patient: image.slides[patient] for patient in study.patients if image.slides[patient]}
    areas = np.array(
        [
            sum(image.area_by_slide.get(slide, math.nan) for slide in slide_ids.get(patient, [""]))
            for patient in study.patients
        ]
    )
    endpoint = study.clinical.endpoint if study.clinical else None
    header = CohortHeader(
        **provenance("cohort-build", options, thread_map(identify, inputs)),
        time_unit=study.clinical.time_unit if study.clinical else None,
        endpoint=endpoint.event.name if endpoint else None,
        families={file.header.family: file.header.family_id for file in files if file.header},
        slides=slide_ids,
        exclusions=ledger.exclusions,
        choices=ledger.choices,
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
        *ledger.lines(),
        f"Wrote {output}: {study.summary()}, {counted(len(block.names), 'image feature')}.",
    ]
