"""`survival-model apply`, from files to files."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from histomine.shared.command import messages
from histomine.shared.command.provenance import Provenance, provenance
from histomine.shared.learning.explanation import leading_features
from histomine.shared.learning.folds import choose_folds
from histomine.shared.learning.frozen import beside_a_fit
from histomine.shared.learning.options import METHOD
from histomine.shared.learning.roster import recognise
from histomine.shared.phrases import counted
from histomine.shared.statistics.adjustment import Adjustment
from histomine.shared.statistics.arrays import Flags
from histomine.shared.survival.cox import CoxModel
from histomine.shared.survival.table import Table
from histomine.survival_model.combination import Ingredient, Prediction
from histomine.survival_model.comparison import Contenders, ModelComparison, Parts, compare, multivariable
from histomine.survival_model.figures import Scored, effect, figures
from histomine.survival_model.frozen_scores import Applied, apply_frozen
from histomine.survival_model.options import Question
from histomine.survival_model.results import SHARED_FILES, Evaluation, summarise, write_curves
from histomine.survival_model.sample import Sample, TooFewEvents, prepare
from histomine.survival_model.scores import Score, with_pooled
from histomine.survival_model.wording import findings
from histomine_schemas.atomic import output_folder
from histomine_schemas.cohort import Cohort, read_cohort
from histomine_schemas.document import write_document
from histomine_schemas.header import InputIdentity
from histomine_schemas.identity import identify
from histomine_schemas.parquet import write_table
from histomine_schemas.survival import (
    SUMMARY_FILE,
    AddedValue,
    Part,
    ScoreName,
    ScoreSummary,
    SurvivalSummary,
    Validation,
)
from histomine_schemas.survival_model import SurvivalModel, read_survival_model
from histomine_schemas.survival_tables import ScoresHeader

_PARTS: dict[ScoreName, Parts] = {"genomic": ("genes",), "image": ("image",), "combined": ("genes", "image")}


def _training_patients(
    model: SurvivalModel, cohort: Cohort, identity: InputIdentity, applied: Applied
) -> Flags:
    patients = len(cohort.patient_id)
    if model.roster:
        known = recognise(model.roster, model.image, cohort.patient_id, cohort.image)
    else:
        # The fitted cohort still shows in its digest, or in its median score, which is the cut-point.
        median = np.median(applied.scored["image"].values)
        same = identity.digest in {each.digest for each in model.inputs}
        known = np.full(patients, same or abs(median - model.image.cut_point) < 1e-9)
        if not known.any():
            applied.notes.append(
                "This model is of format version 1, and can't tell if some of these patients trained it. "
                "If any may have, fit it again."
            )
    if known.any():
        applied.notes.insert(
            0,
            f"{known.sum()} of {patients} patients trained this model, and are left out of every test.",
        )
    return known


def _compare(sample: Sample, applied: Applied, source: Path) -> ModelComparison:
    """Models with covariates can't be frozen, since `apply` has its own. They are cross-validated here."""
    frozen, ingredients = {}, dict[Part, Ingredient]()
    for name in [name for name in _PARTS if name in applied.scored]:
        parts, values = _PARTS[name], applied.scored[name].values[sample.rows]
        survival, risk = applied.survival(name, sample.question.horizon_years), applied.risks[name]
        is_signature = name == "genomic" and applied.signature is not None
        protective = is_signature and risk is not None and risk.slope < 0
        frozen[parts] = Prediction(
            -values if protective else values, survival=None if survival is None else survival[sample.rows]
        )
        if len(parts) == 1:
            ingredients[parts[0]] = Ingredient.fixed(values, has_direction=not is_signature)
    splits = choose_folds(METHOD, {}, len(sample.rows), source)
    return compare(Contenders(ingredients, ingredients, frozen), sample.follow_up, splits, sample.horizon)


def _evaluate(
    sample: Sample, model: SurvivalModel, applied: Applied, validation: Validation, source: Path
) -> Evaluation:
    scores: dict[ScoreName, Score] = {}
    for name, (values, high) in applied.scored.items():
        scored = Scored(values[sample.rows], high[sample.rows])
        found = figures(scored, sample.model, has_direction=name != "genomic" or not applied.signature)
        scores[name] = Score(ScoreSummary(**dict(found)), scored)
    image = scores["image"].validated.values
    if sample.pooled:
        scores["image"] = with_pooled(scores["image"], Prediction(image), sample.pooled)
    features = leading_features(model.image, sample.cohort.image, sample.follow_up.adjustment)
    terms = {"genes": scores["genomic"].validated.values} if "genomic" in scores else {}
    added = None
    if applied.signature:
        beyond = effect(image, CoxModel(sample.follow_up.given(terms["genes"])), has_direction=True)
        added = AddedValue(**dict(beyond), features=features)
    directed = ["image"] if applied.signature else ["genes", "image"]
    ratios = multivariable(sample.model, sample.terms, terms | {"image": image}, {}, directed)
    comparison = _compare(sample, applied, source)
    return Evaluation(sample, validation, scores, features, applied.signature, added, comparison, ratios)


