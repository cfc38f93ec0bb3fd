"""From a cohort to the arrays of a test: who and what is left out, and when the cohort is refused."""

from dataclasses import dataclass
from itertools import chain, compress
from pathlib import Path

import numpy as np

from histomine.cond_test.arrays import NEGLIGIBLE, Flags, Floats, dot, span, standardise, without
from histomine.cond_test.options import ConditionalOptions
from histomine.cond_test.problem import Problem, in_pieces
from histomine.shared.command.messages import say
from histomine.shared.statistics.covariates import design_matrix
from histomine_schemas.cohort import Block, Cohort, Exclusion, Outcome
from histomine_schemas.errors import InputError

_FEWEST_PATIENTS = 25
_FEWEST_DIFFERING = 5
_FEWEST_EVENT_TIMES = 3


@dataclass(frozen=True)
class Study:
    problem: Problem
    status: dict[str, str]
    """Of every variable of the tested block. Those that are `ok` are the problem's rows, in this order."""
    conditioning: list[str]
    covariates: list[str]
    exclusions: list[Exclusion]


def _standardise_in_place(rows: Floats) -> Flags:
    """Return which rows vary by more than rounding error. The others become zero."""
    low, high = rows.min(axis=1), rows.max(axis=1)
    varies: Flags = high - low > 1e-12 * np.maximum(-low, high)
    rows[varies], rows[~varies] = standardise(rows[varies]), 0
    return varies


@dataclass(frozen=True)
class _Variables:
    rows: Floats
    names: list[str]
    varies: Flags


def _variables(block: Block, kept: Flags, most: int | None = None) -> _Variables:
    """The most variable, in order of name, so that the order of a table's columns makes no difference."""
    columns = np.argsort(block.names)
    if most and most < len(columns):
        variance = np.hstack(
            in_pieces(lambda at: block.values[kept, at].var(axis=0), len(columns), "Reading")
        )
        # In single precision, standardised genes tie, and the choice among them isn't left to rounding.
        columns = columns[np.sort(np.argsort(-variance[columns].astype(np.float32), kind="stable")[:most])]
    rows, varies = np.empty((len(columns), np.count_nonzero(kept))), np.empty(len(columns), dtype=bool)

    def fill(piece: slice) -> None:
        rows[piece] = block.values[:, columns[piece]][kept].T
        varies[piece] = _standardise_in_place(rows[piece])

    in_pieces(fill, len(columns), "Reading")
    return _Variables(rows, [block.names[column] for column in columns], varies)


def _status(tested: Floats, conditioning: Floats, covariates: Floats) -> list[str]:
    differing = np.count_nonzero(tested != np.median(tested, axis=1, keepdims=True), axis=1)
    left, length = without(tested, span(covariates)), tested.shape[1] - 1
    copied = abs(tested @ conditioning.T).max(axis=1) > (1 - NEGLIGIBLE) * length
    faults = [differing == 0, differing < _FEWEST_DIFFERING, copied | (dot(left, left) < NEGLIGIBLE * length)]
    return list(map(str, np.select(faults, ["constant", "nearly constant", "collinear"], "ok")))


def _require_evidence(outcome: Outcome, terms: int, min_events: int, source: Path) -> None:
    events, patients = int(outcome.event.sum()), len(outcome.event)
    more = "use a larger cohort" + (" or fewer --covariates" if terms else "")
    for count, what, needed in (
        (events, "events", min_events + terms),
        (patients, "patients", _FEWEST_PATIENTS + terms),
        (len(set(outcome.time[outcome.event].tolist())), "distinct event times", _FEWEST_EVENT_TIMES),
    ):
        if count < needed:
            cause = f"too few {what} for a trustworthy conditional test: {count} usable, {needed} needed"
            raise InputError(source, cause, more)


def prepare(cohort: Cohort, options: ConditionalOptions, source: Path) -> Study:
    if cohort.outcome is None:
        raise InputError(source, "has no outcomes", "build it from a clinical table with time and event")
    if cohort.expression is None:
        raise InputError(source, "has no expression", "build it with --expression")
    design = design_matrix(cohort.clinical, options.covariates, len(cohort.patient_id), source)
    timed = cohort.outcome.time > 0
    kept = timed & design.complete
    exclusions = [
        Exclusion(what="patient", reason=reason, ids=list(compress(cohort.patient_id, lost)))
        for reason, lost in (("time zero, which has no log", ~timed), ("missing covariate", timed & ~kept))
        if lost.any()
    ]
    outcome = Outcome(cohort.outcome.time[kept], cohort.outcome.event[kept])
    _require_evidence(outcome, len(design.names), options.min_events, source)

    genes, image = _variables(cohort.expression, kept, options.max_genes), _variables(cohort.image, kept)
    if len(genes.names) < len(cohort.expression.names):
        say(f"Using the {len(genes.names):,} most variable of {len(cohort.expression.names):,} genes.")
    if not (genes.varies.any() and image.varies.any()):
        raise InputError(source, "needs both a gene and an image feature that vary", "check the tables")
    tested, given = (genes, image) if options.test == "genes" else (image, genes)
    terms = design.values[kept].T
    present = _standardise_in_place(terms)
    conditioning, covariates = given.rows[given.varies], terms[present]
    pieces = in_pieces(
        lambda at: _status(tested.rows[at], conditioning, covariates), len(tested.rows), "Checking"
    )
    status = list(chain.from_iterable(pieces))
    if "ok" not in status:
        raise InputError(source, "every variable to test is nearly constant or collinear", "check the tables")
    testable = tested.rows[np.equal(status, "ok")]
    return Study(
        Problem(np.log(outcome.time), outcome.event, testable, conditioning, covariates),
        dict(zip(tested.names, status, strict=True)),
        list(compress(given.names, given.varies)),
        list(compress(design.names, present)),
        exclusions,
    )
