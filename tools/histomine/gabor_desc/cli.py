from pathlib import Path
from typing import Annotated

from cyclopts import Parameter
from cyclopts.validators import Number

from histomine.shared.command.app import RUNTIME, Output, Runtime, Seed, new_app, run_app
from histomine.shared.descriptors.gabor_options import GaborOptions

app = new_app("gabor-desc", example="gabor-desc S.prep.h5 -o S.desc.h5")
DEFAULTS = GaborOptions()


@app.default
def gabor_desc(
    prep: Path,
    /,
    *,
    output: Output,
    sample: Annotated[int | None, Parameter(validator=Number(gte=1, lte=1_000_000))] = None,
    seed: Seed = 0,
    options: Annotated[GaborOptions, Parameter(name="*", group="Descriptor")] = DEFAULTS,
    runtime: Runtime = RUNTIME,
) -> None:
    """Describe the texture of each window of tissue by its responses to a bank of Gabor filters.

    Parameters
    ----------
    prep
        From wsi-prep.
    output
        The descriptors, as HDF5.
    sample
        Take this many windows at random positions, for codebook-fit. Default: the whole grid.
    """
    runtime.start()
    from histomine.gabor_desc.describe_slide import describe_slide

    describe_slide(prep, output, options, sample, seed)


def main() -> int:
    return run_app(app)
