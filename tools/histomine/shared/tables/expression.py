"""The expression table, as patients x genes on a log scale."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from histomine.shared.phrases import counted
from histomine.shared.statistics.column_names import names_an_outcome
from histomine.shared.tables.account import Account
from histomine.shared.tables.cells import name_key
from histomine.shared.tables.gaps import with_medians
from histomine.shared.tables.genes import (
    ANNOTATION_COLUMNS,
    COUNTER,
    GENE_COLUMNS,
    gene_labels,
    unique_gene_names,
)
from histomine.shared.tables.identifiers import (
    ID_COLUMNS,
    NORMAL_TISSUE,
    fullest_ids,
    id_column,
    is_normal,
    patient_of,
    sample_type,
    unmatched,
)
from histomine.shared.tables.matrix import Matrix, Values, read_matrix
from histomine.shared.tables.options import TableOptions
from histomine_schemas.errors import InputError

_LARGEST_LOG = 40.0  # above any log2 count, and any PCR cycle number
_STATE_THE_SCALE = "put all values on one scale, or give --log-expression yes or --log-expression no"


@dataclass(frozen=True)
class Expression:
    patients: list[str]
    genes: list[str]
    values: Values


def _oriented(
    path: Path,
    matrix: Matrix,
    patients: Collection[str],
    aliases: Mapping[str, str],
    options: TableOptions,
    account: Account,
) -> tuple[list[str], list[str], Values]:
    """Sample ids, gene names, and samples x genes."""
    known = {*patients, *aliases}
    ids = id_column(matrix.labels, known, options.id)
    down, across = ({patient_of(name) for name in names} & known for names in (ids.cells, matrix.names))
    if options.genes_in is None and down and across and len(down) < 2 * len(across) < 4 * len(down):
        cause = "has patient ids both in its header and down a column"
        raise InputError(path, cause, "give --genes-in rows or --genes-in columns")
    genes_in = options.genes_in or ("rows" if len(across) > len(down) else "columns")
    if not (across if genes_in == "rows" else down):
        raise unmatched(path, "its header or its rows", [*matrix.names[:2], ids.cells[0]], patients)
    account.choose(f"The expression table has its genes in {genes_in}.")
    if genes_in == "rows":
        return matrix.names, gene_labels(matrix.labels), matrix.values.T
    others = [column.name for column in matrix.labels if column is not ids and name_key(column.name)]
    account.exclude("gene", "a column of ids, text or outcomes", others)
    return fullest_ids(ids, matrix.labels), matrix.names, matrix.values


def _tumour_samples(
    samples: list[str], patients: Collection[str], aliases: Mapping[str, str], account: Account
) -> "pd.Series[str]":
    """The patient of each sample that is used, by the sample's position."""
    owners = [own if (own := patient_of(name)) in patients else aliases.get(name, own) for name in samples]
    found = pd.DataFrame({"name": samples, "patient": owners, "type": map(sample_type, samples)})
    normal, foreign = found.name.map(is_normal), ~found.patient.isin(patients)
    account.exclude("sample", f"expression of {NORMAL_TISSUE}", found.name[normal])
    account.exclude(
        "sample",
        "expression of no patient in the cohort",
        found.name[foreign & ~normal].replace("", "(no id)"),
    )
    found = found[~normal & ~foreign]
    later = found.type > found.groupby("patient").type.transform("min")
    account.exclude(
        "sample", "expression of a later tumour of the patient, by its TCGA barcode", found.name[later]
    )
    return found[~later].sort_values(["patient", "name"]).patient


