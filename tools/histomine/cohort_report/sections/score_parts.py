"""The image score, taken apart: by block, by codeword and by feature."""

from collections.abc import Iterator

from pandas import DataFrame

from histomine.cohort_report.blocks import Block, Chart, Fact, Table, records
from histomine.cohort_report.codebooks import Branch
from histomine.cohort_report.pictures import hex_colour
from histomine.cohort_report.plots import codebook as plots
from histomine.cohort_report.results import Results
from histomine.cohort_report.sections.survival_findings import holds
from histomine.cohort_report.wording import (
    LEVEL,
    capital,
    codeword_of,
    endpoint_words,
    feature_words,
    hazard_ratio,
    p_is,
)
from histomine_schemas.codewords import parse_feature
from histomine_schemas.linear_score import Explanation
from histomine_schemas.survival import SUMMARY_FILE, SurvivalSummary

_LEADING, _IN_CHART = 4, 12
_WEAKEST_LEADING = 0.5
"""A leading codeword follows the score at least this closely, relative to the first."""


def _directions(summary: SurvivalSummary) -> list[tuple[str, int]]:
    """A feature of each leading codeword, with 1 where more of it means more risk."""
    if not (summary.explanation and (ranked := summary.explanation.codewords)):
        return [(each.feature, each.sign) for each in summary.features]
    weakest = _WEAKEST_LEADING * abs(ranked[0].correlation)
    return [
        (each.feature, 1 if each.correlation > 0 else -1)
        for each in ranked
        if abs(each.correlation) > weakest
    ]


def leading_codewords(results: Results, branch: Branch) -> dict[int, int]:
    """The direction of each, by row."""
    summary, signs = results.folder("survival").document(SUMMARY_FILE, SurvivalSummary), dict[int, int]()
    for feature, sign in _directions(summary) if summary else ():
        if (row := branch.row_of(feature)) is not None and len(signs) < _LEADING:
            signs.setdefault(row, sign)
    return signs


def score_holds(results: Results) -> bool:
    summary = results.folder("survival").document(SUMMARY_FILE, SurvivalSummary)
    return summary is not None and holds(summary, summary.image_score)


def _risk_words(sign: float) -> str:
    return "higher risk" if sign > 0 else "lower risk"


def leading_words(summary: SurvivalSummary) -> str:
    if not summary.features:
        return ""
    feature, sign = summary.features[0].feature, summary.features[0].sign
    if not parse_feature(feature) and summary.explanation and summary.explanation.codewords:
        first = summary.explanation.codewords[0]
        return (
            f"Closest pattern: {feature_words(first.feature)} ({_risk_words(first.correlation)} when high)."
        )
    return f"Leading feature: {feature_words(feature)} ({_risk_words(sign)} when high)."


def _by_codeword(results: Results, explanation: Explanation, prefix: str) -> Iterator[Block]:
    leading = explanation.codewords[:_IN_CHART]
    colours = {
        each.feature: hex_colour(branch.colours[row])
        for branch in results.branches
        for each in leading
        if (row := branch.row_of(each.feature)) is not None
    }
    caption = (
        "The correlation of each codeword's share of the tissue with the score, within sites and given any "
        "covariates. It describes the score, and tests nothing."
    )
    if leading and not prefix:
        names = [codeword_of(each.feature) for each in leading]
        svg = plots.correlations(
            names, [each.correlation for each in leading], [colours.get(each.feature) for each in leading]
        )
        yield Chart("score-by-codeword", "The codewords that the image score follows", caption, svg)
    columns = records(explanation.codewords, codeword="feature", r="correlation", share_of_variance="share")
    columns["codeword"] = columns["codeword"].map(codeword_of)
    caption += " The share of variance is that of all the codeword's features."
    yield Table(f"{prefix}score-by-codeword", "The image score by codeword", caption, columns, folded=True)


def blocks(results: Results, summary: SurvivalSummary, prefix: str) -> Iterator[Block]:
    if explanation := summary.explanation:
        caption = (
            "Each block's part in the score's variance. The parts sum to 1, and one can be slightly negative."
            + " Features such as pooled_001 are the slide's mean descriptor, and belong to no codeword."
            * any(each.block.endswith("pooled") for each in explanation.blocks)
        )
        columns = records(explanation.blocks, "block", "features", share_of_variance="share")
        yield Table(f"{prefix}score-by-block", "The image score by block of features", caption, columns)
        yield from _by_codeword(results, explanation, prefix)
    made_of = (
        "The score is the mean of these features, standardised."
        if summary.learner == "top"
        else "These have the largest shares of the score's variance."
    )
    for name, title, features in (
        ("score-features", "The image score's features", summary.features),
        ("score-genes", "The gene score's genes", summary.genes),
    ):
        columns = records(features, "feature", "sign", "fold_share", share_of_variance="share")
        columns = columns.assign(sign=columns["sign"].map(_risk_words)).rename(columns={"sign": "high_value"})
        caption = f"{made_of} One that few folds chose could easily be replaced by another."
        yield Table(prefix + name, title, caption, columns, folded=summary.learner != "top")


def facts(summary: SurvivalSummary, cox: DataFrame | None) -> Iterator[Fact]:
    """The effect of each codeword's share, significant or not."""
    topic = endpoint_words(summary.endpoint)
    if cox is not None:
        tested = cox[(cox["block"] == "image") & (cox["status"] == "ok")].sort_values("p", kind="stable")
        for feature, hr, low, high, q in tested[["feature", "hr", "hr_low", "hr_high", "q"]].to_numpy():
            if q < LEVEL or feature.endswith("_freq"):
                text = f"hazard ratio {hazard_ratio(hr, low, high)}, {p_is(q, 'q')}"
                yield Fact(feature, capital(topic), text, q < LEVEL)