def _untested(
    model: SurvivalModel, cohort: Cohort, validation: Validation, notes: list[str], made_by: Provenance
) -> SurvivalSummary:
    """For a script that looks for a validation where there is none."""
    return SurvivalSummary(
        **made_by,
        patients=0,
        events=0,
        endpoint=cohort.header.endpoint,
        time_unit=cohort.header.time_unit,
        median_follow_up=None,
        horizon_years=None,
        covariates=[],
        strata=None,
        site=None,
        validation=validation.model_copy(update={"method": "none"}),
        features=leading_features(model.image, cohort.image, Adjustment.pooled(len(cohort.patient_id))),
        image_score=ScoreSummary(
            status="not_tested", hr=None, hr_low=None, hr_high=None, p=None, c_index=None, logrank_p=None
        ),
        proportional_hazards=[],
        confounding=[],
        exclusions=[],
        notes=notes,
    )


def _scores_table(
    model: SurvivalModel, cohort: Cohort, endpoint: Cohort, applied: Applied, training: Flags
) -> Table:
    table: Table = {"patient_id": np.array(cohort.patient_id, object)}
    if endpoint.outcome:
        has_it = np.isin(cohort.patient_id, endpoint.patient_id)
        table |= {"time": np.full(len(has_it), np.nan), "event": np.zeros(len(has_it), bool)}
        table["time"][has_it], table["event"][has_it] = endpoint.outcome.time, endpoint.outcome.event
    for name, score in applied.scored.items():
        table |= score.columns(name)
    survival = applied.survival("image", model.image.risk.horizon_years) if model.image.risk else None
    return table | {"training": training} | ({} if survival is None else {"image_survival": survival})


def apply_model(model_path: Path, source: Path, output: Path, question: Question) -> None:
    model, cohort, identity = read_survival_model(model_path), read_cohort(source), identify(source)
    own = next((each for each in cohort.endpoints if each.casefold() == str(model.endpoint).casefold()), None)
    question = replace(question, endpoint=question.endpoint or own)
    endpoint = cohort.for_endpoint(question.endpoint, source)
    applied = apply_frozen(model, cohort, source)
    if model.endpoint and endpoint.endpoints not in ([], [own]):
        applied.notes.append(
            f"The model is of `{model.endpoint}`, and is tested on `{endpoint.endpoints[0]}`."
        )
    training = _training_patients(model, cohort, identity, applied)
    validation = Validation(method="external", training_patients=int(training.sum()))
    made_by = provenance("survival-model", question, [identify(model_path), identity])

    evaluation = summary = None
    if cohort.outcome:
        try:
            sample = prepare(cohort, source, question, applied.signature, training)
        except TooFewEvents as error:
            others = " without them," * bool(training.any())
            applied.notes.append(f"The scores are not tested:{others} the cohort {error.cause}.")
            summary = (
                _untested(model, endpoint, validation, applied.notes, made_by) if training.any() else None
            )
        else:
            sample.notes[:0] = applied.notes
            evaluation = _evaluate(sample, model, applied, validation, source)
            summary = summarise(evaluation, made_by)

    output = beside_a_fit(output)
    with output_folder(output, owned=SHARED_FILES) as folder:
        table = _scores_table(model, cohort, endpoint, applied, training)
        write_table(folder / ScoresHeader.FILE, ScoresHeader(**made_by), table)
        if evaluation:
            write_curves(folder, evaluation, made_by)
        if summary:
            learner = "ridge" if any(term.weight != 1 for term in model.image.terms) else "top"
            write_document(folder / SUMMARY_FILE, summary.model_copy(update={"learner": learner}))
    for line in [*summary.notes, *findings(summary)] if summary else applied.notes:
        messages.say(line)
    messages.say(f"Scored {counted(len(cohort.patient_id), 'patient')}: {output / ScoresHeader.FILE}")
