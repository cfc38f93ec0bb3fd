"""A table of numbers beside a few columns of labels, for expression and features."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import compress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from histomine.shared.tables.account import Account
from histomine.shared.tables.cells import clean, name_key, readings
from histomine.shared.tables.columns import Column
from histomine.shared.tables.identifiers import PATIENT_COLUMNS, ROW_NAMES, counts_rows
from histomine.shared.tables.options import TableOptions
from histomine.shared.tables.reading import IsText, read_table
from histomine.shared.tables.sources import HEAD_ROWS
from histomine.shared.tables.table import Table
from histomine_schemas.errors import InputError

Values = NDArray[np.float64]


@dataclass(frozen=True)
class Matrix:
    labels: list[Column]
    names: list[str]
    values: Values
    """Rows x names; NaN when missing."""
    positions: list[int]
    """Of each name, among the file's columns."""

    def only(self, kept: NDArray[np.bool_]) -> "Matrix":
        if kept.all():
            return self
        names, positions = list(compress(self.names, kept)), list(compress(self.positions, kept))
        return Matrix(self.labels, names, self.values[:, kept], positions)


def _label_columns(table: Table) -> set[int]:
    """The first column may hold ids such as 007 under any name."""
    names, labels, first_cells = table.names, set(table.text_columns), table.column(0).cells[:HEAD_ROWS]
    last = len(names) - 1
    if not labels and name_key(names[0]) in ROW_NAMES and counts_rows(first_cells):
        labels.add(1)  # row numbers, which would match numeric ids by chance
    ids_follow = any(at == last or (at > 4 and name_key(names[at]) in PATIENT_COLUMNS) for at in labels)
    if not labels or (not ids_follow and all(map(str.isdigit, first_cells))):
        labels.add(0)
    return labels | {at for at in (0, last) if name_key(names[at]) in ROW_NAMES}


def read_matrix(
    path: Path,
    is_label: IsText,
    options: TableOptions,
    account: Account,
    worksheet: str | None = None,
    *,
    skip_lines: Collection[int] = (),
) -> Matrix:
    """`is_label` tells by name the columns that hold no measurements even when they hold numbers."""
    table = read_table(path, options, account, worksheet, is_text=is_label, skip_lines=skip_lines)
    labels = _label_columns(table)
    if not (numbers := [at for at in range(len(table.names)) if at not in labels]):
        remedy = "give a table of ids and numbers, separated by commas or tabs, with one header row"
        raise InputError(path, "has no column of numbers", remedy)
    names = [table.names[at] for at in numbers]
    if 2 * sum(not name.isdigit() and bool(readings(name)) for name in names[:200]) > len(names[:200]):
        raise InputError(path, "begins with numbers, not with column names", "add a header row")
    columns = [Column(each.name, list(map(clean, each.cells))) for each in map(table.column, sorted(labels))]
    return Matrix(columns, names, table.measurements(numbers), numbers)
