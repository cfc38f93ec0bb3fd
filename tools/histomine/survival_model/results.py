"""What both commands write about the scores: the summary and the curves."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from histomine.shared.command.provenance import Provenance
from histomine.shared.signatures import Signature
from histomine.shared.statistics.arrays import Floats
from histomine.shared.survival.curves import kaplan_meier, median_follow_up, survival_at
from histomine.shared.survival.table import Table, stack
from histomine.survival_model.checks import confounding_checks, hazards_checks
from histomine.survival_model.comparison import ModelComparison
from histomine.survival_model.figures import Scored
from histomine.survival_model.sample import Sample
from histomine.survival_model.scores import Score
from histomine_schemas.linear_score import SelectedFeature
from histomine_schemas.parquet import write_table
from histomine_schemas.survival import (
    SUMMARY_FILE,
    AddedValue,
    HazardRatio,
    ScoreName,
    SignatureSummary,
    SurvivalSummary,
    Validation,
)
from histomine_schemas.survival_tables import (
    CalibrationHeader,
    HorizonHeader,
    KaplanMeierHeader,
    ScoresHeader,
)

SHARED_FILES = (
    ScoresHeader.FILE,
    KaplanMeierHeader.FILE,
    HorizonHeader.FILE,
    CalibrationHeader.FILE,
    SUMMARY_FILE,
)


@dataclass(frozen=True)
class Evaluation:
    sample: Sample
    validation: Validation
    scores: dict[ScoreName, Score]
    features: list[SelectedFeature]
    signature: Signature | None
    added_value: AddedValue | None
    comparison: ModelComparison
    multivariable: list[HazardRatio]


def _views(scores: dict[ScoreName, Score]) -> Iterator[tuple[str, str, Scored]]:
    for name, score in scores.items():
        yield name, "validated", score.validated
        if score.apparent:
            yield name, "apparent", score.apparent


def _labelled(table: Table, **labels: str) -> Table:
    return {name: np.full(len(table["survival"]), label, object) for name, label in labels.items()} | table


def write_curves(folder: Path, evaluation: Evaluation, made_by: Provenance) -> None:
    follow_up, horizon = evaluation.sample.follow_up, evaluation.sample.horizon
    time, event = follow_up.time, follow_up.event
    curves = [
        _labelled(kaplan_meier(time[inside], event[inside]), score=name, view=view, group=group)
        for name, view, scored in _views(evaluation.scores)
        for group, inside in (("low", ~scored.high), ("high", scored.high))
        if inside.any()
    ]
    write_table(folder / KaplanMeierHeader.FILE, KaplanMeierHeader(**made_by), stack(curves))
    if horizon is None:
        return
    curves = [
        _labelled(survival_at(horizon.at, scored.values, time, event), score=name, view=view)
        for name, view, scored in _views(evaluation.scores)
    ]
    write_table(folder / HorizonHeader.FILE, HorizonHeader(**made_by), stack(curves))
    curves = [
        _labelled(horizon.calibration(prediction.survival), model="+".join(parts))
        for parts, prediction in evaluation.comparison.predictions.items()
        if prediction.survival is not None
    ]
    if curves:
        write_table(folder / CalibrationHeader.FILE, CalibrationHeader(**made_by), stack(curves))


def describe(signature: Signature) -> SignatureSummary:
    column = None if signature.genes else signature.name
    return SignatureSummary(genes=signature.genes, missing_genes=signature.missing_genes, column=column)


def _with_c_indices(added: AddedValue, comparison: ModelComparison) -> AddedValue:
    """Those of the largest model, and of the same without the image."""
    largest = comparison.models[-1]
    without = next(model for model in comparison.models if model.parts == largest.parts[:-1])
    return added.model_copy(update={"c_index": largest.c_index, "c_index_without": without.c_index})


def summarise(evaluation: Evaluation, made_by: Provenance) -> SurvivalSummary:
    """The checks are of the frozen scores, which are what a user would take to the next cohort."""
    sample, signature, added = evaluation.sample, evaluation.signature, evaluation.added_value
    cohort, follow_up = sample.cohort, sample.follow_up
    frozen: dict[str, Floats] = {
        name: (score.apparent or score.validated).values for name, score in evaluation.scores.items()
    }
    features = {
        chosen.feature: cohort.image.values[:, cohort.image.names.index(chosen.feature)]
        for chosen in evaluation.features
    }
    summaries = {name: score.summary for name, score in evaluation.scores.items()}
    return SurvivalSummary(
        **made_by,
        patients=len(follow_up.time),
        events=int(follow_up.event.sum()),
        endpoint=cohort.header.endpoint,
        time_unit=cohort.header.time_unit,
        median_follow_up=median_follow_up(follow_up.time, follow_up.event),
        horizon_years=sample.question.horizon_years if sample.horizon else None,
        covariates=list(dict.fromkeys(sample.terms.values())),
        strata=sample.strata,
        site=sample.sites.column if sample.sites else None,
        sites=len(sample.sites.names) if sample.sites else None,
        validation=evaluation.validation,
        features=evaluation.features,
        signature=describe(signature) if signature else None,
        image_score=summaries["image"],
        genomic_score=summaries.get("genomic"),
        combined_score=summaries.get("combined"),
        added_value=_with_c_indices(added, evaluation.comparison) if added else None,
        models=evaluation.comparison.models,
        gains=evaluation.comparison.gains,
        brier_without_model=sample.horizon.brier() if sample.horizon else None,
        multivariable=evaluation.multivariable,
        proportional_hazards=[*hazards_checks(sample, frozen), *hazards_checks(sample, features)],
        confounding=list(confounding_checks(sample, frozen)),
        exclusions=sample.exclusions,
        notes=sample.notes + (signature.notes if signature else []),
    )
