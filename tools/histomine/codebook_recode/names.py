"""The table in which a reader names, merges and drops codewords."""

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path

from histomine_schemas.codebook import Codebook
from histomine_schemas.codewords import CODEBOOK_NAME, Naming, codeword_names
from histomine_schemas.errors import InputError
from histomine_schemas.header import require_file

_COLUMNS = "codebook_id", "codeword", "name", "merge_into", "drop"
_FORM = f"save it as CSV UTF-8, with the columns {', '.join(_COLUMNS)}"
_CODEWORD = re.compile(rf"(?:({CODEBOOK_NAME})_)?C(\d{{1,9}})", re.IGNORECASE)
_ANSWERS = dict.fromkeys(["yes", "y", "true", "1", "x"], True) | dict.fromkeys(
    ["no", "n", "false", "0", ""], False
)
_MAX_BYTES, _MAX_NAME = 4 << 20, 200


def _records(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row that holds something, with its line."""
    require_file(path)
    if path.stat().st_size > _MAX_BYTES:
        raise InputError(
            path, f"is over the limit of {_MAX_BYTES >> 20} MB", "give the table of codeword names"
        )
    try:
        text = path.read_text("utf-8-sig")
        # The heading is known, so it shows where the table starts and what parts its cells.
        heading = re.search(r'(?im)^.*?(?:codeword"? *([,;\t])|([,;\t]) *"?codeword"? *$)', text)
        if not heading:
            raise InputError(path, "has no column `codeword`", _FORM)
        stream = io.StringIO(text[heading.start() :])
        reader = csv.reader(stream, delimiter=heading[1] or heading[2], skipinitialspace=True, strict=True)
        rows = [(reader.line_num, [" ".join(cell.split()) for cell in row]) for row in reader]
    except (UnicodeDecodeError, csv.Error) as error:
        raise InputError(path, "is not CSV text in UTF-8", _FORM) from error
    columns = [cell.casefold().replace(" ", "_") for cell in rows[0][1]]
    if unclear := [column for column in _COLUMNS if columns.count(column) != 1]:
        raise InputError(path, f"needs one column `{unclear[0]}`", _FORM)
    for line, row in rows[1:]:
        line += text.count("\n", 0, heading.start())
        if any(row[len(columns) :]):
            raise InputError(path, f"line {line} has more cells than the heading", "put its name in quotes")
        if any(row):
            yield line, dict.fromkeys(_COLUMNS, "") | dict(zip(columns, row, strict=False))


def _prefix(cell: str) -> str | None:
    return (match[1] or "").casefold() if (match := _CODEWORD.fullmatch(cell)) else None


def prefixes(path: Path) -> set[str]:
    """The names of the codebooks that the table has rows for; empty text for one without a name."""
    return {_prefix(record["codeword"]) or "" for _, record in _records(path)} or {""}


def _end_of_merges(row: int, merges: dict[int, int], dropped: set[int]) -> int | None:
    """A ring of merges is one codeword, under its lowest number."""
    path = [row]
    while path[-1] not in dropped and (row := merges.get(row, row)) not in path:
        path.append(row)
    return None if path[-1] in dropped else min(path[path.index(row) :])


def read_names(path: Path, codebook: Codebook) -> Naming:
    """Rows of a study's other codebook are passed over: their codewords carry another prefix."""
    header, count = codebook.header, len(codebook.centers)
    own_prefix = (header.name or "").casefold()
    numbers = codeword_names(count, header.name)

    def row_of(line: int, cell: str) -> int:
        match = _CODEWORD.fullmatch(cell)
        if not (match and _prefix(cell) in ("", own_prefix) and 1 <= int(match[2]) <= count):
            raise InputError(
                path, f"line {line}: `{cell}` is no codeword", f"give {numbers[0]} to {numbers[-1]}"
            )
        return int(match[2]) - 1

    names, merges, dropped = dict[int, str](), dict[int, int](), set[int]()
    remedy = (
        f"give the codebook that it was made for, or name the codewords of this one, {header.codebook_id}"
    )
    for line, record in _records(path):
        if record["codebook_id"].lstrip("'").casefold() != header.codebook_id:
            if _prefix(record["codeword"]) not in (own_prefix, None):
                continue
            raise InputError(path, f"line {line} is for another codebook, `{record['codebook_id']}`", remedy)
        if (row := row_of(line, record["codeword"])) in names:
            raise InputError(path, f"line {line} repeats {numbers[row]}", "give each codeword one row")
        names[row] = re.sub(r"^'(?=[-=+@])", "", record["name"])  # which kept a spreadsheet from computing it
        if len(names[row]) > _MAX_NAME or re.search(r"[\x00-\x1f\x7f-\x9f]", names[row]):
            raise InputError(
                path, f"line {line} has an unfit name", f"give up to {_MAX_NAME} printable characters"
            )
        if record["merge_into"]:
            merges[row] = row_of(line, record["merge_into"])
        if record["drop"].casefold() not in _ANSWERS:
            raise InputError(
                path, f"line {line}: `drop` is `{record['drop']}`", "write yes, or leave it empty"
            )
        if _ANSWERS[record["drop"].casefold()]:
            dropped.add(row)
    if not names:
        raise InputError(path, "has no row for this codebook", remedy)
    targets = [_end_of_merges(row, merges, dropped) for row in range(count)]
    if not {*targets} - {None}:
        raise InputError(path, "drops every codeword", "keep at least one")
    for row, target in enumerate(targets):
        if target is not None and not names.get(target):
            names[target] = names.get(row, "")
    return Naming(names=[names.get(row, "") for row in range(count)], targets=targets)
