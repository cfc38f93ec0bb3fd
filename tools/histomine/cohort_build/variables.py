"""The variables of the patients who stay: outcomes, clinical columns, features and genes."""

from collections.abc import Collection
from pathlib import Path

import numpy as np
import pandas as pd

from histomine.cohort_build.restatements import restatements
from histomine.shared.tables.account import Account
from histomine.shared.tables.gaps import with_medians
from histomine.shared.tables.study import Joined
from histomine_schemas.cohort import (
    Block,
    Excluded,
    Outcome,
)
from histomine_schemas.errors import InputError


def outcomes_of(study: Joined) -> dict[str, Outcome]:
    outcomes = {}
    for endpoint in study.clinical.endpoints if study.clinical else []:
        time, event = zip(
            *(endpoint.by_patient.get(each, (np.nan, False)) for each in study.patients), strict=True
        )
        outcomes[endpoint.name] = Outcome(np.array(time), np.array(event))
    return outcomes


def clinical_columns(study: Joined) -> dict[str, list[str]]:
    if not study.clinical:
        return {}
    columns = zip(*(study.clinical.rows[patient] for patient in study.patients), strict=True)
    return dict(zip(study.clinical.names, map(list, columns), strict=True))


def _restating(
    what: Excluded,
    variables: pd.DataFrame,
    outcomes: dict[str, Outcome],
    columns: dict[str, list[str]],
    account: Account,
) -> list[str]:
    events = {
        f"the event of {name}": np.where(np.isnan(each.time), np.nan, each.event)
        for name, each in outcomes.items()
    }
    times = {f"the follow-up of {name}": each.time for name, each in outcomes.items()}
    others = {
        f"the clinical column `{name}`": [cell or None for cell in cells] for name, cells in columns.items()
    }
    found = pd.Series(
        restatements(variables, pd.DataFrame(times | events | others), times, events), dtype=object
    )
    for reference, names in found.groupby(found):
        account.exclude(what, f"restates {reference}", names.index)
    return list(found.index)


def image_block(
    path: Path, image: pd.DataFrame, from_tables: Collection[str], study: Joined, account: Account
) -> Block:
    absent = image.isna().all()
    account.exclude("feature", "missing in every patient", image.columns[absent])
    image, columns = image.loc[:, ~absent], clinical_columns(study)
    suspects = image.loc[:, image.columns.isin(from_tables)]
    if 2 * suspects.columns.isin(columns).sum() > suspects.shape[1]:  # one table holds both
        columns = {name: cells for name, cells in columns.items() if name not in suspects}
    image = image.drop(columns=_restating("feature", suspects, outcomes_of(study), columns, account))
    if image.empty:
        cause = "has no feature but those that restate the outcome or a clinical column"
        raise InputError(path, cause, "give features that were measured on the slides")
    return Block(with_medians(image, "feature", account), list(image.columns))


def expression_block(study: Joined, account: Account) -> Block | None:
    """Genes are held against the outcome alone: a clinical column may well be a gene's expression."""
    if not study.expression:
        return None
    genes = pd.DataFrame(study.expression.values, columns=study.expression.genes, copy=False)
    if restating := _restating("gene", genes, outcomes_of(study), {}, account):
        genes = genes.drop(columns=restating)
    return None if genes.empty else Block(genes.to_numpy(), list(genes.columns))
