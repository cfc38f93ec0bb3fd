"""The tables, their joins, and the columns and genes that the options name."""

from pathlib import Path

import numpy as np

from histomine.orchestration.runner.options import Study
from histomine.shared.signatures import from_column, from_gene_list
from histomine.shared.statistics.covariates import find_column
from histomine.shared.tables.cells import kept_apart
from histomine.shared.tables.ledger import Ledger
from histomine.shared.tables.reading import read_table
from histomine.shared.tables.slide_sheet import SlideRow
from histomine.shared.tables.study import StudyCheck, check_study
from histomine_schemas.cohort import Block, Cohort, CohortHeader


def _outline(check: StudyCheck) -> Cohort:
    """A cohort with the study's names and no patients, on which the tools' own look-ups can be tried."""
    return Cohort(
        CohortHeader(tool="histomine", tool_version=""),
        patient_id=[],
        image=Block(np.empty((0, 0)), []),
        expression=Block(np.empty((0, len(check.genes))), check.genes) if check.genes else None,
        clinical={column: [] for column in check.clinical_columns},
    )


def _check_columns(study: Study, columns: list[str], clinical: Path) -> None:
    statistics = study.statistics
    named = (*statistics.covariates, *statistics.groups, statistics.strata, statistics.site, statistics.batch)
    for name in filter(None, named):
        find_column(dict.fromkeys(columns, ()), name, clinical)


def check_tables(study: Study, rows: list[SlideRow]) -> list[str]:
    """Raise what the tools would raise later, and return what the user should know."""
    inputs, statistics = study.inputs, study.statistics
    if not inputs.clinical:
        return []
    if not rows:  # the patients are in the feature tables, so the joins are left to cohort-build
        table = read_table(inputs.clinical, study.tables, Ledger(), study.tables.clinical_sheet)
        _check_columns(study, kept_apart([column.name for column in table.columns]), inputs.clinical)
        return []
    check = check_study(rows, inputs.clinical, inputs.expression, study.tables)
    _check_columns(study, check.clinical_columns, inputs.clinical)
    outline = _outline(check)
    if statistics.signature_column:
        from_column(statistics.signature_column, outline, inputs.clinical)
    if inputs.signature:
        return check.lines + from_gene_list(inputs.signature, outline, inputs.clinical).notes
    return check.lines
