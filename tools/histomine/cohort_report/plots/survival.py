"""Kaplan-Meier curves, survival at the horizon, and forest plots."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator, PercentFormatter
from pandas import DataFrame

from histomine.cohort_report.plots.style import BLUE, GREY, INK, VERMILION, WIDTH_IN, canvas, chart, label
from histomine.cohort_report.wording import capital, hazard_ratio

_GROUPS = {"low": (BLUE, "solid"), "high": (VERMILION, (0, (4, 1)))}
_PANEL_IN = 4.3


class Panel(NamedTuple):
    title: str
    table: DataFrame
    note: str = ""


class Estimate(NamedTuple):
    name: str
    hr: float | None
    low: float | None
    high: float | None
    evidence: str
    filled: bool


def _axis_name(endpoint: str) -> str:
    return label(capital(endpoint), 2.4)


def _survival_axis(axes: Axes, title: str, name: str) -> None:
    axes.set(title=title, ylim=(0, 1.02), ylabel=name)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="y")


def _panels(count: int, height_in: float) -> tuple[Figure, list[Axes]]:
    figure = canvas(height_in, min(_PANEL_IN * count, WIDTH_IN))
    return figure, list(figure.subplots(1, count, squeeze=False)[0])


def at_risk(curve: DataFrame, times: np.ndarray) -> list[int]:
    counts: list[int] = np.append(curve["at_risk"], 0)[np.searchsorted(curve["time"], times)].tolist()
    return counts


def _kaplan_meier_panel(axes: Axes, panel: Panel, unit: str, per_unit: float, endpoint: str) -> None:
    end = panel.table["time"].max() / per_unit or 1
    ticks = np.asarray(MaxNLocator(7, steps=[1, 2, 5, 10]).tick_values(0, end))
    ticks = ticks[(ticks >= 0) & (ticks <= end)]

    def below(text: str, x: float, points: int, colour: str) -> None:
        on_axis = ("data", "axes fraction")
        axes.annotate(text, (x, 0), (0, -points), on_axis, "offset points", color=colour, ha="center")

    for row, (group, (colour, dashes)) in enumerate(_GROUPS.items()):
        curve = panel.table[panel.table["group"] == group]
        if not len(curve["time"]):
            continue
        time, survival, censored = curve["time"] / per_unit, curve["survival"], curve["censored"] > 0
        band = curve["survival_low"], curve["survival_high"]
        axes.fill_between(time, *band, step="post", color=colour, alpha=0.11, linewidth=0)
        axes.step(
            time, survival, where="post", color=colour, linestyle=dashes, label=f"{group.title()} score"
        )
        axes.plot(time[censored], survival[censored], "|", color=colour, markersize=5, markeredgewidth=0.7)
        for tick, patients in zip(ticks, at_risk(curve, ticks * per_unit), strict=True):
            below(str(patients), tick, 54 + 12 * row, colour)
        axes.annotate(
            group.title(),
            (0, 0),
            (-18, -54 - 12 * row),
            "axes fraction",
            "offset points",
            color=colour,
            ha="right",
        )
    axes.annotate("At risk", (0, 0), (-18, -42), "axes fraction", "offset points", color=GREY, ha="right")
    axes.set(xlim=(0, end * 1.02), xticks=ticks, xlabel=unit)
    _survival_axis(axes, panel.title, _axis_name(endpoint))
    axes.legend(title=panel.note, alignment="left", loc="best", labelspacing=0.3, borderaxespad=0.2)


@chart
def kaplan_meier(panels: Sequence[Panel], time_unit: str | None, endpoint: str) -> Figure:
    per_year = {"days": 365.25, "months": 12, "years": 1}.get(time_unit or "")
    in_years = per_year and max(panel.table["time"].max() for panel in panels) >= 3 * per_year
    unit, per_unit = (
        ("Years", per_year or 1) if in_years else ((time_unit or "time, unit not stated").capitalize(), 1)
    )
    figure, all_axes = _panels(len(panels), 3.7)
    for axes, panel in zip(all_axes, panels, strict=True):
        _kaplan_meier_panel(axes, panel, unit, per_unit, endpoint)
    return figure


@chart
def horizon(panels: Sequence[Panel], scores: Sequence[np.ndarray], years: float, endpoint: str) -> Figure:
    figure, all_axes = _panels(len(panels), 2.8)
    for axes, (title, curve, _), values in zip(all_axes, panels, scores, strict=True):
        band = curve["survival_low"], curve["survival_high"]
        axes.fill_between(curve["value"], *band, color=BLUE, alpha=0.14, linewidth=0)
        axes.plot(curve["value"], curve["survival"], color=BLUE)
        axes.plot(values, np.full(len(values), 0.02), "|", color=INK, alpha=0.5, markeredgewidth=0.6)
        axes.set(xlabel="Score")
        _survival_axis(axes, title, f"{_axis_name(endpoint)}\nat {years:g} years")
    return figure


@chart
def calibration(panels: Sequence[Panel], endpoint: str) -> Figure:
    figure, all_axes = _panels(len(panels), 3.3)
    for axes, (title, groups, _) in zip(all_axes, panels, strict=True):
        axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.7)
        axes.vlines(groups["predicted"], groups["survival_low"], groups["survival_high"], BLUE, linewidth=1)
        axes.plot(groups["predicted"], groups["survival"], "o", color=BLUE, markersize=5, clip_on=False)
        axes.set(xlabel="Predicted", xlim=(0, 1))
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        _survival_axis(axes, title, f"{_axis_name(endpoint)},\nobserved")
    return figure


@chart
def forest(estimates: Sequence[Estimate]) -> Figure:
    figure = canvas(0.65 + 0.27 * len(estimates))
    axes = figure.subplots()
    ends = [end for each in estimates for end in (each.low, each.high) if end]
    left, right = max(min([*ends, 0.5]) / 1.15, 1 / 64), min(max([*ends, 2]) * 1.15, 64)
    for row, each in enumerate(estimates):
        colour = INK if each.filled else GREY
        if each.hr:
            axes.plot([each.low or left, each.high or right], [row, row], color=colour, linewidth=1.2)
            axes.plot(each.hr, row, "s", color=colour, markerfacecolor=colour if each.filled else "white")
        for text, points in ((hazard_ratio(each.hr, each.low, each.high), 10), (each.evidence, 135)):
            beside = ("axes fraction", "data")
            axes.annotate(text, (1, row), (points, 0), beside, "offset points", va="center")
    ticks = [tick for tick in 2.0 ** np.arange(-6, 7, 1 + (right / left > 200)) if left <= tick <= right]
    axes.axvline(1, color=GREY, linewidth=0.7)
    axes.set(xscale="log", xlim=(left, right), ylim=(len(estimates) - 0.4, -0.6))
    axes.set_xlabel("Hazard ratio per interquartile range (95% interval)")
    axes.set_xticks(ticks, [f"{tick:.3g}" for tick in ticks])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set_yticks(range(len(estimates)), [label(each.name) for each in estimates])
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    return figure
