"""Numeric columns that describe the patient, in tables that mix them with features or genes."""

import re

import numpy as np
from numpy.typing import NDArray

from histomine.shared.statistics.column_names import name_words, names_an_outcome
from histomine.shared.tables.matrix import Matrix

_FACTS = {"age", "sex", "gender", "female", "male", "race", "ethnicity", "birth", "bmi", "smoking", "smoker"}
_FACTS |= {"stage", "grade", "diagnosis", "dx", "mutations", "mutation", "chemotherapy", "radiotherapy"}
_FACTS |= {"fold", "split", "train", "training", "test", "batch", "site", "hospital", "cohort"}
# A name is a fact's only if it has no other words: `high_grade_area` and `tissue_fold` are features.
_QUALIFIERS = {"is", "at", "of", "to", "in", "day", "days", "year", "years", "initial", "num", "count", "cv"}
_QUALIFIERS |= {"pathologic", "pathological", "clinical", "ajcc", "tumor", "tumour", "neoplasm", *"tnm"}
_QUALIFIERS |= {"histologic", "histological", "patient", "code", "status", "history"}
_ASSAY = re.compile(r".*_(rnaseq|rna|mrna|expr)", re.IGNORECASE)
_PHRASE = re.compile(r"[A-Za-z][a-z]*([ _][A-Za-z][a-z]*\d*)+")
_LONGEST_WEDGE = 3


def names_a_fact(name: str) -> bool:
    """An id, an outcome, or a column such as `age`, `is_female` or `train`."""
    words = name_words(name)
    telling = set(words) - _QUALIFIERS
    return words[-1:] == ["id"] or (bool(telling) and telling <= _FACTS) or names_an_outcome(name)


def among_outcomes(matrix: Matrix) -> NDArray[np.bool_]:
    """A few numbers wedged between clinical columns, in a table whose features stand together elsewhere."""
    runs = np.split(np.arange(len(matrix.names)), np.flatnonzero(np.diff(matrix.positions) > 1) + 1)
    wedged = np.zeros(len(matrix.names), bool)
    if any(names_an_outcome(column.name) for column in matrix.labels):
        longest = min(_LONGEST_WEDGE, max(map(len, runs)) // 10)
        for run in runs[1:-1]:
            wedged[run] = len(run) <= longest
    return wedged


def no_genes(matrix: Matrix) -> NDArray[np.bool_]:
    """Of a table with genes in columns: those unlike the genes, if it also has clinical columns."""
    assayed = np.array([bool(_ASSAY.fullmatch(name)) for name in matrix.names])
    facts = [each.name for each in matrix.labels if name_words(each.name)[-1:] != ["id"]]
    if not any(map(names_a_fact, facts)):
        return np.zeros(len(matrix.names), bool)
    if assayed.any():
        return ~assayed
    phrases = np.array([bool(_PHRASE.fullmatch(name)) for name in matrix.names])
    values = np.nan_to_num(matrix.values)
    whole = (values == values.round()).all(axis=0)
    unlike = (phrases & (phrases.mean() < 0.5)) | (whole & values.any(axis=0) & (whole.mean() < 0.5))
    return np.asarray(unlike, np.bool_)
