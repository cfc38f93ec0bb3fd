"""The heat map and the CCA loadings."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from numpy.typing import NDArray

from histomine.cohort_report.plots.style import (
    BLUE,
    GREY,
    INK,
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
def heat_map(r: Floats, marked: Flags, features: Sequence[str], genes: Sequence[str]) -> Figure:
    gene_labels = [label(gene, 1.6) for gene in genes]
    height = 0.6 + max(map(width_in, gene_labels)) + 0.22 * max(len(features), 5)
    feature_labels = list(map(label, features))
    figure = canvas(height, min(WIDTH_IN, 2 + max(map(width_in, feature_labels)) + 0.3 * len(genes)))
    axes = figure.subplots()
    limit = max(np.ceil(np.abs(r).max() * 10) / 10, 0.5)
    colours = LinearSegmentedColormap.from_list("", ["#08467a", BLUE, "#f7f7f7", VERMILION, "#8f3600"])
    mesh = axes.pcolormesh(r, cmap=colours, vmin=-limit, vmax=limit, edgecolors="white", linewidth=0.5)
    rows, columns = np.nonzero(marked)
    axes.plot(columns + 0.5, rows + 0.5, "o", markersize=3.5, color="white", mec=INK, mew=0.5)
    axes.set_xticks(np.arange(len(genes)) + 0.5, gene_labels, rotation=90, style="italic")
    axes.set_yticks(np.arange(len(features)) + 0.5, feature_labels)
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    bar = figure.colorbar(mesh, label="Pearson r", shrink=0.6, aspect=18, pad=0.03)
    bar.ax.spines[:].set_visible(False)
    return figure


@chart
def loadings(blocks: Mapping[str, tuple[Sequence[str], Floats]]) -> Figure:
    figure = canvas(0.8 + 0.22 * max(len(names) for names, _ in blocks.values()))
    for axes, (title, (names, values)) in zip(figure.subplots(1, 2), blocks.items(), strict=True):
        axes.barh(range(len(names)), values, 0.68, color=np.where(values > 0, VERMILION, BLUE))
        axes.set_yticks(range(len(names)), [label(name, 3.4) for name in names])
        axes.set(
            title=title,
            xlim=(-1, 1),
            xticks=(-1, -0.5, 0, 0.5, 1),
            ylim=(len(names) - 0.4, -0.6),
            xlabel="Loading",
        )
        axes.axvline(0, color=GREY, linewidth=0.7)
        axes.tick_params(axis="y", length=0)
        axes.spines["left"].set_visible(False)
    return figure
