"""From a file to pandas. The format comes from the content: `.xls` files are often text."""

import gzip
import io
import struct
import warnings
import zipfile
import zlib
from collections.abc import Collection, Generator, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from histomine.shared.phrases import listing
from histomine_schemas.errors import InputError, UsageError
from histomine_schemas.header import require_file

HEAD_ROWS = 60
MAX_LINES = 2_000_000  # blank ones too: a spreadsheet may export a million
MAX_LINE_CHARACTERS = 20_000_000
MOST_EMPTY_CELLS = 10_000_000  # parsers allot memory to the whole rectangle
EXPORT_AGAIN = "export it as CSV, TSV, xlsx or Parquet"
_CELLS_PARSED_AT_ONCE = 30_000_000  # several times faster for wide tables, at 24 bytes a cell
_SEPARATORS = "\t;,|"  # commas also stand inside numbers and names, so they yield to the first two
_UNREAD_FORMATS = {
    (b"\x89HDF",): "an HDF5 file",
    (b"$FL2", b"$FL3"): "an SPSS file",
    (b"HEADER RECORD*", bytes(12) + b"\xc2\xea\x81\x60"): "a SAS file",
    (b"%PDF",): "a PDF file",
    (b"[{", b"[\n", b"[\r", b'{"', b"{\n", b"{\r"): "a JSON file",
}


def signature(path: Path) -> bytes:
    require_file(path)
    with path.open("rb") as stream:
        return stream.read(16)


def is_parquet(path: Path) -> bool:
    return signature(path).startswith(b"PAR1")


def require_within(path: Path, size: int, limit: int, unit: str) -> None:
    if size > limit:
        raise InputError(path, f"is over the limit of {limit:,} {unit}", "keep what the study needs")


@dataclass(frozen=True)
class Limits:
    rows: int
    columns: int
    cells: int

    def require(self, path: Path, rows: int, columns: int) -> None:
        require_within(path, rows, self.rows, "rows")
        require_within(path, columns, self.columns, "columns")
        require_within(path, rows * columns, self.cells, "cells")


def most_unpacked_bytes(path: Path) -> int:
    """Tables pack to between a half and a thirtieth."""
    return max(50_000_000, 100 * path.stat().st_size)


@contextmanager
def damage_refused(path: Path) -> Iterator[None]:
    try:
        yield
    except (EOFError, gzip.BadGzipFile, zlib.error, zipfile.BadZipFile, RuntimeError) as error:
        cause = "is a truncated, damaged or locked workbook, zip or gzip file"
        raise InputError(path, cause, "download or save it again") from error


def _unpacked(path: Path) -> Any:
    start = signature(path)
    for starts, name in _UNREAD_FORMATS.items():
        if start.startswith(starts):
            raise InputError(path, f"is {name}, not a table that can be read here", EXPORT_AGAIN)
    if not start.startswith(b"PK\x03\x04"):
        return gzip.open(path) if start.startswith(b"\x1f\x8b") else path.open("rb")
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if name.rpartition("/")[2][:1] not in ("", ".")]
        if len(names) != 1 or names[0].lower().endswith((".xlsx", ".xls", ".ods", ".parquet", ".gz")):
            raise InputError(path, f"is a zip archive of {listing(names)}", "unpack it, and give the table")
        return archive.open(names[0])


def text_lines(path: Path, encoding: str) -> Generator[str]:
    """The lines of a plain, gzip or zip file."""
    try:
        with damage_refused(path), _unpacked(path) as raw, io.TextIOWrapper(raw, encoding) as stream:
            if raw.peek(262)[257:262] == b"ustar":  # the GDC's clinical download
                raise InputError(path, "is a tar archive", "unpack it, and give the table")
            count, size, most = 0, 0, most_unpacked_bytes(path)
            while line := stream.readline(MAX_LINE_CHARACTERS + 1):
                count, size = count + 1, size + len(line)
                if count > MAX_LINES or size > most or len(line) > MAX_LINE_CHARACTERS:
                    require_within(path, count, MAX_LINES, "lines")
                    require_within(path, len(line), MAX_LINE_CHARACTERS, "characters in a line")
                    require_within(path, size, most, "unpacked bytes, at its packed size")
                yield line
    except LookupError as error:
        raise UsageError(f"--encoding {encoding} is not a known text encoding.") from error
    except UnicodeError as error:
        cause = f"is not {encoding.removesuffix('-sig').upper()} text, a workbook or Parquet"
        remedy = "save it as CSV UTF-8, or give --encoding (cp1252 or utf-16 for most Windows files)"
        raise InputError(path, cause, remedy) from error


