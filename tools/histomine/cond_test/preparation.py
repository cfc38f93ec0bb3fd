"""From a cohort to the arrays of a test: who and what is left out, and when the cohort is refused."""

from dataclasses import dataclass, replace
from itertools import chain, compress
from pathlib import Path

import numpy as np

from histomine.cond_test.options import ConditionalOptions
from histomine.cond_test.problem import Problem
from histomine.shared.command.messages import say
from histomine.shared.statistics.arrays import (
    NEGLIGIBLE,
    Floats,
    Indices,
    in_pieces,
    standardise,
    without,
)
from histomine.shared.statistics.confounders import find_confounders
from histomine.shared.statistics.sites import Sites
from histomine_schemas.cohort import Block, Cohort, Exclusion, Outcome
from histomine_schemas.errors import InputError

_FEWEST_PATIENTS = 25
_FEWEST_DIFFERING = 5
_FEWEST_EVENT_TIMES = 3


@dataclass(frozen=True)
class Prepared:
    problem: Problem
    status: dict[str, str]
    """Of every variable of the tested block. Those that are `ok` are the problem's rows, in this order."""
    conditioning: list[str]
    covariates: list[str]
    sites: Sites | None
    endpoint: str
    exclusions: list[Exclusion]


def _unit_sd(rows: Floats) -> Floats:
    """By the sample standard deviation, as the published penalties assume. Constant rows become zero."""
    return standardise(rows) * float(np.sqrt(1 - 1 / rows.shape[1]))


@dataclass(frozen=True)
class _Variables:
    rows: Floats
    names: list[str]
    columns: Indices


def _variables(block: Block, most: int | None = None) -> _Variables:
    """The most variable, in order of name, so that the order of a table's columns makes no difference."""
    columns = np.argsort(block.names)
    if most and most < len(columns):
        variance = np.hstack(in_pieces(lambda at: block.values[:, at].var(axis=0), len(columns)))
        # In single precision, standardised genes tie, and the choice among them isn't left to rounding.
        columns = columns[np.sort(np.argsort(-variance[columns].astype(np.float32), kind="stable")[:most])]
    rows = np.empty((len(columns), len(block.values)))
    in_pieces(lambda at: np.copyto(rows[at], _unit_sd(block.values[:, columns[at]].T)), len(columns))
    return _Variables(rows, [block.names[column] for column in columns], columns)


def _status(tested: Floats, conditioning: Floats, fixed: Floats) -> list[str]:
    differing = np.count_nonzero(tested != np.median(tested, axis=1, keepdims=True), axis=1)
    left, length = without(tested, fixed), tested.shape[1] - 1
    copied = abs(tested @ conditioning.T).max(axis=1) > (1 - NEGLIGIBLE) * length
    explained = np.vecdot(left, left) < NEGLIGIBLE * length
    faults = [differing == 0, differing < _FEWEST_DIFFERING, copied | explained]
    return list(map(str, np.select(faults, ["constant", "nearly constant", "collinear"], "ok")))


def _require_evidence(outcome: Outcome, sites: Indices, terms: int, min_events: int, source: Path) -> None:
    """A patient who is alone in a site tells nothing, and every further site uses up one patient."""
    sizes = np.bincount(sites)
    events, patients = int(outcome.event[sizes[sites] > 1].sum()), len(sites) - max(len(sizes) - 1, 0)
    within = f" within {len(sizes)} sites" * (len(sizes) > 1)
    more = "use a larger cohort" + " or fewer --covariates" * bool(terms)
    more += ", name a coarser column with --site, or pool them with --site none" * bool(within)
    for count, what, needed in (
        (events, "events", min_events + terms),
        (patients, "patients", _FEWEST_PATIENTS + terms),
        (len(set(outcome.time[outcome.event].tolist())), "distinct event times", _FEWEST_EVENT_TIMES),
    ):
        if count < needed:
            cause = f"too few {what} for a conditional test{within}: {count} usable, {needed} needed"
            raise InputError(source, cause, more)


def prepare(cohort: Cohort, options: ConditionalOptions, source: Path) -> Prepared:
    earlier = len(cohort.header.exclusions)
    cohort = cohort.for_endpoint(options.endpoint, source)
    if cohort.outcome is not None:
        cohort = cohort.only(cohort.outcome.time > 0, "time zero, which has no log")
    for exclusion in cohort.header.exclusions[earlier:]:
        say(f"Patients left out ({exclusion.reason}): {len(exclusion.ids)}.")
    confounders = find_confounders(cohort, options.site, options.covariates, source)
    cohort, adjustment = confounders.cohort, confounders.adjustment()
    for note in confounders.notes:
        say(note)
    if (outcome := cohort.outcome) is None:
        raise InputError(source, "has no outcomes", "build it from a clinical table with time and event")
    if cohort.expression is None:
        raise InputError(source, "has no expression", "build it with --expression")
    _require_evidence(outcome, adjustment.sites, len(adjustment.terms), options.min_events, source)

    genes, image = _variables(cohort.expression, options.max_genes), _variables(cohort.image)
    if len(genes.names) < len(cohort.expression.names):
        say(f"Using the {len(genes.names):,} most variable of {len(cohort.expression.names):,} genes.")
    if not (genes.rows.any() and image.rows.any()):
        raise InputError(source, "needs both a gene and an image feature that vary", "check the tables")
    tested, given = (genes, image) if options.test == "genes" else (image, genes)
    varies, terms = np.asarray(given.rows.any(axis=1)), standardise(adjustment.terms)
    conditioning, adjustment = given.rows[varies], replace(adjustment, terms=terms)
    blocks = np.zeros(given.columns.max() + 1, np.intp)
    for number, columns in enumerate(cohort.image_blocks.values() if given is image else ()):
        blocks[columns] = number
    fixed = adjustment.basis
    pieces = in_pieces(lambda at: _status(tested.rows[at], conditioning, fixed), len(tested.rows))
    status = list(chain.from_iterable(pieces))
    if "ok" not in status:
        raise InputError(source, "every variable to test is nearly constant or collinear", "check the tables")
    return Prepared(
        Problem(
            np.log(outcome.time),
            outcome.event,
            tested.rows[np.equal(status, "ok")],
            conditioning,
            blocks[given.columns[varies]],
            adjustment,
        ),
        dict(zip(tested.names, status, strict=True)),
        list(compress(given.names, varies)),
        list(compress(confounders.design.names, map(np.any, terms))),
        confounders.sites,
        cohort.endpoints[0],
        cohort.header.exclusions[earlier:],
    )
