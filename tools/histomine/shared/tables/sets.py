"""Which patients are for discovery, and which for validation."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from histomine.shared.tables.cells import clean, is_missing, name_key
from histomine.shared.tables.columns import Column
from histomine.shared.tables.table import Table
from histomine_schemas.errors import InputError

PatientSet = Literal["discovery", "validation"]
IN_THE_OTHER_SET = {"discovery": "in the validation set", "validation": "in the discovery set"}
"""Why a set's cohort lacks the other patients."""
_SETS: dict[str, PatientSet] = {
    **dict.fromkeys(["discovery", "train", "training", "development", "derivation"], "discovery"),
    **dict.fromkeys(["validation", "valid", "val", "test", "testing", "external", "holdout"], "validation"),
}


def marked_sets(
    table: Table, column: Column, rows: Iterable[tuple[str, int]]
) -> list[tuple[str, PatientSet]]:
    """What `column` says in each patient's row, where it isn't empty."""
    marks = []
    for patient, row in rows:
        if found := _SETS.get(name_key(cell := column.cells[row])):
            marks.append((patient, found))
        elif not is_missing(cell):
            cause = f"line {table.lines[row]} has `{clean(cell[:40])}` in the column `{column.name}`"
            raise InputError(table.path, cause, "write discovery or validation there")
    return marks


def one_set_each(source: Path, marks: Iterable[tuple[str, PatientSet]]) -> dict[str, PatientSet]:
    sets: dict[str, PatientSet] = {}
    for patient, mark in marks:
        if sets.setdefault(patient, mark) != mark:
            cause = f"patient {patient} is marked both for discovery and for validation"
            raise InputError(
                source, cause, "put each patient in one set, in the sheet and the clinical table"
            )
    return sets