def _needs_log(path: Path, values: Values) -> bool:
    """Logged and centred values are small or often negative. Counts, TPM and RSEM are neither."""
    highest, lowest = np.fmax.reduce(values, axis=0), np.fmin.reduce(values, axis=0)
    large = highest > _LARGEST_LOG
    if not large.any():
        return False
    if (lowest < 0).any() and (values < 0).mean() > 0.1:
        if (np.nanmedian(values[:, large & (lowest >= 0)], axis=0) > _LARGEST_LOG).any():
            raise InputError(path, "has unlogged genes beside centred ones", _STATE_THE_SCALE)
        return False
    # Unlogged values tail off smoothly; a few large genes above a gap are something else, such as age.
    near = ((highest > _LARGEST_LOG / 2) & ~large).sum()
    share = large.sum() / (highest > 0).sum()
    if share < 0.01 or (share <= 0.5 and 50 * near < large.sum()):
        cause = f"looks logged but for {counted(int(large.sum()), 'gene')}, up to {np.nanmax(highest):g}"
        raise InputError(path, cause, _STATE_THE_SCALE)
    by_sample = np.fmax.reduce(values, axis=1)
    if (
        large.sum() >= 20
        and ((by_sample > 0) & (by_sample < _LARGEST_LOG)).any()
        and np.nanmax(by_sample) > 1000
    ):
        raise InputError(path, "has logged samples beside unlogged ones", _STATE_THE_SCALE)
    return True


def _put_on_log_scale(path: Path, values: Values, options: TableOptions, account: Account) -> None:
    stated = options.log_expression != "auto"
    if not (options.log_expression == "yes" if stated else _needs_log(path, values)):
        why = "as asked" if stated else "since it looks logged or standardised"
        account.choose(f"Expression was used as given, with no log transform, {why}.")
        return
    negative = int((values < 0).sum())
    if negative > 0.1 * values.size:
        raise InputError(
            path, "has many negative values, so it is logged already", "leave out --log-expression"
        )
    np.log2(np.maximum(values, 0, out=values) + 1, out=values)
    why = "as asked" if stated else f"since it has values above {_LARGEST_LOG:g} and so looks unlogged"
    raised = f"; {counted(negative, 'negative value')} counted as 0" if negative else ""
    account.choose(f"Expression was transformed by log2(x + 1), {why}{raised}.")


def _complete(path: Path, frame: pd.DataFrame, limit: float, account: Account) -> Expression:
    """Genes go first: many tables lack some genes in most patients, and that is no fault of the patients."""
    missing = frame.isna()
    if missing.any(axis=None):
        genes = missing[~missing.all(axis=1)].mean() <= limit
        patients = missing.loc[:, genes].mean(axis=1) <= limit
        genes &= ~missing[patients].all()
        if not genes.any():
            cause = f"has no gene measured in {1 - limit:.0%} of the patients"
            raise InputError(path, cause, "raise --max-missing")
        account.exclude("gene", f"missing in over {limit:.0%} of patients", frame.columns[~genes])
        account.exclude("patient", f"over {limit:.0%} of genes missing", frame.index[~patients])
        frame = frame.loc[patients, genes]
    return Expression(list(frame.index), list(frame.columns), with_medians(frame, "gene", account))


def read_expression(
    path: Path, patients: Collection[str], aliases: Mapping[str, str], options: TableOptions, account: Account
) -> Expression:
    """Read the samples of `patients`. `aliases` gives the patient of a slide's or a sample's own id."""
    label_keys = {*ID_COLUMNS, *GENE_COLUMNS, *ANNOTATION_COLUMNS, name_key(options.id or "id")}

    def is_label(name: str) -> bool:
        return name_key(name) in label_keys or names_an_outcome(name)

    matrix = read_matrix(path, is_label, options, account, options.expression_sheet)
    samples, names, values = _oriented(path, matrix, patients, aliases, options, account)
    owners = _tumour_samples(samples, patients, aliases, account)
    if owners.empty:
        raise unmatched(path, "its tumour samples", samples, patients)
    account.exclude("patient", "no expression", set(patients) - set(owners))
    counters = pd.Index(names).str.fullmatch(COUNTER)
    account.exclude("gene", "a counter of unassigned reads", pd.Index(names)[counters])
    genes = unique_gene_names(list(pd.Index(names)[~counters]), account)
    values = values[np.ix_(owners.index, ~counters)]
    del matrix
    if np.isinf(values).any():
        gene = genes[int(np.isinf(values).any(axis=0).argmax())]
        raise InputError(path, f"gene `{gene}` has an infinite value", "use log(x + 1), not log(x)")
    _put_on_log_scale(path, values, options, account)
    frame = pd.DataFrame(values, list(owners), genes, copy=False)
    if several := owners[owners.duplicated()].nunique():
        account.choose(f"The several expression samples of {several} of the patients were averaged.")
        frame = frame.groupby(level=0).mean()
    return _complete(path, frame, options.max_missing, account)
