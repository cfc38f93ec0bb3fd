"""The Ward tree and the curve that chose K."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from histomine.cohort_report.plots.style import BLUE, GREY, INK, LINE, VERMILION, canvas, chart, label
from histomine_schemas.codebook import KCurve

_MOST_LABELS = 80


@chart
def ward_tree(
    linkage: NDArray[np.float64],
    names: Sequence[str],
    colours: Sequence[str],
    marks: Mapping[str, set[int]],
) -> Figure:
    """`marks` has the codewords that get a dot, by row of the grid."""
    below = 0.22 * (1 + len(marks))
    labels = [label(name, 1.8) for name in names]
    crowded = len(names) * max(map(len, labels)) > 100
    figure = canvas(2.5 + below + crowded * 0.05 * max(map(len, labels)))
    tree, grid = figure.subplots(2, height_ratios=(2, below))
    x, height, forks = list(map(float, range(len(names)))), [0.0] * len(names), []
    for first, second, distance, _ in linkage:
        a, b = int(first), int(second)
        forks.append([(x[a], height[a]), (x[a], distance), (x[b], distance), (x[b], height[b])])
        x.append((x[a] + x[b]) / 2)
        height.append(distance)
    tree.add_collection(LineCollection(forks, colors=INK, linewidths=0.8))
    span = (-0.7, len(names) - 0.3)
    tree.set(xlim=span, ylim=(0, max(height) * 1.03 or 1), xticks=[], ylabel="Ward distance")
    tree.spines["bottom"].set_visible(False)

    grid.pcolormesh(
        np.arange(len(names) + 1) - 0.5, [-0.4, 0.4], to_rgba_array(colours)[None], ec="white", lw=0.5
    )
    size = float(np.clip(400 / len(names), 2, 7))
    for row, marked in enumerate(marks.values(), 1):
        grid.axhline(row, color=LINE, linewidth=0.5)
        grid.plot(sorted(marked), [row] * len(marked), "o", markersize=size, color=INK)
    step = -(-len(names) // _MOST_LABELS)
    place = {"rotation": 90 * crowded, "size": 7 if crowded else 9, "ha": "center", "va": "top"}
    for column in range(0, len(names), step):  # as plain text, since a tick takes many times as long
        grid.text(column, len(marks) + 0.7, labels[column], place)
    grid.set_yticks(range(len(marks) + 1), ["Colour", *(label(name, 1.8) for name in marks)])
    grid.set(xlim=span, xticks=[], ylim=(len(marks) + 0.5, -0.5))
    grid.tick_params(length=0)
    grid.spines[:].set_visible(False)
    return figure


@chart
def k_curve(curve: KCurve, chosen: int) -> Figure:
    figure = canvas(2.7, 6)
    axes = figure.subplots()
    axes.errorbar(curve.k, curve.score, curve.standard_error, marker="o", markersize=4, color=BLUE)
    axes.axvline(chosen, color=VERMILION, linewidth=1, linestyle="--", label=f"K = {chosen}")
    axes.set(xlabel="Codewords, K", ylabel="Ψ" if curve.criterion == "psi" else "Gap statistic")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend()
    return figure


@chart
def correlations(names: Sequence[str], values: Sequence[float], colours: Sequence[str | None]) -> Figure:
    figure = canvas(0.7 + 0.24 * len(names), 7)
    axes = figure.subplots()
    axes.barh(range(len(names)), values, 0.7, color=[colour or GREY for colour in colours])
    axes.set_yticks(range(len(names)), [label(name, 2.5) for name in names])
    axes.set(xlim=(-1, 1), xticks=(-1, -0.5, 0, 0.5, 1), ylim=(len(names) - 0.4, -0.6))
    axes.set_xlabel("Correlation with the image score (positive is higher risk)")
    axes.axvline(0, color=GREY, linewidth=0.7)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    return figure
