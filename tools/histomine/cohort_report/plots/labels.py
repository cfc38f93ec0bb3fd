"""The ROC and calibration curves of a label."""

from collections.abc import Sequence
from itertools import cycle, product

from matplotlib.figure import Figure
from pandas import DataFrame

from histomine.cohort_report.plots.style import BLUE, GREY, INK, VERMILION, canvas, chart, label

# The rest of Okabe and Ito's colours that show on white.
_COLOURS = VERMILION, BLUE, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", INK


@chart
def curves(classes: Sequence[tuple[str, DataFrame, DataFrame]]) -> Figure:
    """Each class's name, ROC curve and calibration groups."""
    figure = canvas(4.2)
    ranking, calibration = figure.subplots(1, 2)
    for (name, roc, groups), (dashes, colour) in zip(classes, cycle(product(["-", "--", ":"], _COLOURS))):
        style = {"color": colour, "linestyle": dashes, "clip_on": False}
        ranking.plot(
            roc["false_positive_rate"], roc["true_positive_rate"], label=f" {label(name, 2.2)}", **style
        )
        calibration.plot(
            groups["predicted"], groups["observed"], marker="o", markersize=4, linewidth=1, **style
        )
        ends = groups["observed_low"], groups["observed_high"]
        calibration.vlines(groups["predicted"], *ends, color=colour, linewidth=1, alpha=0.45)
    ranking.set(title="ROC curve", xlabel="1 − specificity", ylabel="Sensitivity")
    calibration.set(title="Calibration", xlabel="Predicted probability", ylabel="Observed share")
    for axes in ranking, calibration:
        axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.7, zorder=0)
        axes.set(xlim=(0, 1), ylim=(0, 1))
    figure.legend(loc="outside right upper", title="Class", alignment="left")
    return figure
