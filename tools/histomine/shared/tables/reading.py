"""From a file to its table."""

from collections.abc import Callable, Collection
from pathlib import Path

import pandas as pd

from histomine.shared.phrases import counted, listing
from histomine.shared.tables import layout
from histomine.shared.tables.account import Account
from histomine.shared.tables.cells import (
    PLAIN_NUMBER,
    clean,
    decimal_mark,
    mostly_numbers,
    readings,
    typed_text,
)
from histomine.shared.tables.options import TableOptions
from histomine.shared.tables.sources import HEAD_ROWS, Limits, read_delimited, read_named_columns
from histomine.shared.tables.table import Table
from histomine.shared.tables.workbooks import read_worksheet
from histomine_schemas.errors import InputError

TEXT_LIMITS = Limits(rows=200_000, columns=30_000, cells=20_000_000)
NUMBER_LIMITS = Limits(rows=1_000_000, columns=100_000, cells=1_000_000_000)
_HEAD_CELLS = 150_000
IsText = Callable[[str], bool]


def _texts(frame: pd.DataFrame) -> list[list[str]]:
    return [list(map(typed_text, row)) for row in frame.to_numpy(object).tolist()]


def _header(path: Path, head: list[list[str]]) -> int:
    position = layout.header_position(head)
    if position is None or position + 1 == len(head):
        raise _no_data(path)
    return position


def _no_data(path: Path) -> InputError:
    return InputError(path, "has no rows of data", "give a table with a header row and rows below it")


def _head_rows(width: int) -> int:
    return min(HEAD_ROWS, 8 + _HEAD_CELLS // max(width, 1))


def _text_columns(names: list[str], head: list[list[str]], is_text: IsText | None) -> list[int]:
    """A column of numbers with a stray word is not text, so that the word is refused."""
    return [
        at
        for at, (name, cells) in enumerate(zip(names, zip(*head, strict=True), strict=False))
        if not is_text
        or is_text(name)
        or not (all(map(PLAIN_NUMBER.fullmatch, cells[:3])) or mostly_numbers(cells))
    ]


def _sampled(head: list[list[str]]) -> list[str]:
    return [cell for row in head for cell in row[: layout.SAMPLED_COLUMNS] if readings(cell)]


def _without_asides(path: Path, frame: pd.DataFrame, width: int, account: Account) -> pd.DataFrame:
    """Rows of totals go, and so do comments, which unlike an id that begins with # don't fill the row."""
    first = frame[0].map(typed_text)
    totals, marked = first.str.fullmatch(layout.TOTALS), first.str.startswith("# ")
    last = frame.loc[marked].iloc[:, max(width - 1, 1) :]
    asides = first[totals | frame.index.isin(last.index[~last.map(typed_text).astype(bool).any(axis=1)])]
    if len(asides) == len(frame):
        raise _no_data(path)
    if asides.empty:
        return frame
    skipped = listing(f"line {line} (`{clean(cell[:40])}`)" for line, cell in asides.items())
    account.choose(f"In {path.name}, totals and comments were skipped: {skipped}.")
    return frame.drop(asides.index)


def _require_even_rows(table: Table, lengths: "pd.Series[int]", may_be_short: bool, account: Account) -> None:
    width = len(table.names)
    beyond = table.frame.iloc[:, width:].map(typed_text).astype(bool).any(axis=1)
    short = lengths < max((at + 1 for at, name in enumerate(table.names) if name), default=0)
    for line in lengths.index[beyond | (short & (not may_be_short))][:1]:
        cause = f"line {line} has {lengths[line]} cells, and the header has {width}"
        raise InputError(table.path, cause, "look there for a stray separator or a file cut short")
    if lines := [str(line) for line in lengths.index[short]]:
        what = f"the last cells of {counted(len(lines), 'short line')}"
        account.choose(f"In {table.path.name}, {what} were taken as empty: {listing(lines)}.")


def _delimited_table(
    path: Path, options: TableOptions, is_text: IsText | None, skip_lines: Collection[int], account: Account
) -> Table:
    source = read_delimited(path, options.encoding, skip_lines, _limits(is_text))
    if source.lines.empty:
        raise _no_data(path)
    widest = source.lines.max()
    top = source.read(converters=dict.fromkeys(range(widest), str), nrows=_head_rows(widest))
    head, lengths = _texts(top), source.lengths(top).tolist()
    first = _header(path, head) + 1
    header, width, head = head[first - 1], lengths[first - 1], head[first:]
    while width > 1 and source.separator in "".join(header) and not header[width - 1]:
        width -= 1  # separators inside quoted names were counted
    names = layout.column_names(header[:width], head, min(lengths[first : first + 5]) > width)
    text_columns, sampled = _text_columns(names, head, is_text), _sampled(head)
    usual = decimal_mark(sampled) or ("point" if source.separator == "," else None)
    if is_text:
        usual = Table(path, names, top, [], options.decimal, usual).mark(sampled)
    if is_text:
        frame = source.read(
            skiprows=first,
            converters=dict.fromkeys([0, 1, len(names) - 1, *text_columns], str),
            na_values=["", "NA"],
            # With no mark known, pandas parses whole numbers only.
            decimal={"point": ".", "comma": ",", None: "\x01"}[usual],
        )
    else:
        frame = source.read(skiprows=first, dtype=object)
    found = source.lengths(top[:first], frame).iloc[first:]
    frame.index = found.index  # set_axis would copy every value
    frame = _without_asides(path, frame, len(names), account)
    table = Table(path, names, frame, text_columns, options.decimal, usual)
    _require_even_rows(table, found[frame.index], not is_text, account)
    return table


def _limits(is_text: IsText | None) -> Limits:
    return NUMBER_LIMITS if is_text else TEXT_LIMITS


def read_table(
    path: Path,
    options: TableOptions,
    account: Account,
    worksheet: str | None = None,
    *,
    is_text: IsText | None = None,
    skip_lines: Collection[int] = (),
) -> Table:
    """Every column is text, unless `is_text` is given: it names those that are, even if they hold numbers."""
    if (frame := read_named_columns(path, _limits(is_text))) is not None:
        header = list(map(str, frame.columns))
        frame = frame.set_axis(range(len(header)), axis=1).set_axis(range(2, len(frame) + 2))
    elif (frame := read_worksheet(path, worksheet, _limits(is_text), account)) is not None:
        frame = frame.drop([line for line in frame.index if line in skip_lines])
        position = _header(path, _texts(frame[: _head_rows(frame.shape[1])]))
        header, frame = _texts(frame[position : position + 1])[0], frame[position + 1 :].infer_objects()
    else:
        return _delimited_table(path, options, is_text, skip_lines, account)
    if frame.empty:
        raise _no_data(path)
    frame = _without_asides(path, frame, len(header), account)
    head = _texts(frame[: _head_rows(len(header))])
    names = layout.column_names(header, head, rows_are_longer=False)
    return Table(
        path, names, frame, _text_columns(names, head, is_text), options.decimal, decimal_mark(_sampled(head))
    )
