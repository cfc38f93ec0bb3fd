"""The scores of a frozen model in a new cohort."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from histomine.shared.learning.frozen import frozen_scores, require_same_features
from histomine.shared.phrases import counted, listing
from histomine.shared.signatures import Signature, from_column, mean_expression
from histomine.shared.statistics.arrays import NEGLIGIBLE, Floats
from histomine.shared.survival.horizon import survival_of
from histomine.survival_model.figures import Scored
from histomine.survival_model.scores import combine
from histomine_schemas.cohort import Block, Cohort
from histomine_schemas.errors import InputError
from histomine_schemas.linear_score import FrozenScore
from histomine_schemas.survival import ScoreName
from histomine_schemas.survival_model import GenomicScore, Risk, SurvivalModel, Thresholds

_MOST_WEIGHT_ABSENT = 0.1


@dataclass(frozen=True)
class Applied:
    scored: dict[ScoreName, Scored]
    risks: dict[ScoreName, Risk | None]
    signature: Signature | None
    notes: list[str]

    def survival(self, name: ScoreName, horizon_years: float) -> Floats | None:
        risk = self.risks[name]
        if risk is None or risk.horizon_years != horizon_years:
            return None
        return survival_of(self.scored[name].values, risk.intercept, risk.slope)


def _expression(cohort: Cohort, source: Path) -> Block:
    if cohort.expression is None:
        raise InputError(source, "has no expression", "build it with --expression")
    return cohort.expression


def _signature(frozen: GenomicScore, cohort: Cohort, source: Path) -> Signature:
    """Every gene is needed: the cut-point and the weights are those of the whole list."""
    if frozen.column:
        return from_column(frozen.column, cohort, source)
    signature = mean_expression("signature", frozen.genes, _expression(cohort, source))
    if signature.missing_genes:
        raise InputError(source, f"lacks the genes {listing(signature.missing_genes, 10)}", "add them")
    return signature


def _learned_genes(frozen: FrozenScore, cohort: Cohort, source: Path, notes: list[str]) -> Floats:
    """No two platforms have quite the same genes, so a few may be absent, and count as average."""
    expression = _expression(cohort, source)
    present = set(expression.names)
    terms = [term for term in frozen.terms if term.feature in present]
    absent = [term.feature for term in frozen.terms if term.feature not in present]
    lost = 1 - sum(term.weight for term in terms) / len(frozen.terms)
    if lost > _MOST_WEIGHT_ABSENT:
        raise InputError(source, f"lacks the genes {listing(absent, 10)}", "add them")
    if absent:
        notes.append(
            f"The cohort lacks {counted(len(absent), 'gene')} of the genomic score, with {lost:.1%} of its "
            "weight. They are taken as average."
        )
    return frozen_scores(FrozenScore(terms=terms), expression) * len(terms) / len(frozen.terms)


def apply_frozen(model: SurvivalModel, cohort: Cohort, source: Path) -> Applied:
    require_same_features(model.image, model.families, cohort, source)
    image = frozen_scores(model.image, cohort.image)
    scores: dict[ScoreName, tuple[Floats, Thresholds]] = {"image": (image, model.image)}
    signature, notes = None, list[str]()
    if model.genomic and model.combined:
        try:
            if model.genomic.learned:
                genomic = _learned_genes(model.genomic.learned, cohort, source, notes)
            else:
                genomic = (signature := _signature(model.genomic, cohort, source)).values
        except InputError as error:
            notes.append(f"Only the image score is given: the cohort {error.cause}.")
        else:
            weights = np.array([model.combined.image_weight, model.combined.genomic_weight])
            scores["genomic"] = genomic, model.genomic
            scores["combined"] = combine(weights, image, genomic), model.combined
    scored, risks = {}, {}
    for name, (values, frozen) in scores.items():
        scored[name], risks[name] = Scored.cut(values, frozen.cut_point), frozen.risk
        # Many patients can share the median, and those say nothing about the scale.
        high, above = scored[name].high.mean(), np.mean(values > frozen.cut_point + NEGLIGIBLE)
        if len(values) >= 20 and (high < 0.15 or above > 0.85):
            notes.append(
                f"{high:.0%} of the patients are high by the {name} score, against half in the fitted "
                "cohort: check that both were measured on one scale."
            )
    return Applied(scored, risks, signature, notes)
