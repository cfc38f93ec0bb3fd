"""Splits of the patients: a row per repeat, which holds each patient's fold."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from sklearn.model_selection import RepeatedKFold

from histomine.shared.learning.options import Method
from histomine.shared.phrases import counted
from histomine.shared.statistics.arrays import Indices
from histomine.shared.statistics.covariates import Clinical, find_column, groups
from histomine_schemas.errors import InputError

_MOST_REPEATS, _MOST_SCORINGS = 5, 2500
_MOST_FOLDS, _FEWEST_PER_FOLD, _FEWEST_TRAINING = 100, 3, 10


def draw_folds(patients: int, folds: int, repeats: int, seed: int) -> Indices:
    """Blind to the outcome: folds that shared it out evenly would not do so for its permutations."""
    state = np.random.RandomState(np.random.MT19937(seed))
    splitter = RepeatedKFold(n_splits=folds, n_repeats=repeats, random_state=state)
    splits = np.empty((repeats, patients), np.intp)
    for number, (_, held_out) in enumerate(splitter.split(splits.T)):
        splits[number // folds, held_out] = number % folds
    return splits


def _given_folds(cells: Sequence[str], column: str, source: Path) -> Indices:
    if empty := cells.count(""):
        cause = f"the fold column `{column}` is empty for {counted(empty, 'patient')}"
        raise InputError(source, cause, "give each a fold, or leave them out of the clinical table")
    codes, names = groups(cells)
    if len(names) > min(_MOST_FOLDS, len(cells) / _FEWEST_PER_FOLD):
        cause = f"the fold column `{column}` makes {len(names)} folds of {len(cells)} patients"
        raise InputError(source, cause, "name a column of a few folds, such as 1 to 5")
    if (training := int(np.count_nonzero(codes))) < _FEWEST_TRAINING:
        cause = f"the fold column `{column}` leaves {counted(training, 'patient')} outside fold `{names[0]}`"
        raise InputError(source, cause, "name a column of a few folds, such as 1 to 5")
    return np.argsort(np.argsort(names))[codes][None]


def choose_folds(method: Method, clinical: Clinical, patients: int, source: Path) -> Indices:
    """The luck of a split fades as a cohort grows, so large ones get fewer repeats."""
    if method.fold_column:
        column = find_column(clinical, method.fold_column, source)
        return _given_folds(clinical[column], column, source)
    repeats = method.repeats or min(max(_MOST_SCORINGS // patients, 1), _MOST_REPEATS)
    return draw_folds(patients, max(min(method.folds, patients // _FEWEST_PER_FOLD), 2), repeats, method.seed)
