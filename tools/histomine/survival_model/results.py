"""What both commands write about a study's scores: the summary, its checks and the curves."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from histomine.shared.command import messages
from histomine.shared.command.provenance import Provenance
from histomine.shared.signatures import Signature
from histomine.shared.statistics.covariates import groups
from histomine.survival_model.arrays import Floats, Table, stack
from histomine.survival_model.checks import kruskal_wallis, proportional_hazards, spearman
from histomine.survival_model.cox import CoxModel
from histomine.survival_model.curves import kaplan_meier, median_follow_up, survival_at
from histomine.survival_model.figures import Scored, effect
from histomine.survival_model.scores import Score
from histomine.survival_model.study import Study
from histomine_schemas.parquet import write_table
from histomine_schemas.survival import (
    SUMMARY_FILE,
    AddedValue,
    Confounding,
    Effect,
    HazardsCheck,
    ScoreName,
    SelectedFeature,
    SignatureSummary,
    SurvivalSummary,
    Validation,
)
from histomine_schemas.survival_tables import HorizonHeader, KaplanMeierHeader, ScoresHeader

SHARED_FILES = (ScoresHeader.FILE, KaplanMeierHeader.FILE, HorizonHeader.FILE, SUMMARY_FILE)


def _views(scores: dict[ScoreName, Score]) -> Iterator[tuple[str, str, Scored]]:
    for name, score in scores.items():
        yield name, "validated", score.validated
        if score.apparent:
            yield name, "apparent", score.apparent


def _labelled(table: Table, **labels: str) -> Table:
    return {name: np.full(len(table["survival"]), label, object) for name, label in labels.items()} | table


def write_curves(folder: Path, study: Study, scores: dict[ScoreName, Score], made_by: Provenance) -> None:
    time, event = study.follow_up.time, study.follow_up.event
    curves = [
        _labelled(kaplan_meier(time[inside], event[inside]), score=name, view=view, group=group)
        for name, view, scored in _views(scores)
        for group, inside in (("low", ~scored.high), ("high", scored.high))
        if inside.any()
    ]
    write_table(folder / KaplanMeierHeader.FILE, KaplanMeierHeader(**made_by), stack(curves))
    if study.horizon is not None:
        curves = [
            _labelled(survival_at(study.horizon, scored.values, time, event), score=name, view=view)
            for name, view, scored in _views(scores)
        ]
        write_table(folder / HorizonHeader.FILE, HorizonHeader(**made_by), stack(curves))


def _hazards_checks(study: Study, variables: dict[str, Floats]) -> Iterator[HazardsCheck]:
    for name, values in variables.items():
        if effect(values, study.model).p is not None:
            model = CoxModel(study.follow_up.given(values))
            for term, test in proportional_hazards(model, [*study.term_columns, name]).items():
                yield HazardsCheck(model=name, term=term, **test._asdict())


def _confounding(study: Study, scores: dict[str, Floats]) -> Iterator[Confounding]:
    area = study.cohort.tissue_area_mm2
    codes = {factor: groups(study.cohort.clinical[column])[0] for factor, column in study.factors.items()}
    for name, score in scores.items():
        tests = {factor: kruskal_wallis(score, code[study.kept]) for factor, code in codes.items()}
        tests["tissue_area"] = None if area is None else spearman(score, area[study.kept])
        for factor, found in tests.items():
            if found:
                yield Confounding.model_validate(
                    found._asdict()
                    | {
                        "score": name,
                        "factor": factor,
                        "column": study.factors.get(factor),
                        "test": "kruskal-wallis" if factor in codes else "spearman",
                        "flagged": found.p < 0.05 and found.explained >= 0.1,
                    }
                )


def describe(signature: Signature) -> SignatureSummary:
    column = None if signature.genes else signature.name
    return SignatureSummary(genes=signature.genes, missing_genes=signature.missing_genes, column=column)


def summarise(
    study: Study,
    scores: dict[ScoreName, Score],
    selected: list[SelectedFeature],
    signature: Signature | None,
    added_value: AddedValue | None,
    validation: Validation,
    made_by: Provenance,
) -> SurvivalSummary:
    """The checks are of the frozen scores, which are what a user would take to the next cohort."""
    cohort, follow_up = study.cohort, study.follow_up
    frozen: dict[str, Floats] = {
        name: (score.apparent or score.validated).values for name, score in scores.items()
    }
    features = {
        chosen.feature: cohort.image.values[study.kept, cohort.image.names.index(chosen.feature)]
        for chosen in selected
    }
    summaries = {name: score.summary for name, score in scores.items()}
    return SurvivalSummary(
        **made_by,
        patients=len(follow_up.time),
        events=int(follow_up.event.sum()),
        endpoint=cohort.header.endpoint,
        time_unit=cohort.header.time_unit,
        median_follow_up=median_follow_up(follow_up.time, follow_up.event),
        horizon_years=None if study.horizon is None else study.analysis.horizon_years,
        covariates=list(dict.fromkeys(study.term_columns)),
        strata=study.columns.get("strata"),
        site=study.columns.get("site"),
        validation=validation,
        features=selected,
        signature=describe(signature) if signature else None,
        image_score=summaries["image"],
        genomic_score=summaries.get("genomic"),
        combined_score=summaries.get("combined"),
        added_value=added_value,
        proportional_hazards=[*_hazards_checks(study, frozen), *_hazards_checks(study, features)],
        confounding=list(_confounding(study, frozen)),
        exclusions=study.exclusions,
        notes=study.notes + (signature.notes if signature else []),
    )


def _in_words(found: Effect) -> str:
    words = found.status if found.p is None else f"p = {found.p:.2g}"
    if found.hr and found.hr_low and found.hr_high:
        words += f", hazard ratio {found.hr:.2f} (95% interval {found.hr_low:.2f} to {found.hr_high:.2f})"
    return words


def announce(summary: SurvivalSummary) -> None:
    for note in summary.notes:
        messages.say(note)
    image = summary.image_score
    c_index = "" if image.c_index is None else f", C-index {image.c_index:.2f}"
    where = f"{summary.patients} patients with {summary.events} events"
    view = (
        "apparent: the model was fitted to these" if summary.validation.method == "none" else "validated in"
    )
    messages.say(f"Image score, {view} {where}: {_in_words(image)}{c_index}.")
    if summary.added_value:
        messages.say(f"Image features added to the signature: {_in_words(summary.added_value)}.")
    for check in summary.confounding:
        if check.flagged:
            factor = check.factor.replace("_", " ")
            messages.say(
                f"The {check.score} score follows {factor}, which explains {check.explained:.0%} of it."
            )
