from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from histomine.codebook_fit.options import FitOptions
from histomine.shared.command.app import RUNTIME, Output, Runtime, new_app, run_app
from histomine_schemas.errors import UsageError

app = new_app("codebook-fit", example="codebook-fit slides/*.desc.h5 -o codebook.h5 -k 70")
DEFAULTS = FitOptions()


@app.default
def codebook_fit(
    descriptors: list[Path],
    /,
    *,
    output: Output,
    examples: Path | None = None,
    options: Annotated[FitOptions, Parameter(name="*")] = DEFAULTS,
    runtime: Runtime = RUNTIME,
) -> None:
    """Learn a codebook of tissue patterns by k-means on the descriptors of many slides.

    Parameters
    ----------
    descriptors
        One file per slide, from gabor-desc, neural-desc, TRIDENT, CLAM or STAMP.
    output
        The codebook, as HDF5.
    examples
        Choose K by Ψ from this folder: SLIDE_ID.geojson files with classified regions, or a sub-folder of
        images per tissue category. The default range is 10 100 10.
    """
    if options.k and (options.k_range or examples):
        raise UsageError(
            "-k fixes the number of codewords, and --k-range and --examples choose it. Give one."
        )
    runtime.start()
    from histomine.codebook_fit.fit import fit
    from histomine_schemas.codebook import write_codebook

    write_codebook(output, fit(descriptors, examples, options))


def main() -> int:
    return run_app(app)
