"""Anyone's table of features, by slide or by patient."""

import re
from collections import Counter
from collections.abc import Collection
from itertools import compress
from pathlib import Path

import numpy as np

from histomine.cohort_build.rows import FeatureRows
from histomine.shared.phrases import counted
from histomine.shared.tables.account import Account
from histomine.shared.tables.cells import kept_apart, name_key
from histomine.shared.tables.columns import Column, columns_named
from histomine.shared.tables.identifiers import (
    ID_COLUMNS,
    PATIENT_COLUMNS,
    SAMPLE_COLUMNS,
    SLIDE_COLUMNS,
    fullest_ids,
    id_column,
    patient_of,
)
from histomine.shared.tables.matrix import Matrix, read_matrix
from histomine.shared.tables.options import TableOptions
from histomine.shared.tables.patient_facts import among_outcomes, names_a_fact
from histomine.shared.tables.specimens import NORMAL_BY_TYPE, Specimen, row_specimens, type_columns, unlike

_AMOUNT = re.compile(r"(total)?tissuearea([mu]m2)?|(slide)?areamm2|(n|num)(tiles|patches)|(tile|patch)count")


def _measurements(path: Path, options: TableOptions, account: Account) -> Matrix:
    stated = (options.id, options.time, options.event, options.censor_time, options.set_column)
    label_keys = {*ID_COLUMNS, *map(name_key, filter(None, stated))}

    def is_label(name: str) -> bool:
        return name_key(name) in label_keys or names_a_fact(name) or name.lower().startswith("metadata_")

    matrix = read_matrix(path, is_label, options, account)
    wedged = among_outcomes(matrix)
    account.exclude(
        "feature", f"stands among the clinical columns of {path.name}", compress(matrix.names, wedged)
    )
    matrix = matrix.only(~wedged)
    if infinite := int(np.isinf(matrix.values).sum()):
        account.choose(f"In {path.name}, {counted(infinite, 'infinite value')} counted as missing.")
        matrix.values[np.isinf(matrix.values)] = np.nan
    return matrix


def _like_rows(labels: list[Column], ids: list[str], patients: list[str], account: Account) -> list[int]:
    """Without those that the table's own columns mark as normal, or as unlike the patient's others."""
    names = next((column.cells for column in columns_named(labels, SAMPLE_COLUMNS)), [""] * len(ids))
    kinds = row_specimens(labels) if type_columns(labels) else [Specimen()] * len(ids)
    reasons = {row: NORMAL_BY_TYPE for row, kind in enumerate(kinds) if kind.is_normal}
    rest = [row for row in range(len(ids)) if row not in reasons]
    found = unlike((patient_of(patients[row]), names[row], kinds[row]) for row in rest)
    reasons |= {rest[at]: reason for at, reason in found.items()}
    for reason in sorted(set(reasons.values())):
        account.exclude("slide", reason, (ids[row] for row in reasons if reasons[row] == reason))
    return [row for row in range(len(ids)) if row not in reasons]


def read_feature_table(
    path: Path, known: Collection[str], options: TableOptions, account: Account
) -> FeatureRows:
    """`known` holds the ids of the slide sheet."""
    matrix = _measurements(path, options, account)
    slides = columns_named(matrix.labels, SLIDE_COLUMNS)[:1]
    persons = columns_named(matrix.labels, [name_key(options.id or "patient_id"), *PATIENT_COLUMNS])[:1]
    column = (slides + persons + [id_column(matrix.labels, known, None)])[0]
    others = (each.name for each in matrix.labels if each not in (column, *persons) and each.name)
    account.choose(f"The rows of {path.name} are identified by the column `{column.name}`.")
    account.exclude("feature", f"a column of ids, text, outcomes or clinical data in {path.name}", others)
    names = kept_apart([name or "unnamed" for name in matrix.names])
    if names != matrix.names:
        account.choose(f"In {path.name}, columns with one name or none were kept apart as NAME#1, NAME#2.")
    ids = fullest_ids(column, matrix.labels)
    patients = persons[0].cells if persons else [""] * len(ids)
    if slides and not known:  # slides may be numbered within each patient
        owners = Counter(slide for slide, _ in set(zip(ids, patients, strict=True)))
        ids = [
            f"{own} {slide}" if slide and owners[slide] > 1 else slide
            for slide, own in zip(ids, patients, strict=True)
        ]
    rows = _like_rows(
        matrix.labels, ids, [own or name for own, name in zip(patients, ids, strict=True)], account
    )
    areas = [
        matrix.values[rows, at].tolist() for at, name in enumerate(names) if _AMOUNT.fullmatch(name_key(name))
    ]
    return FeatureRows(
        path,
        [ids[row] for row in rows],
        tuple(names),
        matrix.values[rows],
        by_slide=bool(slides),
        patients=[patients[row] for row in rows],
        amounts=areas[0] if areas else None,
    )
