"""The expression table, as patients x genes on a log scale."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import compress
from pathlib import Path

import numpy as np
import pandas as pd

from histomine.shared.phrases import listing
from histomine.shared.tables.account import Account
from histomine.shared.tables.columns import columns_named
from histomine.shared.tables.expression_files import Samples, no_sample_matches, read_samples
from histomine.shared.tables.expression_scale import on_log_scale
from histomine.shared.tables.gaps import with_medians
from histomine.shared.tables.genes import COUNTER, unique_gene_names
from histomine.shared.tables.identifiers import (
    SAMPLE_COLUMNS,
    fullest_ids,
    id_column,
    patient_of,
    unmangled,
)
from histomine.shared.tables.matrix import Values
from histomine.shared.tables.options import TableOptions
from histomine.shared.tables.specimens import Specimen, specimen_of, type_columns, unlike
from histomine_schemas.cohort import require_moderate
from histomine_schemas.errors import InputError


@dataclass(frozen=True)
class Expression:
    patients: list[str]
    genes: list[str]
    values: Values

    def only(self, patients: Collection[str]) -> "Expression":
        kept = pd.Index(self.patients).isin(patients)
        if kept.all():
            return self
        return Expression(list(compress(self.patients, kept)), self.genes, self.values[kept])


def _identified(
    samples: Samples,
    patient_by_id: Mapping[str, str],
    sample_types: Mapping[str, int],
    options: TableOptions,
    account: Account,
) -> pd.DataFrame:
    """Each sample's name, its patient (empty if none) and its kind."""
    column = id_column(samples.labels, patient_by_id, options.id)
    ids = fullest_ids(column, samples.labels)
    respelled = unmangled(ids, patient_by_id)
    if respelled:
        pairs = listing((f"{name} as {own}" for name, own in sorted(respelled.items())), 3)
        account.choose(f"Expression samples whose ids R has rewritten were matched: {pairs}.")
    ids = [respelled.get(name, name) for name in ids]
    named = [each.cells for each in columns_named(samples.labels, SAMPLE_COLUMNS) if each is not column]
    patients = [patient_by_id.get(patient_of(name)) or patient_by_id.get(name, "") for name in ids]
    described, rows = type_columns(samples.labels, patients), []
    for row, names in enumerate(zip(*named[:1], ids, strict=True)):
        kind = specimen_of(names, [each.cells[row] for each in described])
        code = max(kind.code, *(sample_types.get(name, 0) for name in names))
        rows.append((names[0] or ids[row] or "(no id)", patients[row], Specimen(code)))
    return pd.DataFrame(rows, columns=["name", "patient", "kind"])


def _like_samples(
    path: Path, found: pd.DataFrame, patients: Collection[str], account: Account
) -> "pd.Series[str]":
    """The patient of each sample that is used, by the sample's position."""
    normal, foreign = found.kind.map(lambda kind: kind.is_normal), ~found.patient.isin(patients)
    if foreign.all():
        raise no_sample_matches(path, found.name[:4], patients)
    if (normal | foreign).all():
        raise InputError(
            path, "has only normal tissue of the patients", "give the expression of their tumours"
        )
    account.exclude("sample", "expression of normal tissue or a control", found.name[normal])
    account.exclude("sample", "expression of no patient in the cohort", found.name[foreign & ~normal])
    found = found[~normal & ~foreign]
    reasons = unlike(zip(found.patient, found.name, found.kind, strict=True))
    for reason in sorted(set(reasons.values())):
        rows = [row for row in reasons if reasons[row] == reason]
        account.exclude("sample", f"expression of {reason}", found.name.iloc[rows])
    return found.drop(found.index[list(reasons)]).sort_values(["patient", "name"]).patient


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
    path: Path,
    patients: Collection[str],
    aliases: Mapping[str, str],
    options: TableOptions,
    account: Account,
    sample_types: Mapping[str, int] | None = None,
) -> Expression:
    """Read the samples of `patients`. `aliases` gives the patient of a slide's or a sample's own id."""
    patient_by_id = {**aliases, **{patient: patient for patient in patients}}
    samples = read_samples(path, patient_by_id, options, account)
    owners = _like_samples(
        path, _identified(samples, patient_by_id, sample_types or {}, options, account), patients, account
    )
    account.exclude("patient", "no expression", set(patients) - set(owners))
    names = pd.Index(samples.genes)
    counters = names.str.fullmatch(COUNTER)
    account.exclude("gene", "a counter of unassigned reads", names[counters])
    if counters.all():
        raise InputError(path, "has no genes", "give a table with genes in rows or in columns")
    genes = unique_gene_names(list(names[~counters]), account)
    values = samples.values[np.ix_(np.asarray(owners.index, np.intp), np.flatnonzero(~counters))]
    del samples
    if np.isinf(values).any():
        gene = genes[int(np.isinf(values).any(axis=0).argmax())]
        raise InputError(path, f"gene `{gene}` has an infinite value", "use log(x + 1), not log(x)")
    require_moderate(path, genes, values)
    frame = pd.DataFrame(on_log_scale(path, values, options, account), list(owners), genes, copy=False)
    if several := owners[owners.duplicated()].nunique():
        account.choose(f"The several expression samples of {several} of the patients were averaged.")
        frame = frame.groupby(level=0).mean()
    return _complete(path, frame, options.max_missing, account)
