"""What a run found, in a line per analysis."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from histomine.shared.phrases import listing
from histomine_schemas.assoc import AssocSummary, CorrelationsHeader
from histomine_schemas.cohort import CohortHeader
from histomine_schemas.conditional import read_conditional
from histomine_schemas.document import read_document
from histomine_schemas.hdf5 import read_hdf5
from histomine_schemas.parquet import read_table
from histomine_schemas.survival import SUMMARY_FILE, read_survival_summary

_LEVEL = 0.05
_MOST_NAMED = 3


def _cohort(path: Path) -> Iterator[str]:
    header, arrays = read_hdf5(path, CohortHeader, only=("patient_id", "event", "image/names"))
    events = f", {arrays['event'].sum()} events" if "event" in arrays else ""
    left_out = {patient for each in header.exclusions if each.what == "patient" for patient in each.ids}
    yield (
        f"Cohort: {len(arrays['patient_id'])} patients{events}, {len(arrays['image/names'])} image features; "
        f"{len(left_out)} patients left out."
    )


def _association(folder: Path) -> Iterator[str]:
    if screen := read_document(folder / "summary.json", AssocSummary).screen:
        _, table = read_table(folder / "correlations.parquet", CorrelationsHeader, only=["robust_q"])
        count = f"{'at least ' * (screen.listed < screen.passing)}{(table['robust_q'] < _LEVEL).sum()}"
        yield f"Feature-gene pairs with |r| of {screen.min_r:g} or more, at q < {_LEVEL}: {count}."


def _verdict(p: float) -> str:
    return "yes" if p < _LEVEL else "no evidence"


def _survival(folder: Path) -> Iterator[str]:
    summary = read_survival_summary(folder / SUMMARY_FILE)
    score, added = summary.image_score, summary.added_value
    if score.p is not None and score.c_index is not None:
        figures = f"validated p = {score.p:.2g}, C-index {score.c_index:.2f}"
        yield f"The image predicts the outcome: {_verdict(score.p)} ({figures})."
    if added and added.p is not None:
        yield f"The image adds to the signature: {_verdict(added.p)} (validated p = {added.p:.2g})."
    for check in summary.confounding:
        if check.flagged:
            yield f"Caution: the {check.score} score follows {check.factor.replace('_', ' ')}."


def _conditional(path: Path) -> Iterator[str]:
    header, table = read_conditional(path)
    found = table["variable"][table["q"] < _LEVEL]
    subject = (
        "Genes that add to the image" if header.test == "genes" else "Image features that add to the genes"
    )
    names = listing(found, _MOST_NAMED)
    count = f"{len(found)} of {np.isfinite(table['q']).sum()}"
    yield f"{subject}, at q < {_LEVEL}: {count}" + (f" ({names})." if names else ".")
    if header.warning:
        yield header.warning


def findings(tool: str, output: Path) -> Iterator[str]:
    readers = {
        "cohort-build": _cohort,
        "assoc-stats": _association,
        "survival-model": _survival,
        "cond-test": _conditional,
    }
    if tool in readers:
        yield from readers[tool](output)
