"""A file's table: its columns by name, as text or as numbers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from histomine.shared.phrases import listing
from histomine.shared.tables.cells import (
    PLAIN_NUMBER,
    DecimalMark,
    clean,
    decimal_mark,
    is_missing,
    name_key,
    readings,
    typed_text,
)
from histomine.shared.tables.columns import Column, columns_named
from histomine_schemas.errors import InputError


@dataclass(frozen=True)
class Table:
    path: Path
    names: list[str]
    frame: pd.DataFrame
    """Rows by line number, columns by position."""
    text_columns: list[int]
    stated_mark: DecimalMark | None
    usual_mark: DecimalMark | None

    @cached_property
    def lines(self) -> list[int]:
        return self.frame.index.tolist()

    def column(self, at: int) -> Column:
        return Column(self.names[at], list(map(typed_text, self.frame[at].tolist())))

    @cached_property
    def columns(self) -> list[Column]:
        return [each for each in map(self.column, self.text_columns) if each.name or any(each.cells)]

    def find(self, *names: str) -> Column | None:
        """The column with the first of these names that occurs, whatever its case and punctuation."""
        for name in names:
            found = [column for column in self.columns if column.name == name]
            found = found or columns_named(self.columns, [name_key(name)])
            if any(column.cells != found[0].cells for column in found):
                raise InputError(
                    self.path, f"has {len(found)} columns named `{name}`", "rename or delete one"
                )
            if found:
                return found[0]
        return None

    def require(self, name: str, *others: str) -> Column:
        if column := self.find(name, *others):
            return column
        names = listing((column.name for column in self.columns if column.name), 60)
        raise InputError(self.path, f"has no column `{name}`", f"its columns are {names}")

    def mark(self, cells: Sequence[str]) -> DecimalMark | None:
        """The decimal mark for these cells: as stated, else as they prove, else as the table does."""
        if mark := self.stated_mark or decimal_mark(cells) or self.usual_mark:
            return mark
        # Thousands separators would leave some number without one; three fixed decimals leave none.
        signs = {cell[-4:-3] for cell in cells if not is_missing(cell)}
        return "point" if signs == {"."} else "comma" if signs == {","} else None

    def number(self, column: Column, row: int, mark: DecimalMark | None) -> float:
        """NaN when missing. A cell that is no number, or that reads as two, is refused."""
        cell = column.cells[row]
        if mark == "point" and PLAIN_NUMBER.fullmatch(cell):
            return float(cell)
        found = readings(cell)
        if len(set(found.values())) == 1:
            return next(iter(found.values()))
        if found and mark:
            return found[mark]
        if is_missing(cell):
            return np.nan
        where = f"line {self.lines[row]}, column `{column.name}`: `{clean(cell[:40])}`"
        if found:
            cause = f"{where} could be {found['point']:g} or {found['comma']:g}"
            raise InputError(self.path, cause, "give --decimal point or --decimal comma")
        raise InputError(self.path, f"{where} is not a number", "correct the cell, or leave it empty")

    def numbers(self, column: Column, rows: Iterable[int]) -> list[float]:
        mark = self.mark(column.cells)
        return [self.number(column, row, mark) for row in rows]

    def measurements(self, positions: Sequence[int]) -> NDArray[np.float64]:
        """Rows x these columns; NaN when missing."""
        parsed = np.array([dtype.kind in "fiu" for dtype in self.frame.dtypes.iloc[list(positions)]], bool)
        values = np.empty((len(self.frame), len(positions)), order="F")
        for piece in np.array_split(np.flatnonzero(parsed), 8):  # each is copied twice on its way
            values[:, piece] = self.frame.iloc[:, np.take(positions, piece)].to_numpy(float)
        for at in np.flatnonzero(~parsed).tolist():
            values[:, at] = self.numbers(self.column(positions[at]), range(len(values)))
        return values
