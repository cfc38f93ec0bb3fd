"""A survival analysis in sentences."""

from collections.abc import Iterator

from pandas import DataFrame

from histomine.cohort_report.blocks import Finding
from histomine.cohort_report.wording import SCORES, effect_words, feature_words, is_significant, p_is
from histomine.shared.phrases import counted, listing
from histomine_schemas.survival import Effect, Figures, SelectedFeature, SurvivalSummary

_FEW_EVENTS = 20


def _is_external(summary: SurvivalSummary) -> bool:
    return summary.validation.method == "external"


def how_validated(summary: SurvivalSummary) -> str:
    validation = summary.validation
    if _is_external(summary):
        text = "The scores and cut-points were frozen in an earlier fit, and are applied here unchanged."
    else:
        text = (
            "Validated figures score each patient with a model that never saw them: the features were chosen "
            f"afresh in each of {validation.folds} folds, split by {validation.split_by}, and p comes from "
            f"repeating all of it on {validation.permutations:,} permutations, so it cannot fall below "
            f"{1 / ((validation.permutations or 0) + 1):.1g}."
        )
    if summary.covariates:
        text += (
            f" Hazard ratios and p are adjusted for {listing(summary.covariates, 30)}; the curves are not."
        )
    if strata := [name for name in (summary.strata, summary.site) if name]:
        text += f" The models are stratified by {listing(strata)}."
    return text if summary.covariates or strata else f"{text} Nothing is adjusted for clinical covariates."


def how_split(summary: SurvivalSummary) -> str:
    if _is_external(summary):
        return "Patients are split at the frozen model's cut-point."
    return f"Patients are split at the median{' of their site' * bool(summary.site)}, on held-out scores."


def footnote(summary: SurvivalSummary) -> str:
    terms = listing([*summary.covariates, *filter(None, (summary.strata, summary.site))])
    adjusted = f"adjusted for {terms}" if terms else "unadjusted"
    return f"Hazard ratios are per interquartile range, with 95% intervals, and are {adjusted}."


def risk_words(feature: SelectedFeature) -> str:
    return "higher risk" if feature.sign > 0 else "lower risk"


def _holds(effect: Effect) -> bool:
    """A score that runs the wrong way has failed, however small its p."""
    return is_significant(effect.p) and (effect.hr is None or effect.hr > 1)


def _evidence(figures: Figures) -> str:
    return effect_words(figures) + ("." if figures.c_index is None else f", C-index {figures.c_index:.2f}.")


def _image_finding(summary: SurvivalSummary) -> Finding:
    image, who = summary.image_score, "held-out patients"
    evidence = _evidence(image)
    if _is_external(summary):
        who = f"the {summary.patients:,} patients given to the frozen model"
    if _holds(image):
        first = summary.features[0]
        evidence += f" Leading feature: {feature_words(first.feature)} ({risk_words(first)} when high)."
        return Finding(f"The slides predict outcome in {who}.", evidence, significant=True)
    if is_significant(image.p):
        return Finding(f"The image score runs the wrong way in {who}.", evidence, significant=False)
    if image.apparent and is_significant(image.apparent.p):
        evidence += f" Its apparent figure ({p_is(image.apparent.p)}) does not survive validation."
    return Finding(f"No evidence that the slides predict outcome in {who}.", evidence, significant=False)


def findings(summary: SurvivalSummary) -> Iterator[Finding]:
    yield _image_finding(summary)
    if genomic := summary.genomic_score:
        significant = is_significant(genomic.p)
        claim = (
            "The gene signature predicts" if significant else "No evidence that the gene signature predicts"
        )
        yield Finding(f"{claim} outcome.", _evidence(genomic), significant)
    if added := summary.added_value:
        evidence = f"{effect_words(added)}."
        if added.c_index is not None and added.c_index_without is not None:
            evidence += f" C-index {added.c_index_without:.2f} without them and {added.c_index:.2f} with."
        claim = "The slides add" if _holds(added) else "No evidence that the slides add"
        yield Finding(f"{claim} to what the signature predicts.", evidence, _holds(added))


def cautions(summary: SurvivalSummary) -> Iterator[str]:
    if summary.events < _FEW_EVENTS:
        yield f"With {counted(summary.events, 'event')}, only a very strong effect could be detected."
    for check in summary.confounding:
        if check.flagged:
            score, factor = SCORES[check.score].lower(), check.factor.replace("_", " ")
            yield f"The {score} follows {factor}, which explains {check.explained:.0%} of its variation."
    for test in summary.proportional_hazards:
        if (
            test.model in SCORES
            and test.term == test.model
            and is_significant(test.p)
            and _holds(getattr(summary, f"{test.model}_score"))
        ):
            yield f"The hazard ratio of the {SCORES[test.model].lower()} changes with time ({p_is(test.p)})."


def not_validated(summary: SurvivalSummary) -> Finding:
    claim = "A frozen model was applied to the patients it was fitted to, which validates nothing."
    return Finding(claim, f"Apparent figures: {_evidence(summary.image_score)}")


def scored_only(scores: DataFrame) -> Finding:
    return Finding(
        f"A frozen model scored {counted(len(scores['image']), 'patient')}.",
        f"{scores['image_high'].sum():,} have a high image score. No outcome was tested.",
    )
