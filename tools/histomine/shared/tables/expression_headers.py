"""What GEO, GCT and Firehose files say around their table of genes in rows."""

import csv
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path

from histomine.shared.tables.cells import clean, name_key, readings
from histomine.shared.tables.sources import text_lines
from histomine_schemas.errors import InputError

_AGAIN = "download it again"
_GEO_COLUMNS = {"!Sample_title": "title", "!Sample_source_name_ch1": "specimen"}
_MEASURES = ("normalized_count", "raw_count", "raw_counts", "read_count")


@dataclass(frozen=True)
class Surroundings:
    lines: set[int] = field(default_factory=set)
    """Those that are no part of the table, from 1."""
    about_samples: dict[str, dict[str, str]] = field(default_factory=dict)
    """The cells of each annotation, by sample."""
    about_genes: list[str] = field(default_factory=list)
    """The names of columns that are no samples."""
    measures: list[str] = field(default_factory=list)
    """What each column holds, where a sample may have several."""

    @property
    def measure(self) -> str:
        return next(name for name in (*_MEASURES, *self.measures[1:]) if name in self.measures)


def _cells(line: str) -> list[str]:
    return [
        clean(cell.strip('"'))
        for cell in next(csv.reader([line], delimiter="\t", quoting=csv.QUOTE_NONE), [])
    ]


def _geo(path: Path, lines: Iterator[str]) -> Surroundings:
    marked, described, ended, rows = set(), [], False, 0
    for number, line in enumerate(lines, 1):
        if line.lstrip('"').startswith("!"):
            marked.add(number)
            ended |= "series_matrix_table_end" in line[:30]
            described += [_cells(line)] if line.lstrip('"').startswith("!Sample_") else []
        else:
            rows += bool(line.strip())
    if not ended:
        raise InputError(path, "is a GEO series matrix that is cut short", _AGAIN)
    if rows < 2:
        cause = "is a GEO series matrix without values, as those of sequencing studies are"
        raise InputError(path, cause, "give the table of counts from the series' supplementary files")
    samples = next((cells for name, *cells in described if name == "!Sample_geo_accession"), [])
    about: dict[str, dict[str, str]] = defaultdict(dict)
    for name, *cells in described:
        for sample, cell in zip(samples, cells, strict=False):
            key, colon, value = cell.partition(":")
            if name == "!Sample_characteristics_ch1" and colon:
                about[key.strip()][sample] = value.strip()
            elif name in _GEO_COLUMNS:
                about[_GEO_COLUMNS[name]][sample] = cell
    return Surroundings(marked, about)


def _gct(path: Path, lines: Iterator[str]) -> Surroundings:
    """The second line counts genes and samples and, from version 1.3, the annotations of each."""
    sizes, names = next(islice(lines, 1, None), "").split(), _cells(next(lines, ""))
    if len(sizes) not in (2, 4) or not all(map(str.isdecimal, sizes)):
        raise InputError(path, "is a GCT file whose second line does not give its size", _AGAIN)
    first, annotations = (1 + int(sizes[2]), int(sizes[3])) if len(sizes) == 4 else (2, 0)
    rows = [_cells(line) or [""] for line in islice(lines, min(annotations, 10_000))]
    about = {cells[0]: dict(zip(names[first:], cells[first:], strict=False)) for cells in rows}
    return Surroundings(set(range(1, 4 + len(rows))) - {3}, about, names[:first])


def surroundings(path: Path, encoding: str) -> Surroundings:
    lines = text_lines(path, encoding)
    try:
        head = list(islice(lines, 2))
    except InputError:  # a workbook, Parquet, or a fault that the table's reader will name
        return Surroundings()
    first, second = (_cells(line) or [""] for line in [*head, "", ""][:2])
    if first[0].startswith(("!Series_", "!Sample_", "!series_matrix")):
        return _geo(path, chain(head, lines))
    if first[0] in ("#1.2", "#1.3"):
        return _gct(path, chain(head, lines))
    lines.close()
    if name_key(first[0]).startswith("hybridization") and second[1:] and not any(map(readings, second[1:])):
        return Surroundings({2}, measures=second)
    if first[:2] == ["File ID", "File Name"]:
        raise InputError(path, "is a GDC sample sheet", "give its folder, with the download unpacked in it")
    return Surroundings()
