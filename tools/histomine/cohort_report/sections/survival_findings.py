"""A survival analysis in sentences."""

from collections.abc import Iterable, Iterator

from pandas import DataFrame

from histomine.cohort_report.blocks import Finding
from histomine.cohort_report.wording import (
    SCORES,
    capital,
    decimals,
    effect_words,
    endpoint_words,
    interval,
    is_significant,
    number,
    p_is,
)
from histomine.shared.phrases import counted, listing
from histomine_schemas.survival import CIndex, Effect, Figures, Gain, Part, SurvivalSummary

_FEW_EVENTS = 20


def is_external(summary: SurvivalSummary) -> bool:
    return summary.validation.method == "external"


def part_words(summary: SurvivalSummary, parts: Iterable[Part]) -> str:
    names = {
        "clinical": summary.covariates,
        "genes": ["the signature" if summary.signature else "genes"],
        "image": ["the slides"],
    }
    return listing(name for part in parts for name in names[part])


def _beyond(summary: SurvivalSummary) -> str:
    terms = [*summary.covariates, *filter(None, [summary.strata])]
    return f" beyond {listing(terms, 4)}" if terms else ""


def sites_words(summary: SurvivalSummary) -> str:
    return f"{counted(summary.sites, 'site') if summary.sites else 'sites'} (from {summary.site})"


def footnote(summary: SurvivalSummary) -> str:
    sites = f"Patients are compared within {sites_words(summary)}. " if summary.site else ""
    adjusted = (
        f"adjusted for {listing(summary.covariates, 8)}"
        if summary.covariates
        else "not adjusted for stage or age"
    )
    return (
        f"{sites}Hazard ratios are per interquartile range, and {adjusted}. Brackets hold 95% intervals. "
        "A learned score's p is one-sided."
    )


def _c_index(figures: Figures | CIndex) -> str:
    return interval(figures.c_index, figures.c_index_low, figures.c_index_high)


def evidence(figures: Figures) -> str:
    return effect_words(figures) + ("." if figures.c_index is None else f", C-index {_c_index(figures)}.")


def _runs_the_wrong_way(effect: Effect) -> bool:
    return effect.wrong_way or (is_significant(effect.p) and effect.hr is not None and effect.hr < 1)


def holds(summary: SurvivalSummary, effect: Effect) -> bool:
    """For a learned score, which has failed if it runs the wrong way, however small its p."""
    return (
        is_significant(effect.p) and not _runs_the_wrong_way(effect) and not summary.spans_no_effect(effect)
    )


def _finding(
    summary: SurvivalSummary,
    effect: Effect,
    statement: str,
    numbers: str,
    *,
    learned: bool = True,
    headline: bool,
) -> Finding:
    """`statement` is what is claimed if the effect holds, without its capital and full stop."""
    if not is_significant(effect.p) or (learned and _runs_the_wrong_way(effect)):
        return Finding(f"No evidence that {statement}.", numbers, False, headline)
    if summary.spans_no_effect(effect):
        numbers += " An interval includes no effect."
        return Finding(f"It is unclear whether {statement}.", numbers, False, headline)
    return Finding(f"{capital(statement)}.", numbers, True, headline)


def _image_finding(summary: SurvivalSummary, leading: str, is_main: bool) -> Finding:
    image, endpoint = summary.image_score, endpoint_words(summary.endpoint)
    who = counted(summary.patients, "new patient" if is_external(summary) else "held-out patient")
    numbers = evidence(image)
    if is_main and image.pooled and image.pooled.c_index is not None:
        numbers = f"{numbers[:-1]} within sites, and {_c_index(image.pooled)} with sites pooled."
    if _runs_the_wrong_way(image):
        return Finding(f"The image score runs the wrong way for {endpoint} in {who}.", numbers, False)
    if leading and holds(summary, image):
        numbers += f" {leading}"
    return _finding(
        summary, image, f"the slides predict {endpoint}{_beyond(summary)} in {who}", numbers, headline=True
    )


