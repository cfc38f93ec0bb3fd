"""`survival-model fit`, from files to files."""

from dataclasses import asdict
from itertools import compress
from pathlib import Path

import numpy as np

from histomine.shared.command.provenance import Provenance, provenance
from histomine.shared.signatures import Signature, load_signature
from histomine.shared.statistics.multiple_testing import q_values
from histomine.survival_model.arrays import Floats, Table, stack
from histomine.survival_model.cox import CoxModel
from histomine.survival_model.options import Analysis, Method
from histomine.survival_model.results import SHARED_FILES, announce, describe, summarise, write_curves
from histomine.survival_model.scores import NoUsableFeature, Scores, build_scores
from histomine.survival_model.screen import hazard_ratios, interaction_screen, screen
from histomine.survival_model.study import Study, prepare
from histomine_schemas.atomic import output_folder
from histomine_schemas.cohort import read_cohort
from histomine_schemas.document import write_document
from histomine_schemas.errors import InputError
from histomine_schemas.identity import identify
from histomine_schemas.linear_score import Term
from histomine_schemas.parquet import write_table
from histomine_schemas.survival import SUMMARY_FILE, Validation
from histomine_schemas.survival_model import (
    MODEL_FILE,
    CombinedScore,
    GenomicScore,
    ImageScore,
    SurvivalModel,
)
from histomine_schemas.survival_tables import AddedValueHeader, CoxHeader, ScoresHeader


def _reported(tests: Table, header: type[CoxHeader | AddedValueHeader]) -> Table:
    columns = tests | hazard_ratios(tests) | {"q": q_values(tests["p"])}
    return {name: columns[name] for name in header.COLUMNS}


def _cox_table(study: Study) -> Table:
    blocks = {"image": study.cohort.image, "gene": study.cohort.expression}
    tests = [
        {"feature": np.array(block.names, object), "block": np.full(len(block.names), name, object)}
        | screen(study.variables(block.values), study.model)
        for name, block in blocks.items()
        if block and block.names
    ]
    return _reported(stack(tests), CoxHeader)


def _added_value_table(study: Study, genomic: Floats) -> Table:
    image = study.cohort.image
    tests = interaction_screen(study.variables(image.values), CoxModel(study.follow_up.given(genomic)))
    tests |= {"feature": np.array(image.names, object), "interaction_q": q_values(tests["interaction_p"])}
    return _reported(tests, AddedValueHeader)


def _scores_table(study: Study, scores: Scores) -> Table:
    ids = np.array(list(compress(study.cohort.patient_id, study.kept)), object)
    table: Table = {"patient_id": ids, "time": study.follow_up.time, "event": study.follow_up.event}
    for name, score in scores.by_name.items():
        table |= score.validated.columns(name)
        table |= score.apparent.columns(f"{name}_apparent") if score.apparent else {}
    return table


def _freeze(study: Study, scores: Scores, signature: Signature | None, made_by: Provenance) -> SurvivalModel:
    cut = {
        name: float(np.median(score.apparent.values))
        for name, score in scores.by_name.items()
        if score.apparent
    }
    recipe = scores.image_search.recipe
    terms = [
        Term(feature=chosen.feature, sign=chosen.sign, low=low, high=high, mean=mean, sd=sd)
        for chosen, low, high, mean, sd in zip(
            scores.image_search.selected, recipe.low, recipe.high, recipe.mean, recipe.sd, strict=True
        )
    ]
    genomic = combined = None
    if signature and scores.combined_weights is not None:
        genomic = GenomicScore(
            genes=signature.genes, column=describe(signature).column, cut_point=cut["genomic"]
        )
        image_weight, genomic_weight = scores.combined_weights
        combined = CombinedScore(
            image_weight=image_weight, genomic_weight=genomic_weight, cut_point=cut["combined"]
        )
    return SurvivalModel(
        **made_by,
        families=study.cohort.header.families,
        endpoint=study.cohort.header.endpoint,
        image=ImageScore(terms=terms, cut_point=cut["image"]),
        genomic=genomic,
        combined=combined,
    )


def fit_cohort(
    source: Path, output: Path, genes: Path | None, column: str | None, analysis: Analysis, method: Method
) -> None:
    cohort = read_cohort(source)
    signature = load_signature(cohort, source, genes, column)
    study = prepare(cohort, source, analysis, signature)
    genomic = signature.values[study.kept] if signature else None
    if genomic is not None and study.follow_up.explains(genomic):
        cause = "its signature is constant, or is fixed by the covariates and strata"
        raise InputError(source, cause, "give another signature, or leave it out of --covariates")
    features = np.ascontiguousarray(study.variables(cohort.image.values))
    try:
        scores = build_scores(features, cohort.image.names, study.model, method, genomic, study.sites)
    except NoUsableFeature:
        cause = "has no image feature that varies beyond the signature, covariates and strata"
        raise InputError(source, cause, "check the features") from None

    parameters = asdict(analysis) | asdict(method) | {"signature_column": column}
    made_by = provenance("survival-model", parameters, [identify(path) for path in (source, genes) if path])
    search = scores.image_search
    validation = Validation(
        method="cross-validation",
        split_by="patient" if study.sites is None else "site",
        folds=len(np.unique(search.validation.splits[0])),
        repeats=len(search.validation.splits),
        permutations=method.permutations,
    )
    summary = summarise(
        study, scores.by_name, search.selected, signature, scores.added_value, validation, made_by
    )
    with output_folder(
        output, owned=(CoxHeader.FILE, AddedValueHeader.FILE, MODEL_FILE, *SHARED_FILES)
    ) as folder:
        write_table(folder / CoxHeader.FILE, CoxHeader(**made_by), _cox_table(study))
        if genomic is not None:
            write_table(
                folder / AddedValueHeader.FILE,
                AddedValueHeader(**made_by),
                _added_value_table(study, genomic),
            )
        write_table(folder / ScoresHeader.FILE, ScoresHeader(**made_by), _scores_table(study, scores))
        write_curves(folder, study, scores.by_name, made_by)
        write_document(folder / MODEL_FILE, _freeze(study, scores, signature, made_by))
        write_document(folder / SUMMARY_FILE, summary)
    announce(summary)
