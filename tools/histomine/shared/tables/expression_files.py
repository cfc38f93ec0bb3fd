"""Expression as it is downloaded, turned into samples x genes."""

import re
import warnings
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath

import numpy as np
import pandas as pd

from histomine.shared.phrases import listing
from histomine.shared.tables.account import Account
from histomine.shared.tables.cells import clean, name_key, typed_text
from histomine.shared.tables.columns import Column, columns_named
from histomine.shared.tables.expression_headers import Surroundings, surroundings
from histomine.shared.tables.gdc import find_sample_sheet, read_download
from histomine.shared.tables.genes import ANNOTATION_COLUMNS, GENE_COLUMNS, gene_labels
from histomine.shared.tables.identifiers import ID_COLUMNS, id_column, patient_of, unmangled
from histomine.shared.tables.matrix import Matrix, Values, read_matrix
from histomine.shared.tables.options import TableOptions
from histomine.shared.tables.patient_facts import names_a_fact, no_genes
from histomine.shared.tables.reading import NUMBER_LIMITS
from histomine.shared.tables.sources import require_within, signature
from histomine_schemas.errors import InputError
from histomine_schemas.hdf5 import open_hdf5

MAX_SAMPLES = 50_000
_ALIGNMENT = re.compile(
    r"([._-]?(aligned|sortedbycoord|totranscriptome|accepted_hits)|[._-](out|sort(ed)?|markdup|dedup|rmdup)"
    r"|[._](hisat2?|star|mapped))*\.(bam|sam|cram|(htseq[._])?counts)$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Samples:
    labels: list[Column]
    """Their ids, and whatever else the file says of them."""
    genes: list[str]
    values: Values


def no_sample_matches(path: Path, found: Iterable[str], patients: Collection[str]) -> InputError:
    wanted = listing(sorted(patients), 3)
    cause = f"none of its ids, such as {listing(found, 4)}, is one of the patients ({wanted})"
    remedy = "name the samples by patient, or give the clinical table a column sample_id with their names"
    return InputError(path, cause, remedy)


def _sample_name(heading: str) -> str:
    """featureCounts heads a column with its file: `star/P01_Aligned.out.bam`, or `P01/Aligned.out.bam`."""
    if not _ALIGNMENT.search(heading):
        return heading
    file = PureWindowsPath(heading)
    return _ALIGNMENT.sub("", file.name) or file.parent.name


def _one_measure(matrix: Matrix, around: Surroundings, account: Account) -> Matrix:
    account.choose(f"Expression is the measure `{around.measure}`, as its second header row names it.")
    named = {at for at, name in enumerate(around.measures) if name == around.measure}
    matrix = matrix.only(np.isin(matrix.positions, list(named)))
    return replace(matrix, labels=matrix.labels[:1])


def _known_ids(labels: list[Column], known: Collection[str], options: TableOptions) -> int:
    cells = id_column(labels, known, options.id).cells
    return len({*cells, *map(patient_of, cells), *unmangled(cells, known).values()}.intersection(known))


def _from_table(
    path: Path, around: Surroundings, known: Collection[str], options: TableOptions, account: Account
) -> Samples:
    keys = {*ID_COLUMNS, *GENE_COLUMNS, *ANNOTATION_COLUMNS, name_key(options.id or "id")}
    keys |= {name_key(name) for name in (options.time, options.event, options.censor_time) if name}

    def is_label(name: str) -> bool:
        return name not in known and (
            name_key(name) in keys or name in around.about_genes or names_a_fact(name)
        )

    matrix = read_matrix(path, is_label, options, account, options.expression_sheet, skip_lines=around.lines)
    if around.measures:
        matrix = _one_measure(matrix, around, account)
    headings = [Column("sample", list(map(_sample_name, matrix.names)))]
    for name, cells in around.about_samples.items():
        headings.append(Column(name, [cells.get(sample, "") for sample in matrix.names]))
    down, across = (_known_ids(side, known, options) for side in (matrix.labels, headings))
    if options.genes_in is None and not around.lines and down and across and down < 2 * across < 4 * down:
        cause = "has patient ids both in its header and down a column"
        raise InputError(path, cause, "give --genes-in rows or --genes-in columns")
    if not (down or across):
        ids = id_column(matrix.labels, known, options.id)
        raise no_sample_matches(path, [*headings[0].cells[:2], *ids.cells[:2]], known)
    genes_in = options.genes_in or ("rows" if around.lines or across > down else "columns")
    account.choose(f"The expression table has its genes in {genes_in}.")
    if genes_in == "rows":
        return Samples(headings, gene_labels(matrix.labels), matrix.values.T)
    ids, facts = id_column(matrix.labels, known, options.id), no_genes(matrix)
    for genes in columns_named(matrix.labels, GENE_COLUMNS)[:1]:
        if all(1 < len(set(each.cells)) <= len(each.cells) / 2 for each in (ids, genes)):
            cause = f"has a row for each pair of `{ids.name}` and `{genes.name}`"
            raise InputError(path, cause, "pivot it, to a row for each gene and a column for each sample")
    others = [column.name for column in matrix.labels if column is not ids and name_key(column.name)]
    account.exclude(
        "gene", "a column of ids, text, outcomes or clinical data", others + matrix.only(facts).names
    )
    matrix = matrix.only(~facts)
    return Samples(matrix.labels, matrix.names, matrix.values)


def _text_columns(frame: pd.DataFrame, index_name: str) -> list[Column]:
    columns = [(frame.index.name or index_name, frame.index.to_series()), *frame.items()]
    return [Column(str(name), [clean(typed_text(cell)) for cell in cells]) for name, cells in columns]


def _from_anndata(path: Path) -> Samples:
    from anndata.io import read_elem

    with open_hdf5(path) as file, warnings.catch_warnings(action="ignore"):
        if not {"X", "obs", "var"} <= set(file):
            cause = "is an HDF5 file without AnnData's X, obs and var"
            raise InputError(path, cause, "save it as .h5ad with the expression in X, or as a table")
        obs, var = (pd.DataFrame(read_elem(file[name])) for name in ("obs", "var"))
        if len(obs) > MAX_SAMPLES:
            cause = f"has {len(obs):,} observations, over the limit of {MAX_SAMPLES:,} samples"
            raise InputError(path, cause, "sum single cells by sample first")
        require_within(path, len(obs) * len(var), NUMBER_LIMITS.cells, "cells")
        stored = read_elem(file["X"])
    values = np.asarray(stored.toarray() if hasattr(stored, "toarray") else stored, float)
    return Samples(_text_columns(obs, "sample"), gene_labels(_text_columns(var, "gene")), values)


def read_samples(path: Path, known: Collection[str], options: TableOptions, account: Account) -> Samples:
    """`known` holds the ids of the study, which tell a table's samples from its genes."""
    if path.is_dir():
        return Samples(*read_download(find_sample_sheet(path), options, account))
    if signature(path).startswith(b"\x89HDF"):
        return _from_anndata(path)
    return _from_table(path, surroundings(path, options.encoding), known, options, account)
