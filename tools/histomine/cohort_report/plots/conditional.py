"""What conditioning does to the evidence for each variable."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from histomine.cohort_report.plots.style import BLUE, GREY, LINE, VERMILION, canvas, chart, label
from histomine.cohort_report.wording import LEVEL
from histomine.shared.statistics.arrays import Floats

_NAMED_PER_STEP, _LINES_PER_STEP = 3, 40


def _quantiles(axes: Axes, evidence: Floats, q: Floats) -> None:
    expected = -np.log10((np.arange(len(q)) + 0.5) / len(q))
    axes.plot([0, expected[0]], [0, expected[0]], color=GREY, linewidth=0.7)
    # Of thousands of points on one spot, one will do.
    spots = np.rint(150 * expected / expected[0]) + 1j * np.rint(150 * evidence / max(evidence.max(), 1))
    shown = np.unique(spots, return_index=True)[1]
    for rows, colour, marker, sign in (
        (shown[q[shown] >= LEVEL], GREY, "o", "≥"),
        (shown[q[shown] < LEVEL], VERMILION, "D", "<"),
    ):
        axes.plot(expected[rows], evidence[rows], marker, label=f"q {sign} {LEVEL}", ms=3.5, c=colour, mew=0)
    axes.set(title="Given everything", xlabel="Expected −log₁₀ p", ylabel="Observed −log₁₀ p")
    axes.legend(loc="upper left")


def _paths(axes: Axes, evidence: Floats, q: Floats, names: Sequence[str]) -> None:
    best, last = np.argsort(-evidence, axis=1, kind="stable"), len(evidence) - 1
    axes.plot(evidence[:, np.unique(best[:, :_LINES_PER_STEP])], color=LINE, linewidth=0.7)
    top, height = max(evidence.max(), 2) * 1.05, np.inf
    named = np.unique(best[:, :_NAMED_PER_STEP])
    for place, row in enumerate(named):
        colour = VERMILION if q[last, row] < LEVEL else BLUE
        axes.plot(evidence[:, row], color=colour, linewidth=1.1)
        for step, (y, found) in enumerate(zip(evidence[:, row], q[:, row] < LEVEL, strict=True)):
            axes.plot(step, y, "o", markersize=4.5, color=colour, mfc=colour if found else "white", zorder=3)
        gap = top / 16  # each name is clear of the one above, and leaves room for those below
        height = max(min(evidence[last, row], height - gap), gap * (len(named) - place - 0.5))
        axes.annotate(
            label(names[row], 2.3),
            (last, evidence[last, row]),
            (last + 0.15, height),
            arrowprops={"arrowstyle": "-", "color": GREY, "linewidth": 0.5, "relpos": (0, 0.5), "shrinkB": 4},
            va="center",
            size=8,
        )
    axes.set(title="Step by step", ylabel="−log₁₀ p", xlim=(-0.25, last + 0.25), ylim=(0, top))


@chart
def steps(titles: Sequence[str], p: Floats, q: Floats, names: Sequence[str]) -> Figure:
    """`p` and `q` are steps x variables, in order of the last step's p."""
    figure = canvas(3.6)
    paths, quantiles = figure.subplots(1, 2, width_ratios=(3, 2))
    evidence = -np.log10(np.maximum(np.nan_to_num(p, nan=1), 1e-300))
    _paths(paths, evidence, q, names)
    paths.set_xticks(range(len(titles)), titles)
    _quantiles(quantiles, evidence[-1], q[-1])
    return figure
