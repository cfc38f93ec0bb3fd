"""A summary in a few lines for the terminal. Light to import."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from histomine.shared.command.stage import verdict
from histomine.shared.phrases import counted, listing

if TYPE_CHECKING:
    from histomine_schemas.survival import Effect, SurvivalSummary


def _with_interval(value: float | None, low: float | None, high: float | None, form: str = ".2f") -> str:
    if value is None:
        return "not estimable"
    interval = "" if low is None or high is None else f", 95% interval {low:{form}} to {high:{form}}"
    return f"{value:{form}}{interval}"


def _answer(summary: "SurvivalSummary", found: "Effect", *more: str) -> str:
    if found.p is None:
        return f"not tested ({found.status})"
    ratio = f"hazard ratio {_with_interval(found.hr, found.hr_low, found.hr_high)}"
    if found.wrong_way:
        return f"no, the score runs the wrong way ({ratio})"
    answer = verdict(found.p, summary.spans_no_effect(found))
    return f"{answer} ({'; '.join([f'validated p = {found.p:.2g}', *(more or [ratio])])})"


def findings(summary: "SurvivalSummary") -> Iterator[str]:
    if summary.validation.method == "none":
        yield "Nothing is validated: too few patients are new to the model."
        return
    image = summary.image_score
    c_index = _with_interval(image.c_index, image.c_index_low, image.c_index_high)
    beyond = f" beyond {listing(summary.covariates)}" * bool(summary.covariates)
    yield f"The image predicts the outcome{beyond}: {_answer(summary, image, f'C-index {c_index}')}."
    if pooled := image.pooled:
        c_index = _with_interval(pooled.c_index, pooled.c_index_low, pooled.c_index_high)
        yield f"That is within {summary.sites} sites. Pooled, as in most papers, the C-index is {c_index}."
    if known := summary.validation.training_patients:
        yield f"That is in {counted(summary.patients, 'new patient')}; {known:,} more trained the model."
    if summary.added_value:
        yield f"The image adds to the signature: {_answer(summary, summary.added_value)}."
    for gain in summary.gains[-1:]:
        others = listing("covariates" if part == "clinical" else part for part in gain.over)
        change = _with_interval(gain.gain, gain.gain_low, gain.gain_high, "+.3f")
        yield f"Added to the {others}, the image changes the C-index by {change}."
    for check in summary.confounding:
        if check.flagged and not (check.factor == "site" and summary.site):
            share = f"which explains {check.explained:.0%} of it"
            yield f"Caution: the {check.score} score follows {check.factor.replace('_', ' ')}, {share}."


def closing_lines(folder: Path) -> Iterator[str]:
    from histomine_schemas.survival import SUMMARY_FILE, read_survival_summary

    if (folder / SUMMARY_FILE).exists():
        yield from findings(read_survival_summary(folder / SUMMARY_FILE))
    else:
        yield "The patients are scored, but there are too few outcomes to test the scores."
