"""Columns of text, found by name."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from histomine.shared.tables.cells import name_key

Rows = Mapping[str, list[int]]
"""The positions of each patient's rows."""


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    cells: list[str]


def columns_named(columns: Iterable[Column], keys: Sequence[str]) -> list[Column]:
    """The columns whose `name_key` is among `keys`, in the order of `keys`."""
    found = [column for column in columns if name_key(column.name) in keys]
    return sorted(found, key=lambda column: keys.index(name_key(column.name)))
