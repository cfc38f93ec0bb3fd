"""`label-model apply`: a frozen model's probabilities for a new cohort, tested on patients it never saw."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from histomine.label_model.classes import (
    SMALLEST_CLASS,
    Label,
    Untestable,
    as_classes,
    require_comparable,
    require_large_classes,
)
from histomine.label_model.figures import Areas, gain_over_covariates
from histomine.label_model.logistic import probabilities
from histomine.label_model.options import LabelOptions
from histomine.label_model.results import LabelRun, Validated
from histomine.shared.command.provenance import provenance
from histomine.shared.learning.folds import choose_folds
from histomine.shared.learning.frozen import beside_a_fit, frozen_scores, require_same_features
from histomine.shared.learning.options import METHOD
from histomine.shared.learning.permutation import Permuted
from histomine.shared.learning.roster import recognise
from histomine.shared.learning.validation import training_sets
from histomine.shared.phrases import counted, listing
from histomine.shared.statistics.adjustment import Adjustment
from histomine.shared.statistics.arrays import Flags, Floats
from histomine.shared.statistics.confounders import find_confounders
from histomine.shared.statistics.covariates import find_column
from histomine_schemas.cohort import read_cohort
from histomine_schemas.document import read_document
from histomine_schemas.errors import InputError
from histomine_schemas.identity import identify
from histomine_schemas.labels import FrozenLabel, LabelModel

PERMUTATIONS = 9999


def fixed_score_p(
    scores: Floats, label: Label, adjustment: Adjustment, permutations: int, seed: int
) -> float:
    scores, left = adjustment.unit(scores) * np.sqrt(len(label.codes)), adjustment.unit(label.indicators)
    shuffles = adjustment.shuffles(permutations, np.random.default_rng(seed))
    null = np.array([np.vdot(scores, left[:, shuffle]) for shuffle in shuffles])
    return Permuted(float(np.vdot(scores, left)), null).p


def _require_known_classes(label: Label, tested: Flags, source: Path) -> None:
    if not (label.codes >= 0).any():
        values = listing(filter(None, label.left_out), 3)
        cause = (
            f"`{label.column}` holds {values}" if values else f"the cohort has no values of `{label.column}`"
        )
        raise Untestable(
            source, cause, f"to test the model, give that column with {listing(label.classes, 20)}"
        )
    if not tested.any():
        cause = f"every patient with `{label.column}` was among the model's training patients"
        raise Untestable(source, cause, "apply it to other patients")


def _test(
    frozen: FrozenLabel,
    label: Label,
    scores: Floats,
    values: Floats,
    seen: Flags,
    run: LabelRun,
    seed: int,
    source: Path,
) -> Validated:
    """The arguments are of the whole cohort."""
    given = run.given
    complete = np.isin(run.whole.patient_id, given.cohort.patient_id)
    tested = (label.codes >= 0) & ~seen & complete
    _require_known_classes(label, tested, source)
    label, scores, values = label.among(tested), scores[:, tested], values[:, tested]
    # A class that is rare here is no reason to leave the others untested.
    rows = [row for row, name in enumerate(label.scored) if label.sizes[name] >= SMALLEST_CLASS]
    if len(rows) < 2:
        require_large_classes(label, source)
    elif rare := [name for row, name in enumerate(label.scored) if row not in rows]:
        run.notes.append(f"Too rare here for an AUROC of their own: {listing(rare)} of `{label.column}`.")
    label, scores = replace(label, scored_codes=[label.scored_codes[row] for row in rows]), scores[rows]
    adjustment = given.adjustment(label.column).subset(tested[complete])
    require_comparable(label, adjustment, source)
    gain = None
    if covariates := [column for column in given.covariates if column != label.column]:
        splits = choose_folds(replace(METHOD, seed=seed), {}, len(label.codes), source)
        gain = gain_over_covariates(
            [scores for _ in training_sets(splits)], label, adjustment, splits, covariates
        )
    return Validated(
        label=label,
        cohort=run.whole.only(tested, "not tested"),
        adjustment=adjustment,
        frozen=[frozen.classes[row].score for row in rows],
        scores=scores,
        probabilities=values,
        areas=Areas.of(scores, label, adjustment.sites, None, 1),
        p=fixed_score_p(scores, label, adjustment, PERMUTATIONS, seed),
        pooled=Areas.of(scores, label, 0 * adjustment.sites, None, 1).area() if given.sites else None,
        gain=gain,
        training_patients=int(seen.sum()),
    )


def _apply_label(
    frozen: FrozenLabel, run: LabelRun, leave_out: Sequence[str], seed: int, source: Path
) -> None:
    cohort = run.whole
    try:
        cells = cohort.clinical[find_column(cohort.clinical, frozen.label, source)]
    except InputError:
        cells = [""] * len(cohort.patient_id)
    classes = [*filter(None, [frozen.reference]), *(each.name for each in frozen.classes)]
    label = as_classes(frozen.label, cells, classes, leave_out)
    scores = np.array([frozen_scores(each.score, cohort.image) for each in frozen.classes])
    values = probabilities(scores, np.array([(each.intercept, each.slope) for each in frozen.classes]))
    seen = recognise(frozen.roster, frozen.classes[0].score, cohort.patient_id, cohort.image)
    run.add_probabilities(label, cohort.patient_id, values, ~seen)
    if seen.any():
        count = f"{seen.sum():,} of {counted(len(seen), 'patient')}"
        run.notes.append(f"The model of `{frozen.label}` was trained on {count}. They are not tested.")
    try:
        run.validated.append(_test(frozen, label, scores, values, seen, run, seed, source))
    except Untestable as error:
        run.untested[frozen.label] = error


def apply_model(path: Path, source: Path, output: Path, options: LabelOptions, seed: int) -> None:
    model, cohort = read_document(path, LabelModel), replace(read_cohort(source), expression=None)
    for each in (each for label in model.labels for each in label.classes):
        require_same_features(each.score, model.families, cohort, source)
    run = LabelRun(cohort, find_confounders(cohort, options.site, options.covariates, source))
    for label in model.labels:
        _apply_label(label, run, options.leave_out, seed, source)
    made_by = provenance("label-model", asdict(options) | {"seed": seed}, map(identify, [path, source]))
    run.write(beside_a_fit(output), run.summary("apply", PERMUTATIONS, made_by), made_by)
