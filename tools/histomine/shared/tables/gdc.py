"""A download from the GDC: a folder of STAR counts, a file for each sample, and its sample sheet."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from histomine.shared.command.messages import progress
from histomine.shared.command.threads import thread_map
from histomine.shared.tables.account import Account
from histomine.shared.tables.columns import Column
from histomine.shared.tables.matrix import Values
from histomine.shared.tables.options import TableOptions
from histomine.shared.tables.reading import read_table
from histomine_schemas.errors import InputError

_COUNTS = "unstranded"
_AGAIN = "download it again"


def find_sample_sheet(folder: Path) -> Path:
    sheets = sorted(folder.glob("*sample?sheet*"))
    if len(sheets) != 1:
        cause = f"holds {len(sheets) or 'no'} files named like gdc_sample_sheet.tsv"
        raise InputError(folder, cause, "put one in it, from the GDC cart's Sample Sheet; or give a table")
    return sheets[0]


def _star_columns(path: Path, *names: str) -> Any:
    try:
        return pyarrow.csv.read_csv(
            path,
            pyarrow.csv.ReadOptions(skip_rows=1, use_threads=False),  # `# gene-model: GENCODE v36`
            pyarrow.csv.ParseOptions(delimiter="\t"),
            pyarrow.csv.ConvertOptions(include_columns=names, column_types={_COUNTS: pa.float64()}),
        )
    except (pa.ArrowException, OSError) as error:
        raise InputError(path, "is truncated, or is not a GDC file of STAR counts", _AGAIN) from error


def _counts(paths: list[Path]) -> tuple[list[str], Values]:
    genes = _star_columns(paths[0], "gene_id", "gene_name")
    ids, names = genes["gene_id"].to_pylist(), genes["gene_name"].to_pylist()
    # The copies on chromosome Y get no reads, and would make their genes' names ambiguous.
    kept = np.flatnonzero([not gene.endswith("_PAR_Y") for gene in ids])
    values = np.empty((len(paths), len(kept)))

    def read(row: int) -> None:
        table = _star_columns(paths[row], "gene_id", _COUNTS)
        if not table["gene_id"].equals(genes["gene_id"]):
            cause = f"has other genes than {paths[0].name}: one is cut short, or of another release"
            raise InputError(paths[row], cause, "download both again")
        values[row] = table[_COUNTS].to_numpy()[kept]

    list(progress(thread_map(read, range(len(paths))), "Reading counts", len(paths)))
    return [names[at] or ids[at] for at in kept], values


def read_download(
    sheet: Path, options: TableOptions, account: Account
) -> tuple[list[Column], list[str], Values]:
    """The sheet's columns for the files that lie in or below its folder, the genes, and samples x genes."""
    table = read_table(sheet, options, account)
    ids, names, kinds = (
        table.require("File ID").cells,
        table.require("File Name").cells,
        table.find("Data Type"),
    )
    files = sorted(path for pattern in ("*", "*/*", "*/*/*") for path in sheet.parent.glob(pattern))
    by_name = {path.name: path for path in files} | {
        f"{path.parent.name}/{path.name}": path for path in files
    }
    listed = {
        row: by_name.get(f"{ids[row]}/{name}") or by_name.get(name)
        for row, name in enumerate(names)
        if not kinds or kinds.cells[row] == "Gene Expression Quantification"
    }
    found = {row: path for row, path in listed.items() if path}
    if not found:
        cause = "lists no file of gene counts that lies in its folder"
        raise InputError(sheet, cause, "unpack the download there, and give that folder as --expression")
    absent = (names[row] for row in listed.keys() - found.keys())
    account.exclude("sample", "in the GDC sample sheet, but not downloaded", absent)
    unlisted = {path.name for path in files if path.name.endswith("star_gene_counts.tsv")} - set(names)
    account.exclude("sample", "downloaded, but not in the GDC sample sheet", unlisted)
    account.choose(f"Expression is the column `{_COUNTS}` of the STAR files that {sheet.name} lists.")
    # A file of pooled portions repeats its case: `C3L-00004, C3L-00004`.
    columns = [
        Column(column.name, [", ".join(dict.fromkeys(column.cells[row].split(", "))) for row in found])
        for column in table.columns
    ]
    return columns, *_counts(list(found.values()))
