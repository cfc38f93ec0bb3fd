"""The heat map and the CCA loadings."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from numpy.typing import NDArray

from histomine.cohort_report.plots.style import (
    BLUE,
    GREY,
    INK,
    LINE,
    VERMILION,
    WIDTH_IN,
    canvas,
    chart,
    label,
    width_in,
)

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]


@chart
def heat_map(
    r: Floats, marked: Flags, rows: Sequence[str], columns: Sequence[str], *, of_genes: bool = True
) -> Figure:
    """Columns are genes, upright and in italics, or else longer names on a slant."""
    row_labels, column_labels = (
        list(map(label, rows)),
        [label(name, 1.6 if of_genes else 2.6) for name in columns],
    )
    height = 0.6 + max(map(width_in, column_labels)) * (1 if of_genes else 0.75) + 0.22 * max(len(rows), 5)
    figure = canvas(
        height, min(WIDTH_IN, 2 + max(map(width_in, row_labels)) + (0.3 if of_genes else 0.4) * len(columns))
    )
    axes = figure.subplots()
    limit = max(np.ceil(np.nanmax(np.abs(r)) * 10) / 10, 0.3)
    colours = LinearSegmentedColormap.from_list("", ["#08467a", BLUE, "#f7f7f7", VERMILION, "#8f3600"])
    mesh = axes.pcolormesh(r, cmap=colours, vmin=-limit, vmax=limit, edgecolors="white", linewidth=0.5)
    y, x = np.nonzero(marked)
    axes.plot(x + 0.5, y + 0.5, "o", markersize=3.5, color="white", mec=INK, mew=0.5)
    slant = (
        {"rotation": 90, "style": "italic"}
        if of_genes
        else {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    )
    axes.set_xticks(np.arange(len(columns)) + 0.5, column_labels, minor=False, **slant)
    axes.set_yticks(np.arange(len(rows)) + 0.5, row_labels)
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    bar = figure.colorbar(mesh, label="Correlation, r", shrink=0.6, aspect=18, pad=0.03)
    bar.ax.spines[:].set_visible(False)
    return figure


def _bars(axes: Axes, names: Sequence[str], values: Floats, coloured: Flags | bool, name_in: float) -> None:
    axes.barh(
        range(len(names)), values, 0.68, color=np.where(coloured, np.where(values > 0, VERMILION, BLUE), LINE)
    )
    axes.set_yticks(range(len(names)), [label(name, name_in) for name in names])
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.axvline(0, color=GREY, linewidth=0.7)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)


@chart
def bars(names: Sequence[str], r: Floats, significant: Flags, meaning: str) -> Figure:
    figure, limit = canvas(0.8 + 0.22 * max(len(names), 3), 8), max(1.1 * np.abs(r).max(), 0.3)
    _bars(axes := figure.subplots(), names, r, significant, 4)
    axes.set(xlim=(-limit, limit), xlabel=meaning)
    return figure


@chart
def loadings(blocks: Mapping[str, tuple[Sequence[str], Floats]]) -> Figure:
    figure = canvas(0.8 + 0.22 * max(len(names) for names, _ in blocks.values()))
    for axes, (title, (names, values)) in zip(figure.subplots(1, 2), blocks.items(), strict=True):
        _bars(axes, names, values, True, 3.4)
        axes.set(title=title, xlim=(-1, 1), xticks=(-1, -0.5, 0, 0.5, 1), xlabel="Loading")
    return figure
