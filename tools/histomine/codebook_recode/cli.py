from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from histomine.codebook_recode.options import RecodeOptions
from histomine.shared.command.app import RUNTIME, Output, Runtime, new_app, run_app

app = new_app(
    "codebook-recode",
    example="codebook-recode S.desc.h5 --codebook codebook.h5 -o S.features.parquet --geojson S.geojson",
)
DEFAULTS = RecodeOptions()


@app.default
def codebook_recode(
    descriptors: Path,
    /,
    *,
    codebook: Path,
    output: Output,
    label_map: Annotated[Path | None, Parameter(name="--map")] = None,
    geojson: Path | None = None,
    codewords: Path | None = None,
    prep: Path | None = None,
    options: Annotated[RecodeOptions, Parameter(name="*")] = DEFAULTS,
    runtime: Runtime = RUNTIME,
) -> None:
    """Give each window its nearest codeword, and write the slide's features.

    Parameters
    ----------
    descriptors
        From gabor-desc, neural-desc, TRIDENT, CLAM or STAMP.
    codebook
        From codebook-fit.
    output
        The slide's features, as Parquet.
    label_map
        Also write each window's codeword, as HDF5.
    geojson
        Also write the codeword regions, for QuPath.
    codewords
        Names, merges and drops, as the CSV file that the report saves.
    prep
        From wsi-prep, for another program's descriptors: it gives them their slide's scale and bounds.
    """
    runtime.start()
    from histomine.codebook_recode.recode import Files, recode

    recode(Files(descriptors, codebook, codewords, prep, output, label_map, geojson), options)


def main() -> int:
    return run_app(app)