@dataclass(frozen=True)
class Delimited:
    """The lines of a text file that aren't blank, with the number and the count of cells of each."""

    path: Path
    content: io.BytesIO
    separator: str
    lines: "pd.Series[int]"

    def read(self, **how: Any) -> pd.DataFrame:
        self.content.seek(0)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("error", pd.errors.ParserWarning)
                warnings.simplefilter("ignore", pd.errors.DtypeWarning)
                frame: pd.DataFrame = pd.read_csv(
                    self.content,
                    sep=self.separator,
                    names=list[Hashable](range(self.lines.max())),
                    index_col=False,
                    low_memory=self.lines.max() < len(self.lines) or self.lines.sum() > _CELLS_PARSED_AT_ONCE,
                    keep_default_na=False,
                    skipinitialspace=True,
                    **how,
                )
        except (pd.errors.ParserError, pd.errors.ParserWarning) as error:
            raise InputError(
                self.path, f"has a stray or unclosed quote ({error})".replace("\n", ""), EXPORT_AGAIN
            ) from error
        return frame

    def lengths(self, *parts: pd.DataFrame) -> "pd.Series[int]":
        """The count of cells by first line, for frames that hold the file. A quoted cell may span lines."""
        if sum(map(len, parts)) == len(self.lines):
            return self.lines
        spans = np.array(
            [1 + "".join(map(str, row)).count("\n") for part in parts for row in part.to_numpy()]
        )
        starts = np.minimum(spans.cumsum() - spans, len(self.lines) - 1)
        return pd.Series(np.add.reduceat(self.lines.to_numpy() - 1, starts) + 1, self.lines.index[starts])


def read_delimited(path: Path, encoding: str, skip_lines: Collection[int], limits: Limits) -> Delimited:
    lines = (
        (number, line.replace("\0", ""))
        for number, line in enumerate(text_lines(path, encoding), 1)
        if line.strip(f'{_SEPARATORS} "\n\0') or line.count('"') % 2
        if number not in skip_lines and not line.startswith(("sep=", "```"))
    )
    head = list(islice(lines, HEAD_ROWS))
    plain = [line for _, line in head if not line.startswith("#")]
    separator = max(_SEPARATORS, key=lambda mark: sum(mark in line for line in plain))
    if sum(separator in line for line in plain) < min(3, len(plain) // 2 + 1):
        separator = "\t"  # a single column
    content, lengths, width = io.BytesIO(), {}, 0
    for number, line in chain(head, lines):
        content.write(line.encode())
        lengths[number] = line.count(separator) + 1
        width = max(width, lengths[number])
        limits.require(path, len(lengths), width)
    if len(lengths) * width > MOST_EMPTY_CELLS + 2 * sum(lengths.values()):
        cause = f"line {max(lengths, key=lengths.__getitem__)} has {width:,} cells, far more than the others"
        raise InputError(path, cause, "look there for stray separators")
    return Delimited(path, content, separator, pd.Series(lengths).astype(int))


def read_named_columns(path: Path, limits: Limits) -> pd.DataFrame | None:
    """Parquet and Stata, which have no titles to pass over. None for other formats."""
    start = signature(path)
    if is_parquet(path):
        from histomine_schemas.parquet import open_parquet

        with open_parquet(path) as file:
            limits.require(path, file.metadata.num_rows, file.metadata.num_columns)
            return pd.DataFrame(file.read(use_threads=False).to_pandas(ignore_metadata=True))
    if start.startswith(b"<stata_dta>") or start[1:4] in (b"\x01\x01\x00", b"\x02\x01\x00"):
        try:
            with path.open("rb") as stream:
                return pd.read_stata(stream).astype(object)
        except (ValueError, struct.error) as error:
            raise InputError(path, "is a Stata file that cannot be read", EXPORT_AGAIN) from error
    return None
