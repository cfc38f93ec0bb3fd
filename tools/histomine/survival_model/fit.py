"""`survival-model fit`, from files to files."""

from dataclasses import asdict
from pathlib import Path

import numpy as np

from histomine.shared.command import messages
from histomine.shared.command.provenance import Provenance, provenance
from histomine.shared.learning.explanation import explain
from histomine.shared.learning.folds import choose_folds
from histomine.shared.learning.options import Method
from histomine.shared.learning.roster import enrol
from histomine.shared.signatures import Signature, load_signature
from histomine.shared.statistics.arrays import Floats
from histomine.shared.statistics.multiple_testing import q_values
from histomine.shared.survival.cox import CoxModel
from histomine.shared.survival.follow_up import FollowUp
from histomine.shared.survival.horizon import fit_risk
from histomine.shared.survival.screen import hazard_ratios, interaction_screen, screen
from histomine.shared.survival.table import Table, stack
from histomine.survival_model import scores as scoring
from histomine.survival_model.comparison import compare, multivariable
from histomine.survival_model.learned import Learned
from histomine.survival_model.options import Question
from histomine.survival_model.results import SHARED_FILES, Evaluation, describe, summarise, write_curves
from histomine.survival_model.sample import Sample, prepare
from histomine.survival_model.scores import Genomic, Score
from histomine.survival_model.wording import findings
from histomine_schemas.atomic import output_folder
from histomine_schemas.cohort import Block, read_cohort
from histomine_schemas.document import write_document
from histomine_schemas.errors import InputError
from histomine_schemas.identity import identify
from histomine_schemas.parquet import write_table
from histomine_schemas.survival import SUMMARY_FILE, ScoreName, Validation
from histomine_schemas.survival_model import (
    MODEL_FILE,
    CombinedScore,
    GenomicScore,
    ImageScore,
    Risk,
    SurvivalModel,
    Thresholds,
)
from histomine_schemas.survival_tables import AddedValueHeader, CoxHeader, ScoresHeader

_MOST_GENES = 2000


def _usable(learned: Learned, source: Path) -> Learned:
    if not learned.exists:
        cause = "has no image feature that varies beyond the signature, covariates, sites and strata"
        raise InputError(source, cause, "check the features")
    return learned


def _genomic(sample: Sample, signature: Signature | None, image: Learned, source: Path) -> Genomic | None:
    if signature:
        values = signature.values[sample.rows]
        if sample.follow_up.explains(values):
            cause = "its signature is constant, or is fixed by the covariates and strata"
            raise InputError(source, cause, "give another signature, or leave it out of --covariates")
        return values
    if (genes := sample.cohort.expression) is None:
        return None
    kept = np.sort(np.argsort(-genes.values.var(axis=0), kind="stable")[:_MOST_GENES])
    block = Block(genes.values[:, kept], [genes.names[column] for column in kept])
    learned = Learned(block, {"genes": np.arange(len(kept))}, sample.model, image.splits, image.method)
    if not learned.exists:
        return None
    among = f", the most variable of {len(genes.names):,}" * (len(kept) < len(genes.names))
    sample.notes.append(f"Without a signature, the genomic score is learned from {len(kept):,} genes{among}.")
    return learned


def _evaluate(
    sample: Sample, image: Learned, genomic: Genomic | None, signature: Signature | None, source: Path
) -> tuple[Evaluation, Floats | None]:
    """And the weights of the combined score."""
    method, splits = image.method, image.splits
    scores: dict[ScoreName, Score] = {"image": scoring.learned_score(image)}
    if sample.pooled:
        scores["image"] = scoring.with_pooled(
            scores["image"], image.given(sample.pooled).prediction, sample.pooled
        )
    terms, nulls, weights, added = {}, {"image": image.null}, None, None
    if genomic is not None:
        scores["genomic"] = scoring.genomic_score(genomic, sample.model, splits)
        scores["combined"], weights = scoring.combined_score(image, genomic)
        terms["genes"] = scores["genomic"].validated.values
        if isinstance(genomic, Learned):
            nulls["genes"] = genomic.null
        else:
            beyond = _usable(image.given(sample.follow_up.given(genomic)), source)
            added = scoring.added_value(beyond, scoring.joint_model(image.apparent, genomic, sample.model))
    terms["image"] = scores["image"].validated.values
    validation = Validation(
        method="cross-validation",
        split_by="patient",
        folds=len(np.unique(splits[0])),
        repeats=len(splits),
        permutations=method.permutations,
        fold_column=method.fold_column,
    )
    comparison = compare(scoring.contenders(image, genomic), sample.follow_up, splits, sample.horizon)
    ratios = multivariable(sample.model, sample.terms, terms, nulls)
    return Evaluation(
        sample, validation, scores, image.leading, signature, added, comparison, ratios
    ), weights


