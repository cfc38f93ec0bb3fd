"""The tables, their joins, and the columns and genes that the options name."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np

from histomine.orchestration.planning.graph import stages
from histomine.shared.signatures import from_column, from_gene_list
from histomine.shared.statistics.covariates import find_column
from histomine.shared.tables.options import TableOptions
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


def table_options(options: Mapping[str, Any]) -> TableOptions:
    return TableOptions(
        **{each.name: options[each.name] for each in fields(TableOptions) if each.name in options}
    )


def _check_columns(options: Mapping[str, Any], columns: list[str]) -> None:
    for option in {name for stage in stages().values() for name in stage.names_columns} & options.keys():
        value = options[option]
        for name in [value] if isinstance(value, str) else value:
            if (option, name.casefold()) != ("site", "none"):
                find_column(dict.fromkeys(columns, ()), name, options["clinical"])


def check_tables(options: Mapping[str, Any], rows: list[SlideRow]) -> StudyCheck:
    """Raise what the tools would raise later. Without rows, the joins are left to cohort-build."""
    if not (clinical := options.get("clinical")):
        return StudyCheck(lines=[], slides=rows, clinical_columns=[], genes=[], endpoints=[], sets={})
    check = check_study(rows, clinical, options.get("expression"), table_options(options))
    _check_columns(options, check.clinical_columns)
    if rows and "signature_column" in options:
        from_column(options["signature_column"], _outline(check), clinical)
    if rows and "signature" in options:
        check.lines.extend(from_gene_list(options["signature"], _outline(check), clinical).notes)
    return check
