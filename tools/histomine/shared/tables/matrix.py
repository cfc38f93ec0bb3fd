"""A table of numbers beside a few columns of labels, for expression and features."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
from numpy.typing import NDArray

from histomine.shared.command.threads import thread_map
from histomine.shared.tables.cells import (
    PLAIN_NUMBER,
    DecimalMark,
    clean,
    decimal_mark,
    mostly_numbers,
    name_key,
    readings,
)
from histomine.shared.tables.identifiers import ROW_NAMES, counts_rows
from histomine.shared.tables.layout import Layout, open_layout
from histomine.shared.tables.ledger import Ledger
from histomine.shared.tables.options import TableOptions
from histomine.shared.tables.sources import HEAD_ROWS, Row, is_parquet, typed_text
from histomine.shared.tables.table import Column
from histomine_schemas.errors import InputError
from histomine_schemas.parquet import open_parquet

Values = NDArray[np.float64]
IsLabel = Callable[[str], bool]

MAX_CELLS = 1_000_000_000
_BATCH_CELLS = 1 << 17
_ROW_END = -7e300  # put after each row, it shows at no cost whether all rows had the right length
_USUAL_MISSING = ["", "NA", "N/A", "n/a", "NULL", "null", "#N/A"]


@dataclass(frozen=True)
class Matrix:
    labels: list[Column]
    names: list[str]
    values: Values
    """Rows x names; NaN when missing."""


def _split_columns(
    path: Path, names: list[str], is_text: Sequence[bool], is_label: IsLabel, first_cells: Sequence[str]
) -> tuple[list[int], list[int]]:
    """Positions of labels and of numbers. The first column may hold ids such as 007 under any name."""
    labels = {at for at, name in enumerate(names) if is_text[at] or is_label(name)}
    last = len(names) - 1
    if not labels and name_key(names[0]) in ROW_NAMES and counts_rows(first_cells):
        labels.add(1)  # row numbers, which would match numeric ids by chance
    if not labels or (last not in labels and all(map(str.isdigit, first_cells))):
        labels.add(0)
    labels |= {at for at in (0, last) if name_key(names[at]) in ROW_NAMES}
    if not (numbers := [at for at in range(len(names)) if at not in labels]):
        raise InputError(
            path, "has no column of numbers", "give a table of ids and numbers, with one header row"
        )
    return sorted(labels), numbers


def _is_text(cells: tuple[str, ...]) -> bool:
    """A column of numbers with a stray word is no label, so that the word is refused."""
    return not all(map(PLAIN_NUMBER.fullmatch, cells[:3])) and not mostly_numbers(cells)


def as_array(batches: list[Any]) -> Values:
    # By way of tensors, since pyarrow's `to_numpy` imports pandas.
    return np.concatenate(
        [np.asarray(batch.to_tensor(null_to_nan=True)) for batch in batches], dtype=np.float64
    )


def _plain_numbers(text: str, delimiter: str, mark: DecimalMark | None) -> Values:
    """Parsed as one long column, which is as fast for 25,000 genes across as for 25,000 down."""
    one_per_line = text.encode().translate(bytes.maketrans(delimiter.encode(), b"\n"))
    table = pyarrow.csv.read_csv(
        pa.py_buffer(one_per_line),
        pyarrow.csv.ReadOptions(column_names=["value"], use_threads=False),
        pyarrow.csv.ParseOptions(delimiter="\x1f", quote_char=False, ignore_empty_lines=False),
        pyarrow.csv.ConvertOptions(
            column_types={"value": pa.float64()},
            null_values=_USUAL_MISSING,
            decimal_point="," if mark == "comma" else ".",
        ),
    )
    return as_array(table.to_batches())


@dataclass(frozen=True)
class _RowParser:
    layout: Layout
    labels: list[int]
    numbers: list[int]
    mark: DecimalMark | None

    def _split(self, row: Row) -> tuple[list[str], str]:
        """The labels, and the numbers as delimited text that ends a line."""
        line, leading = row.content, len(self.labels)
        if isinstance(line, str) and self.numbers[0] == leading and line.endswith("\n"):
            *labels, numbers = line.split(self.layout.source.delimiter, leading)
            if len(labels) == leading:
                return labels, numbers
        cells = self.layout.cells(row, pad=False)
        return [cells[at] for at in self.labels], "\n".join([cells[at] for at in self.numbers]) + "\n"

    def _any_numbers(self, row: Row, mark: DecimalMark | None) -> list[float]:
        cells, names = self.layout.cells(row, pad=False), self.layout.names
        return [self.layout.number(cells[at], mark, row.line, names[at]) for at in self.numbers]

    def parse(self, rows: list[Row]) -> tuple[Sequence[list[str]], Values]:
        labels, numbers = zip(*map(self._split, rows), strict=True)
        text = f"{_ROW_END}\n".join([*numbers, ""])
        delimiter, mark = self.layout.source.delimiter or "\n", self.mark
        marked = "." in text or "," in text
        if marked and not mark:  # the first rows held whole numbers only
            mark = decimal_mark(text.replace(delimiter, "\n").split("\n"))
        if mark or not marked:
            with suppress(ValueError):
                values = _plain_numbers(text, delimiter, mark).reshape(len(rows), len(self.numbers) + 1)
                if (values[:, -1] == _ROW_END).all():
                    return labels, values[:, :-1].copy()
        return labels, np.array([self._any_numbers(row, mark) for row in rows])


def _batches(rows: Iterator[Row], size: int) -> Iterator[list[Row]]:
    while batch := list(islice(rows, size)):
        yield batch


def _text_matrix(layout: Layout, is_label: IsLabel) -> Matrix:
    names = layout.names
    head = list(zip_longest(names, *layout.head, fillvalue=""))[: len(names)]
    is_text = [_is_text(column[1:]) for column in head]
    labels, numbers = _split_columns(layout.path, names, is_text, is_label, head[0][1:])
    first = [names[at] for at in numbers[:200]]
    if 2 * sum(not name.isdigit() and bool(readings(name)) for name in first) > len(first):
        raise InputError(layout.path, "begins with numbers, not with column names", "add a header row")
    mark = layout.mark([cell for at in numbers[:200] for cell in head[at][1:]])
    parser = _RowParser(layout, labels, numbers, mark)
    rows: list[list[str]] = []
    values = bytearray()  # grows in place, where joining the batches at the end would double the memory
    for batch_rows, batch in thread_map(parser.parse, _batches(layout.rows, _BATCH_CELLS // len(names) + 1)):
        rows += batch_rows
        values += batch.data
    columns = [Column(names[at], [clean(row[place]) for row in rows]) for place, at in enumerate(labels)]
    return Matrix(columns, [names[at] for at in numbers], np.frombuffer(values).reshape(len(rows), -1))


def _parquet_matrix(path: Path, is_label: IsLabel) -> Matrix | None:
    """None for an empty table or one whose numbers are stored as text, which the text reader takes."""
    with open_parquet(path) as file:
        table = file.read(use_threads=False)
    names = [clean(name) for name in table.column_names]
    is_text = [not (pa.types.is_floating(kind) or pa.types.is_integer(kind)) for kind in table.schema.types]
    if not table.num_rows or all(is_text):
        return None
    first_cells = list(map(str, table[0][:HEAD_ROWS].to_pylist()))
    labels, numbers = _split_columns(path, names, is_text, is_label, first_cells)
    values = table.select(numbers)
    if len(set(values.schema.types)) > 1:
        values = values.cast(pa.schema([(name, pa.float64()) for name in values.column_names]), safe=False)
    columns = [
        Column(names[at], [clean(typed_text(cell)) for cell in table[at].to_pylist()]) for at in labels
    ]
    return Matrix(columns, [names[at] for at in numbers], as_array(values.to_batches()))


def read_matrix(
    path: Path, is_label: IsLabel, options: TableOptions, ledger: Ledger, worksheet: str | None = None
) -> Matrix:
    """`is_label` tells by name the columns that hold no measurements even when they hold numbers."""
    if is_parquet(path) and (matrix := _parquet_matrix(path, is_label)):
        return matrix
    with open_layout(path, options, worksheet, MAX_CELLS, ledger) as layout:
        return _text_matrix(layout, is_label)
