import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from histomine.neural_desc.options import DEFAULT_MODEL, NeuralOptions
from histomine.shared.command.app import RUNTIME, Output, Runtime, Seed, new_app, run_app
from histomine.shared.command.messages import say
from histomine.shared.tissue.options import SlideMpp
from histomine_schemas.errors import UsageError

app = new_app("neural-desc", example="neural-desc S.svs --prep S.prep.h5 -o S.desc.h5")

_DEFAULTS = NeuralOptions()


def _require_extra() -> None:
    if missing := [name for name in ("torch", "timm", "transformers") if not find_spec(name)]:
        raise UsageError(f"{missing[0]} is not installed; install it with: pip install 'histomine[neural]'")


@app.default
def neural_desc(
    slide: Path,
    /,
    *,
    output: Output,
    prep: Path | None = None,
    model: str = DEFAULT_MODEL,
    device: Literal["cpu", "cuda"] = "cpu",
    slide_id: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    mpp: SlideMpp | None = None,
    seed: Seed = 0,
    options: NeuralOptions = _DEFAULTS,
    runtime: Runtime = RUNTIME,
) -> None:
    """Describe each window of tissue by a pretrained network's response to it.

    Parameters
    ----------
    slide
        Any slide that wsi-prep reads.
    output
        The descriptors, as HDF5.
    prep
        From wsi-prep, for its mask, scale and id. Default: find the tissue here.
    model
        A timm or transformers vision model: its name on the Hugging Face hub, or a folder.
    device
        Where the network runs.
    slide_id
        Default: that of --prep, or else the file's name without its suffix.
    mpp
        µm per pixel of the slide at full resolution. Overrides what the file states.
    """
    if slide_id is not None and not slide_id.strip():
        raise UsageError("--slide-id is empty.")
    _require_extra()
    runtime.start()
    # Nothing is compiled, and Triton, which PyTorch would load, can print pages of warnings at exit.
    sys.modules.setdefault("triton", None)  # type: ignore[arg-type]
    from histomine.neural_desc.describe_slide import describe_slide
    from histomine.neural_desc.source import open_source
    from histomine_schemas.descriptors import write_descriptors

    source = open_source(slide, prep, slide_id, mpp)
    with source.slide:
        header, features, coords = describe_slide(source, model, device, options, seed)
    write_descriptors(output, header, features, coords)
    say(f"{header.slide_id}: {len(coords):,} windows of {header.recipe.window_um:g} µm.")


@app.command
def fetch(*, output: Output, model: str = DEFAULT_MODEL, runtime: Runtime = RUNTIME) -> None:
    """Save a model to a folder, which then serves as --model without a network.

    Parameters
    ----------
    output
        The folder.
    model
        Its name on the Hugging Face hub.
    """
    _require_extra()
    runtime.start()
    from histomine.neural_desc.hub import find_model, save_model

    save_model(find_model(model), output)
    say(f"Saved {model}. Give --model {output}")


def main() -> int:
    return run_app(app)
