"""The look of every chart, and the way from matplotlib to an SVG file."""

import io
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, ParamSpec

import matplotlib.style
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.textpath import text_to_path

from histomine.cohort_report.wording import printable

P = ParamSpec("P")

# Okabe and Ito's blue and vermilion stay apart in every common kind of colour blindness.
BLUE, VERMILION, INK, GREY, LINE = "#0072b2", "#d55e00", "#1c2430", "#7d8693", "#d9dde3"
WIDTH_IN = 11.0

_STYLE: dict[str, Any] = {
    "font.size": 9.5,
    "figure.constrained_layout.wspace": 0.06,
    "savefig.format": "svg",
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "histomine",
    "axes.titlesize": 10.5,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.titley": 1.02,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.7,
    "legend.frameon": False,
    "legend.handletextpad": 0.4,
    "lines.linewidth": 1.6,
    "grid.color": LINE,
    "grid.linewidth": 0.5,
    **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"), INK),
    **dict.fromkeys(("axes.edgecolor", "xtick.color", "ytick.color"), GREY),
}


def _to_svg(draw: Callable[[], Figure]) -> bytes:
    stream = io.BytesIO()
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        # Text stays text in the file, so the reader's own fonts supply what matplotlib's lack.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = draw()
        ConstrainedLayoutEngine().execute(figure)  # left to savefig, it would cost a second drawing
        figure.set_layout_engine(None)
        figure.savefig(stream, metadata={"Date": None, "Creator": None})
    # Laid out in the wide DejaVu, so the narrower fonts of a journal always fit.
    return stream.getvalue().replace(b"'DejaVu Sans', ", b"Helvetica, Arial, 'DejaVu Sans', ")


def chart(draw: Callable[P, Figure]) -> Callable[P, bytes]:
    """Draw in the report's style, whatever the user's matplotlibrc, and return the SVG."""

    def to_svg(*args: P.args, **kwargs: P.kwargs) -> bytes:
        return _to_svg(partial(draw, *args, **kwargs))

    return to_svg


def canvas(height_in: float, width_in: float = WIDTH_IN) -> Figure:
    figure = Figure((width_in, height_in), dpi=72, layout="constrained")
    FigureCanvasSVG(figure)
    return figure


def width_in(text: str) -> float:
    return float(text_to_path.get_text_width_height_descent(text, FontProperties(), ismath=False)[0] / 72)


def label(name: str, most_in: float = 4) -> str:
    """A user's name on one line, less as much of its middle as it takes to fit."""
    text = name = " ".join(printable(name).split())
    kept = min(len(name) // 2, 40)
    while (len(text) > 100 or width_in(text) > most_in) and kept > 1:
        kept -= 1
        text = f"{name[:kept]}…{name[-kept:]}"
    return text
