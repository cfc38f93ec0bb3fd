from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from histomine.shared.command.app import RUNTIME, Output, Runtime, new_app, run_app
from histomine.shared.command.messages import say
from histomine.shared.tissue.options import SlideMpp, TissueOptions
from histomine.wsi_prep.options import ImageOptions
from histomine_schemas.errors import UsageError

app = new_app("wsi-prep", example="wsi-prep S001.svs -o S001.prep.h5")

_TISSUE, _IMAGE = TissueOptions(), ImageOptions()


@app.default
def wsi_prep(
    slide: Path,
    /,
    *,
    output: Output,
    slide_id: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    mpp: SlideMpp | None = None,
    default_mpp: SlideMpp | None = None,
    roi: Path | None = None,
    tissue: TissueOptions = _TISSUE,
    image: ImageOptions = _IMAGE,
    runtime: Runtime = RUNTIME,
) -> None:
    """Find the tissue on an H&E slide, and write its haematoxylin image at 4 µm/px.

    Parameters
    ----------
    slide
        Any format that OpenSlide reads, a folder of DICOM files, or a TIFF, OME-TIFF, PNG or JPEG.
    output
        The prep file to write.
    slide_id
        Default: the file's name without its suffix.
    mpp
        µm per pixel of the slide at full resolution. Overrides what the file states.
    default_mpp
        Like --mpp, but only for a file that states no usable scale.
    roi
        GeoJSON annotations from QuPath. Only the tissue inside them is kept.
    """
    if slide_id is not None and not slide_id.strip():
        raise UsageError("--slide-id is empty.")
    if tissue.roi_class and not roi:
        raise UsageError("--roi-class needs --roi.")
    runtime.start()
    from histomine.wsi_prep.prepare import prepare
    from histomine_schemas.prep import write_prep

    prep = prepare(slide, slide_id, mpp, default_mpp, roi, tissue, image)
    write_prep(output, prep)
    header = prep.header
    say(
        f"{header.slide_id}: {header.tissue_area_mm2:.4g} mm² of tissue, "
        f"{header.artefact_share:.1%} artefact; "
        f"read from level {header.level} of a scan at {header.mpp_level0:.4g} µm/px."
    )


def main() -> int:
    return run_app(app)