def _gain_finding(summary: SurvivalSummary, gain: Gain, headline: bool) -> Iterator[Finding]:
    c_indices = {frozenset(model.parts): model.c_index for model in summary.models}
    before, after = c_indices.get(frozenset(gain.over)), c_indices.get(frozenset([*gain.over, "image"]))
    if before is None or after is None or gain.gain is None:
        return
    others, is_clear = part_words(summary, gain.over), gain.gain_low is not None and gain.gain_low > 0
    claim = "Adding the slides improves" if is_clear else "No evidence that adding the slides improves"
    rise = interval(gain.gain, gain.gain_low, gain.gain_high, 3)
    numbers = f"C-index {decimals(before)} without them and {decimals(after)} with; gain {rise}."
    yield Finding(f"{claim} the ranking by {others}.", numbers, is_clear, headline)


def findings(summary: SurvivalSummary, leading: str, *, is_main: bool) -> Iterator[Finding]:
    """Of any analysis but the main one, only the image score reaches the first screen."""
    yield _image_finding(summary, leading, is_main)
    endpoint, beyond = endpoint_words(summary.endpoint), _beyond(summary)
    if genomic := summary.genomic_score:
        subject = "the gene signature predicts" if summary.signature else "the genes predict"
        statement = f"{subject} {endpoint}{beyond}"
        yield _finding(
            summary, genomic, statement, evidence(genomic), learned=not summary.signature, headline=is_main
        )
    if added := summary.added_value:
        numbers = f"{effect_words(added)}."
        yield _finding(
            summary,
            added,
            f"the slides add to what the signature predicts{beyond}",
            numbers,
            headline=is_main,
        )
    # One gain is enough for the first screen: that over the clinic, or else over all there is.
    first = next((gain for gain in summary.gains if gain.over == ["clinical"]), None)
    for gain in summary.gains:
        yield from _gain_finding(summary, gain, is_main and (gain is first or not (first or added)))


def cautions(summary: SurvivalSummary, where: str) -> Iterator[str]:
    """`where` tells this analysis from the main one."""
    if summary.events < _FEW_EVENTS:
        yield f"With {counted(summary.events, 'event')}{where}, only a very strong effect could be detected."
    if known := summary.validation.training_patients:
        yield f"The frozen model was fitted to {counted(known, 'patient')}{where}, so they are in no test."
    for check in summary.confounding:
        is_handled = (
            summary.site
            and check.factor != "tissue_area"
            and (check.factor == "site" or (check.column or "") in summary.site)
        )
        if check.flagged and not is_handled:
            score, factor = SCORES[check.score].lower(), check.factor.replace("_", " ")
            yield f"The {score}{where} follows {factor}, which explains {check.explained:.0%} of it."
    for test in summary.proportional_hazards:
        if (
            test.model == test.term == "image"
            and is_significant(test.p)
            and holds(summary, summary.image_score)
        ):
            yield f"The hazard ratio of the image score{where} changes with time ({p_is(test.p)})."


def not_validated(scores: DataFrame) -> Finding:
    claim = "A frozen model was applied to the patients it was fitted to, which validates nothing."
    return Finding(claim, f"It scored {counted(len(scores), 'patient')}. No outcome was tested.")


def scored_only(scores: DataFrame) -> Finding:
    return Finding(
        f"A frozen model scored {counted(len(scores), 'patient')}.",
        f"{scores['image_high'].sum():,} have a high image score. No outcome was tested.",
    )


def patient_words(scores: DataFrame, summary: SurvivalSummary | None) -> dict[str, str]:
    """For the viewer."""
    unit = f" {summary.time_unit}" if summary and summary.time_unit else ""
    kind = "Held-out" if summary and summary.validation.method == "cross-validation" else "Frozen"
    words = {}
    for row in scores.dropna(subset="image").to_dict("records"):
        text = f"{kind} image score {row['image']:+.2f} ({'high' if row['image_high'] else 'low'})."
        if summary and row.get("time", -1) >= 0:
            fate = "event" if row["event"] else "censored"
            text += f" For {endpoint_words(summary.endpoint)}: {fate} at {number(row['time'])}{unit}."
        words[row["patient_id"]] = text
    return words
