from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from histomine.nuclei_desc.options import MeasureOptions, SamplingOptions
from histomine.shared.command.app import RUNTIME, Output, Runtime, new_app, run_app
from histomine.shared.tissue.options import SlideMpp, TissueOptions
from histomine_schemas.errors import UsageError

app = new_app("nuclei-desc", example="nuclei-desc S001.svs --prep S001.prep.h5 -o S001.nuclei.parquet")

_SAMPLING, _MEASURES, _TISSUE = SamplingOptions(), MeasureOptions(), TissueOptions()


@app.default
def nuclei_desc(
    slide: Path,
    /,
    *,
    output: Output,
    prep: Path | None = None,
    slide_id: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    mpp: SlideMpp | None = None,
    roi: Path | None = None,
    outlines: Path | None = None,
    objects: Path | None = None,
    qc: Path | None = None,
    sampling: SamplingOptions = _SAMPLING,
    measures: MeasureOptions = _MEASURES,
    tissue: TissueOptions = _TISSUE,
    runtime: Runtime = RUNTIME,
) -> None:
    """Outline the nuclei in random tiles of an H&E slide, and write one row of CellProfiler-style features.

    Parameters
    ----------
    slide
        A scan at 20x or 40x in any format that wsi-prep reads, or one tile as PNG, JPEG or TIFF.
    output
        The slide's features, as Parquet.
    prep
        This slide's file from wsi-prep. It gives the mask, the id, the scale and the stain vectors.
    slide_id
        Default: the prep file's, or else the file's name without its suffix.
    mpp
        µm per pixel of the slide at full resolution. Overrides what the file states.
    roi
        GeoJSON annotations from QuPath. Only the tissue inside them is measured.
    outlines
        Nucleus outlines to measure in place of ours: GeoJSON from QuPath, StarDist or HoVer-Net.
    objects
        Also write a row for each nucleus, as Parquet.
    qc
        Also write the tile positions, their counts and a picture of the outlines, as HDF5.
    """
    if slide_id is not None and not slide_id.strip():
        raise UsageError("--slide-id is empty.")
    runtime.start()
    from histomine.nuclei_desc.source import open_source

    with open_source(slide, prep, slide_id, mpp, roi, tissue) as source:
        from histomine.nuclei_desc.describe import describe

        describe(source, outlines, sampling, measures, output, objects, qc)


def main() -> int:
    return run_app(app)
