"""`survival-model apply`, from files to files."""

import re
from pathlib import Path

import numpy as np

from histomine.shared.command import messages
from histomine.shared.command.provenance import Provenance, provenance
from histomine.shared.signatures import Signature, from_column, mean_expression
from histomine.survival_model.arrays import Table
from histomine.survival_model.figures import Scored, figures
from histomine.survival_model.image_score import Recipe
from histomine.survival_model.options import Analysis
from histomine.survival_model.results import SHARED_FILES, announce, summarise, write_curves
from histomine.survival_model.scores import Score, combine, joint_model
from histomine.survival_model.study import Study, TooFewEvents, prepare
from histomine_schemas.atomic import output_folder
from histomine_schemas.cohort import Cohort, read_cohort
from histomine_schemas.document import write_document
from histomine_schemas.errors import InputError
from histomine_schemas.identity import identify
from histomine_schemas.parquet import write_table
from histomine_schemas.survival import (
    SUMMARY_FILE,
    AddedValue,
    ScoreName,
    ScoreSummary,
    SelectedFeature,
    SurvivalSummary,
    Validation,
)
from histomine_schemas.survival_model import MODEL_FILE, GenomicScore, SurvivalModel, read_survival_model
from histomine_schemas.survival_tables import ScoresHeader

_CODEWORD_FEATURE = re.compile(r"C\d+_")


def _require_same_features(model: SurvivalModel, cohort: Cohort, source: Path) -> None:
    """C01 of one codebook is not C01 of another, so codeword features must show where they came from."""
    needed = [term.feature for term in model.image.terms]
    fitted, given = model.families, cohort.header.families
    compared = fitted.keys() & given.keys()
    if any(map(_CODEWORD_FEATURE.match, needed)):
        compared.add("codebook")
    for family in sorted(compared):
        if fitted.get(family) != given.get(family):
            theirs, ours = (families.get(family, "not recorded")[:20] for families in (given, fitted))
            origin = "another codebook" if family == "codebook" else f"other {family} settings"
            cause = f"its features come from {origin} ({theirs}) than the model's ({ours})"
            raise InputError(source, cause, "make them with the fitted cohort's codebook and settings")
    if absent := [name for name in needed if name not in cohort.image.names]:
        raise InputError(source, f"lacks the model's features {', '.join(absent)}", "build it with them")


def _signature(frozen: GenomicScore, cohort: Cohort, source: Path) -> Signature:
    """Every gene is needed: the cut-point and the weights are those of the whole list."""
    if frozen.column:
        return from_column(frozen.column, cohort, source)
    if cohort.expression is None:
        raise InputError(source, "has no expression", "build it with --expression")
    signature = mean_expression("signature", frozen.genes, cohort.expression)
    if signature.missing_genes:
        raise InputError(source, f"lacks the genes {', '.join(signature.missing_genes[:10])}", "add them")
    return signature


def _score(model: SurvivalModel, cohort: Cohort, signature: Signature | None) -> dict[ScoreName, Scored]:
    terms = model.image.terms
    rows = np.array([cohort.image.names.index(term.feature) for term in terms])
    scaling = np.array([(term.sign, term.low, term.high, term.mean, term.sd) for term in terms])
    image = Recipe(rows, *scaling.T).score(cohort.image.values.T)
    scored: dict[ScoreName, Scored] = {"image": Scored.cut(image, model.image.cut_point)}
    if signature and model.genomic and model.combined:
        weights = np.array([model.combined.image_weight, model.combined.genomic_weight])
        scored["genomic"] = Scored.cut(signature.values, model.genomic.cut_point)
        scored["combined"] = Scored.cut(combine(weights, image, signature.values), model.combined.cut_point)
    return scored


def _shift_notes(scored: dict[ScoreName, Scored]) -> list[str]:
    return [
        f"{score.high.mean():.0%} of the patients are high by the {name} score, against half in the fitted "
        "cohort: check that both were measured on one scale."
        for name, score in scored.items()
        if len(score.high) >= 20 and not 0.15 <= score.high.mean() <= 0.85
    ]


def _evaluate(
    folder: Path,
    study: Study,
    model: SurvivalModel,
    scored: dict[ScoreName, Scored],
    signature: Signature | None,
    made_by: Provenance,
) -> SurvivalSummary:
    kept = {name: Scored(score.values[study.kept], score.high[study.kept]) for name, score in scored.items()}
    scores = {
        name: Score(ScoreSummary(**dict(figures(score, study.model))), score) for name, score in kept.items()
    }
    selected = [SelectedFeature(feature=term.feature, sign=term.sign) for term in model.image.terms]
    added = None
    if signature:
        joint = joint_model(kept["image"].values, kept["genomic"].values, study.model)
        added = AddedValue(**dict(joint.image), features=selected)
    seen = {given.digest for given in model.inputs} & {given.digest for given in made_by["inputs"]}
    validation = Validation(method="none" if seen else "external")
    summary = summarise(study, scores, selected, signature, added, validation, made_by)
    write_curves(folder, study, scores, made_by)
    write_document(folder / SUMMARY_FILE, summary)
    return summary


def apply_model(model_path: Path, source: Path, output: Path, analysis: Analysis) -> None:
    model, cohort = read_survival_model(model_path), read_cohort(source)
    _require_same_features(model, cohort, source)
    signature, notes = None, []
    try:
        signature = _signature(model.genomic, cohort, source) if model.genomic else None
    except InputError as error:
        notes.append(f"Only the image score is given: the cohort {error.cause}.")
    scored = _score(model, cohort, signature)
    notes += _shift_notes(scored)

    table: Table = {"patient_id": np.array(cohort.patient_id, object)}
    study = None
    if cohort.outcome:
        table |= {"time": cohort.outcome.time, "event": cohort.outcome.event}
        try:
            study = prepare(cohort, source, analysis, signature)
        except TooFewEvents as error:
            notes.append(f"The scores are not tested: the cohort {error.cause}.")
    for name, score in scored.items():
        table |= score.columns(name)

    if (output / MODEL_FILE).exists():
        output /= "applied"
    made_by = provenance("survival-model", analysis, [identify(model_path), identify(source)])
    with output_folder(output, owned=SHARED_FILES) as folder:
        write_table(folder / ScoresHeader.FILE, ScoresHeader(**made_by), table)
        if study:
            study.notes.extend(notes)
            summary = _evaluate(folder, study, model, scored, signature, made_by)
    if study:
        announce(summary)
    else:
        for note in notes:
            messages.say(note)
    messages.say(f"Scored {len(cohort.patient_id)} patients: {output / ScoresHeader.FILE}")
