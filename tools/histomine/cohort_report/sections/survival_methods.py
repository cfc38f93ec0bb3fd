"""A survival analysis in the methods text: each score, and how each p and interval was made."""

from histomine.cohort_report.blocks import Section
from histomine.cohort_report.references import BENJAMINI, POPOVICI, SIMON
from histomine.cohort_report.sections.survival_findings import is_external, sites_words
from histomine.cohort_report.wording import capital, endpoint_words, number
from histomine.shared.phrases import counted, listing
from histomine_schemas.survival import SurvivalSummary


def follow_up_words(summary: SurvivalSummary) -> str:
    text = f"{counted(summary.patients, 'patient')} with {counted(summary.events, 'event')}"
    if summary.median_follow_up is None:
        return text
    unit = summary.time_unit or "(unit not stated)"
    return (
        f"{text} and a median follow-up of {number(summary.median_follow_up)} {unit} by reverse Kaplan-Meier"
    )


def how_validated(summary: SurvivalSummary) -> str:
    validation, text = summary.validation, f"{follow_up_words(summary)}. "
    if is_external(summary):
        text += "The scores and cut-points were frozen in an earlier fit, and are applied here unchanged."
    else:
        text += (
            "Validated figures score each patient with a model that never saw them: the score was learned "
            f"afresh in each of {validation.folds} folds, and p comes from repeating that on "
            f"{validation.permutations:,} permutations, so it cannot fall below "
            f"{1 / ((validation.permutations or 0) + 1):.1g}."
        )
    if summary.site:
        text += f" Only patients of one site are compared, over {sites_words(summary)}."
    if summary.covariates:
        return f"{text} Ratios and p are adjusted for {listing(summary.covariates, 30)}."
    return f"{text} Nothing is adjusted for clinical covariates."


def _scores(section: Section, summary: SurvivalSummary) -> None:
    if summary.learner == "top":
        section.describe(
            f"The image score was the mean of the {counted(len(summary.features), 'most prognostic feature')}"
            ", standardised and aligned in sign.",
            POPOVICI,
        )
    else:
        section.describe(
            "The image score was a weighted sum of all image features, trimmed and standardised, fitted to "
            "martingale residuals by a ridge regression for each block of features and a spike-and-slab part "
            "for single strong features, with penalties and block weights from marginal likelihoods."
        )
    if signature := summary.signature:
        made_of = (
            f"the column {signature.column}"
            if signature.column
            else f"the mean expression of {listing(signature.genes, 30)}"
        )
        missing = f" ({listing(signature.missing_genes, 10)} not measured)" * bool(signature.missing_genes)
        section.describe(f"The gene score was a signature: {made_of}{missing}.")
    elif summary.genomic_score:
        section.describe("The gene score was learned from expression in the same way.")
    if summary.combined_score:
        section.describe("The combined score was the linear predictor of a Cox model on both scores.")
    if summary.added_value:
        section.describe("For their added value, the image score was learned anew, given the signature.")


def _validation(section: Section, summary: SurvivalSummary) -> None:
    validation = summary.validation
    folds = (
        f"the folds of {validation.fold_column}"
        if validation.fold_column
        else f"split by {validation.split_by}"
    )
    within = ", within sites" * bool(summary.site)
    section.describe(
        f"All learning was repeated within {validation.folds}-fold cross-validation ({folds}; "
        f"{counted(validation.repeats or 1, 'repeat')}). The p of a learned score is one-sided, for higher "
        f"risk with a higher score: the share of {counted(validation.permutations or 0, 'permutation')} of "
        f"the outcome{within}, plus the observed data, that did at least as well when held out.",
        SIMON,
    )
    section.describe("Figures from the patients on whom a score was built are labelled apparent.")
    section.describe(
        "For a learned score's hazard ratio, the permutations' 95% point replaced 1.96 if it was larger."
    )
    if summary.image_score.c_index_low is not None:
        section.describe(
            f"Harrell's C counts pairs within a fold{' and site' * bool(summary.site)}. Its interval, and "
            "that of a gain, come from the infinitesimal jackknife with Student's t, widened for noise in "
            "training as estimated from how far the folds disagree."
        )
    if summary.image_score.pooled:
        section.describe("The pooled C repeats the analysis without regard to site.")


def describe(section: Section, summary: SurvivalSummary) -> None:
    """Sentences that an earlier analysis has given already are not repeated on the page."""
    strata = [*filter(None, [summary.strata]), *([sites_words(summary)] if summary.site else [])]
    endpoint = endpoint_words(summary.endpoint)
    subject = f"In a separate cohort, {endpoint}" if is_external(summary) else capital(endpoint)
    section.describe(
        f"{subject} was analysed in {follow_up_words(summary)}, by Cox models (Efron ties) "
        + (f"adjusted for {listing(summary.covariates, 50)}" if summary.covariates else "without covariates")
        + f", stratified by {listing(strata)}" * bool(strata)
        + "."
    )
    section.describe(
        "Hazard ratios of scores and features are per interquartile range, with 95% Wald intervals."
    )
    if is_external(summary):
        section.describe(
            "There the frozen scores and their cut-points were applied unchanged; a learned score's p is "
            "one-sided, for higher risk with a higher score."
        )
    else:
        _scores(section, summary)
        _validation(section, summary)
    if summary.models and summary.horizon_years:
        section.describe(
            f"Models were compared at {summary.horizon_years:g} years by the cumulative/dynamic AUC, the "
            "Brier score and calibration, with weights for censoring."
        )
    section.describe(
        "Kaplan-Meier curves compare low scores with high ones. Single features were tested by "
        "two-sided likelihood-ratio tests, with false discovery rates (q) over image features and over "
        "genes apart, and proportional hazards by a score test against time.",
        BENJAMINI,
    )
