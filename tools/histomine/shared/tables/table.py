"""A table of text, for slide sheets and clinical data."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from histomine.shared.phrases import counted, listing
from histomine.shared.tables.cells import name_key
from histomine.shared.tables.layout import Layout, open_layout
from histomine.shared.tables.ledger import Ledger
from histomine.shared.tables.options import TableOptions
from histomine_schemas.errors import InputError

MAX_CELLS = 20_000_000


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    cells: list[str]


def columns_named(columns: Iterable[Column], keys: Sequence[str]) -> list[Column]:
    """The columns whose `name_key` is among `keys`, in the order of `keys`."""
    found = [column for column in columns if name_key(column.name) in keys]
    return sorted(found, key=lambda column: keys.index(name_key(column.name)))


@dataclass(frozen=True)
class Table:
    layout: Layout
    columns: list[Column]
    lines: list[int]

    @property
    def path(self) -> Path:
        return self.layout.path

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

    def numbers(self, column: Column, rows: Iterable[int]) -> list[float]:
        mark = self.layout.mark(column.cells)
        return [self.layout.number(column.cells[row], mark, self.lines[row], column.name) for row in rows]


def read_table(path: Path, options: TableOptions, ledger: Ledger, worksheet: str | None = None) -> Table:
    with open_layout(path, options, worksheet, MAX_CELLS, ledger) as layout:
        rows = list(layout.rows)
    named = max((at + 1 for at, name in enumerate(layout.names) if name), default=0)
    if short := [str(row.line) for row in rows if len(layout.source.cells(row)) < named]:
        ledger.choose(
            f"In {path.name}, the last cells of {counted(len(short), 'short line')} were taken as empty: "
            f"{listing(short)}."
        )
    cells = zip(*(layout.cells(row, pad=True) for row in rows), strict=True)
    columns = [Column(name, list(column)) for name, column in zip(layout.names, cells, strict=True)]
    return Table(
        layout, [each for each in columns if each.name or any(each.cells)], [row.line for row in rows]
    )