def _thresholds(score: Score, sample: Sample) -> Thresholds:
    assert score.apparent and score.on_frozen_scale is not None
    risk = None
    if sample.horizon:
        pooled = FollowUp.unadjusted(sample.follow_up.time, sample.follow_up.event)
        intercept, slope = fit_risk(sample.horizon.at, score.on_frozen_scale, pooled)
        risk = Risk(horizon_years=sample.question.horizon_years, intercept=intercept, slope=slope)
    return Thresholds(cut_point=float(np.median(score.apparent.values)), risk=risk)


def _freeze(
    evaluation: Evaluation, image: Learned, genes: Learned | None, weights: Floats | None, made_by: Provenance
) -> SurvivalModel:
    cohort, signature = evaluation.sample.cohort, evaluation.signature
    thresholds = {
        name: dict(_thresholds(score, evaluation.sample)) for name, score in evaluation.scores.items()
    }
    genomic = combined = None
    if weights is not None:
        genomic = GenomicScore(
            genes=signature.genes if signature else [],
            column=describe(signature).column if signature else None,
            learned=genes.frozen if genes else None,
            **thresholds["genomic"],
        )
        combined = CombinedScore(image_weight=weights[0], genomic_weight=weights[1], **thresholds["combined"])
    return SurvivalModel(
        **made_by,
        format_version=SurvivalModel.NEWEST_VERSION,
        families=cohort.header.families,
        endpoint=cohort.header.endpoint,
        image=ImageScore(terms=image.frozen.terms, **thresholds["image"]),
        genomic=genomic,
        combined=combined,
        roster=enrol(image.frozen, cohort.patient_id, cohort.image),
    )


def _reported(tests: Table, header: type[CoxHeader | AddedValueHeader]) -> Table:
    columns = tests | hazard_ratios(tests) | {"q": q_values(tests["p"])}
    return {name: columns[name] for name in header.COLUMNS}


def _cox_table(sample: Sample) -> Table:
    """Features and genes are corrected apart, or many findings in one would lower the bar for the other."""
    blocks = {"image": sample.cohort.image, "gene": sample.cohort.expression}
    tests = (
        {"feature": np.array(block.names, object), "block": np.full(len(block.names), name, object)}
        | screen(block.values.T, sample.model)
        for name, block in blocks.items()
        if block and block.names
    )
    return stack([_reported(each, CoxHeader) for each in tests])


def _added_value_table(sample: Sample, signature: Signature) -> Table:
    image = sample.cohort.image
    tests = interaction_screen(
        image.values.T, CoxModel(sample.follow_up.given(signature.values[sample.rows]))
    )
    tests |= {"feature": np.array(image.names, object), "interaction_q": q_values(tests["interaction_p"])}
    return _reported(tests, AddedValueHeader)


def _scores_table(evaluation: Evaluation, image: Learned) -> Table:
    sample = evaluation.sample
    table: Table = {
        "patient_id": np.array(sample.cohort.patient_id, object),
        "time": sample.follow_up.time,
        "event": sample.follow_up.event,
    }
    for name, score in evaluation.scores.items():
        table |= score.validated.columns(name)
        table |= score.apparent.columns(f"{name}_apparent") if score.apparent else {}
    survival = evaluation.comparison.predictions["image",].survival
    return table | {"fold": image.splits[0] + 1} | ({} if survival is None else {"image_survival": survival})


def fit_cohort(
    source: Path, output: Path, genes: Path | None, column: str | None, question: Question, method: Method
) -> None:
    given = read_cohort(source)
    signature = load_signature(given, source, genes, column)
    sample = prepare(given, source, question, signature)
    cohort = sample.cohort
    splits = choose_folds(method, cohort.clinical, len(cohort.patient_id), source)
    image = _usable(Learned(cohort.image, cohort.image_blocks, sample.model, splits, method), source)
    genomic = _genomic(sample, signature, image, source)
    learned_genes = genomic if isinstance(genomic, Learned) else None
    evaluation, weights = _evaluate(sample, image, genomic, signature, source)

    parameters = asdict(question) | asdict(method) | {"signature_column": column}
    made_by = provenance("survival-model", parameters, [identify(path) for path in (source, genes) if path])
    summary = summarise(evaluation, made_by).model_copy(
        update={
            "learner": "top" if method.top else "ridge",
            "explanation": explain(image.frozen, cohort, sample.follow_up.adjustment),
            "genes": learned_genes.leading if learned_genes else [],
        }
    )
    owned = (CoxHeader.FILE, AddedValueHeader.FILE, MODEL_FILE, *SHARED_FILES)
    with output_folder(output, owned=owned) as folder:
        write_table(folder / CoxHeader.FILE, CoxHeader(**made_by), _cox_table(sample))
        if signature:
            table = _added_value_table(sample, signature)
            write_table(folder / AddedValueHeader.FILE, AddedValueHeader(**made_by), table)
        write_table(folder / ScoresHeader.FILE, ScoresHeader(**made_by), _scores_table(evaluation, image))
        write_curves(folder, evaluation, made_by)
        write_document(folder / MODEL_FILE, _freeze(evaluation, image, learned_genes, weights, made_by))
        write_document(folder / SUMMARY_FILE, summary)
    for line in [*summary.notes, *findings(summary)]:
        messages.say(line)
