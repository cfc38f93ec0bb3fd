"""`label-model fit`: learn and validate a score for each class, and freeze them."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from histomine.label_model.classes import (
    Label,
    Untestable,
    read_label,
    require_comparable,
    require_large_classes,
)
from histomine.label_model.figures import Areas, gain_over_covariates
from histomine.label_model.logistic import platt_scaling, probabilities
from histomine.label_model.options import LabelOptions
from histomine.label_model.results import LabelRun, Validated
from histomine.shared.command.provenance import provenance
from histomine.shared.learning.folds import choose_folds
from histomine.shared.learning.frozen import freeze, frozen_scores
from histomine.shared.learning.options import Method
from histomine.shared.learning.permutation import permutation_test
from histomine.shared.learning.roster import enrol
from histomine.shared.learning.validation import (
    LearningProblem,
    Target,
    choose_learner,
    cross_validate,
    held_out_by_repeat,
    nested_scores,
    training_sets,
)
from histomine.shared.statistics.adjustment import Adjustment
from histomine.shared.statistics.arrays import Flags, Floats, Indices
from histomine.shared.statistics.column_names import names_an_outcome
from histomine.shared.statistics.confounders import Confounders, find_confounders
from histomine.shared.statistics.covariates import find_column
from histomine_schemas.cohort import read_cohort
from histomine_schemas.identity import identify
from histomine_schemas.labels import FrozenClass, FrozenLabel, LabelModel


def label_target(label: Label, adjustment: Adjustment) -> Target:
    """What a linear probability model of the sites and covariates leaves of each class."""
    indicators = label.indicators

    def residuals(training: Flags) -> Floats:
        return adjustment.subset(training).residuals(indicators[:, training])

    if not len(adjustment.terms):
        return Target(adjustment, residuals)
    # Several classes have several risks: patients are ordered along the main axis of those.
    by_covariates = adjustment.by_site.residuals(indicators) - adjustment.residuals(indicators)
    risk = np.linalg.svd(by_covariates, full_matrices=False).Vh[0]
    # Among patients of equal risk, rounding errors would follow the label, and keep it from being permuted.
    return Target(adjustment, residuals, risk.round(9))


def _require_usable_folds(label: Label, sites: Indices, splits: Indices, source: Path) -> None:
    remedy = "give other --folds, or a --fold-column that shares out every class"
    lacking = np.any(
        [~label.members[:, training].any(axis=1) for _, training in training_sets(splits)], axis=0
    )
    any_scores = np.zeros((len(lacking), *splits.shape))
    unpaired = np.isnan([each.value for each in Areas.of(any_scores, label, sites, splits, 1).by_class])
    for name, absent, alone in zip(label.scored, lacking, unpaired, strict=True):
        if absent or alone:
            fault = "lies in one fold" if absent else "shares no fold and site with another class"
            raise Untestable(source, f"class `{name}` of `{label.column}` {fault}", remedy)


def validate(label: Label, given: Confounders, method: Method, source: Path) -> Validated:
    require_large_classes(label, source)
    known = label.codes >= 0
    cohort = given.cohort.only(known, f"no class of {label.column}")
    label, adjustment = label.among(known), given.adjustment(label.column).subset(known)
    require_comparable(label, adjustment, source)
    splits = choose_folds(method, cohort.clinical, len(label.codes), source)
    _require_usable_folds(label, adjustment.sites, splits, source)

    learner, features = (
        choose_learner(method, cohort.image_blocks),
        np.ascontiguousarray(cohort.image.values.T),
    )
    problem = LearningProblem(learner, features, label_target(label, adjustment))
    model = problem.fit()
    if not model.weights.any(axis=1).all():
        cause = (
            f"no image feature varies among the patients with `{label.column}`, given sites and covariates"
        )
        raise Untestable(source, cause, "check the feature files, --site and --covariates")
    held_out = cross_validate(problem, splits)
    nested = [scores.astype(float) for scores in nested_scores(problem, held_out)]
    by_fold = [
        probabilities(scores, platt_scaling(scores[:, fold.training], label.members[:, fold.training]))
        for scores, fold in zip(nested, held_out.folds, strict=True)
    ]
    pooled = None
    if given.sites:
        everyone = replace(adjustment, sites=0 * adjustment.sites)
        again = cross_validate(LearningProblem(learner, features, label_target(label, everyone)), splits)
        pooled = Areas.of(again.by_repeat, label, everyone.sites, splits, again.inflation).area()
    gain = None
    if covariates := [column for column in given.covariates if column != label.column]:
        gain = gain_over_covariates(nested, label, adjustment, splits, covariates, held_out.inflation)
    return Validated(
        label=label,
        cohort=cohort,
        adjustment=adjustment,
        frozen=[freeze(model, cohort.image.names, row) for row in range(len(label.scored))],
        scores=held_out.scores,
        probabilities=held_out_by_repeat(splits, by_fold).mean(axis=1),
        areas=Areas.of(held_out.by_repeat, label, adjustment.sites, splits, held_out.inflation),
        p=permutation_test(problem, splits, method.permutations, method.seed).p,
        pooled=pooled,
        gain=gain,
        held_out=held_out,
    )


def _frozen_label(validated: Validated) -> FrozenLabel:
    """The probabilities are fitted to the held-out scores, since the final score flatters its patients."""
    label, cohort, classes = validated.label, validated.cohort, []
    lines = platt_scaling(validated.scores, label.members)
    for name, score, (intercept, slope) in zip(label.scored, validated.frozen, lines, strict=True):
        spread = validated.adjustment.residuals(frozen_scores(score, cohort.image)).std()
        classes.append(FrozenClass(name=name, score=score, intercept=intercept, slope=slope / spread))
    return FrozenLabel(
        label=label.column,
        reference=label.classes[0] if len(classes) == 1 else None,
        classes=classes,
        roster=enrol(classes[0].score, cohort.patient_id, cohort.image),
    )


def fit_labels(
    source: Path, output: Path, names: Sequence[str], options: LabelOptions, method: Method
) -> None:
    cohort = replace(read_cohort(source), expression=None)
    columns = list(dict.fromkeys(find_column(cohort.clinical, name, source) for name in names))
    run = LabelRun(cohort, given := find_confounders(cohort, options.site, options.covariates, source))
    for column in columns:
        try:
            label = read_label(column, given.cohort.clinical[column], options.leave_out, source)
            done = validate(label, given, method, source)
        except Untestable as error:
            run.untested[column] = error
            continue
        run.validated.append(done)
        run.add_probabilities(done.label, done.cohort.patient_id, done.probabilities, held_out=True)
        if names_an_outcome(column):
            run.notes.append(f"`{column}` is named like an outcome, but follow-up time is ignored.")
    if not run.validated:
        raise run.untested[columns[0]]
    made_by = provenance(
        "label-model", {"label": columns} | asdict(options) | asdict(method), [identify(source)]
    )
    labels = list(map(_frozen_label, run.validated))
    model = LabelModel(families=cohort.header.families, labels=labels, **made_by)
    run.write(output, run.summary("fit", method.permutations, made_by), made_by, model)
