"""The settings of the descriptor, and those that suit particular networks."""

from dataclasses import dataclass
from typing import Annotated

from cyclopts import Parameter
from cyclopts.validators import Number

from histomine.shared.command.app import Count, Several, Share

DEFAULT_MODEL = "timm/mobilenetv3_small_100.lamb_in1k"


@dataclass(frozen=True)
class Usage:
    """How a network is applied. Without a window or layers, it has its own input size and embedding."""

    mpp: float = 0.5
    window: int | None = None
    layers: tuple[str, ...] = ()
    square_root: bool = False
    """Of each value, keeping its sign, so that a few strong channels do not decide every distance."""


# By timm's name of the architecture, which a folder states too.
USAGES = {"mobilenetv3_small_100": Usage(1.0, 128, ("blocks.[0-2].*.bn1",), square_root=True)}


@Parameter(name="*", group="Descriptor")
@dataclass(frozen=True)
class NeuralOptions:
    """The windows, and what is taken from the network.

    Parameters
    ----------
    model_mpp
        µm per pixel that the model sees. Default: 1 for the default model, 0.5 for others.
    window
        Side of a window, in those pixels. Default: 128 for the default model, else the model's input size.
    layers
        Modules whose outputs are averaged over the window; * is a wildcard. Default: the model's embedding.
    min_tissue
        Least share of a window that the tissue mask must cover.
    max_windows
        Describe at most this many windows, drawn from the grid. There are then no spatial features.
    no_stain_normalization
        Show the model the slide's own colours.
    """

    model_mpp: Annotated[float, Parameter(validator=Number(gte=0.1, lte=16))] | None = None
    window: Annotated[int, Parameter(validator=Number(gte=32, lte=1024))] | None = None
    layers: Annotated[tuple[str, ...], Several] = ()
    min_tissue: Share = 0.9
    max_windows: Count | None = None
    no_stain_normalization: bool = False
