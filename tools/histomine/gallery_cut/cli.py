from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from histomine.gallery_cut.options import GalleryOptions
from histomine.shared.command.app import RUNTIME, Output, Runtime, new_app, run_app
from histomine.shared.command.messages import say

app = new_app(
    "gallery-cut",
    example="gallery-cut S.svs --prep S.prep.h5 --map S.map.h5 --codebook codebook.h5 -o S.gallery.h5",
)
DEFAULTS = GalleryOptions()


@app.default
def gallery_cut(
    slide: Path,
    /,
    *,
    map_file: Annotated[Path, Parameter(name="--map")],
    codebook: Path,
    output: Output,
    prep: Path | None = None,
    options: Annotated[GalleryOptions, Parameter(name="*")] = DEFAULTS,
    runtime: Runtime = RUNTIME,
) -> None:
    """Cut typical examples of the codewords from a slide, with their surroundings, for the report.

    Parameters
    ----------
    slide
        The original slide.
    map_file
        The slide's map, from codebook-recode.
    codebook
        The codebook that made the map.
    output
        The pictures, as HDF5.
    prep
        From wsi-prep. It gives the scale, and confirms that the map belongs to the slide.
    """
    runtime.start()
    from histomine.gallery_cut.cut import cut_gallery
    from histomine_schemas.gallery import write_gallery

    gallery = cut_gallery(slide, map_file, codebook, prep, options)
    write_gallery(output, gallery)
    say(f"{gallery.header.slide_id}: examples cut at {gallery.header.mpp:.3g} µm/px: {len(gallery.jpegs)}.")


def main() -> int:
    return run_app(app)
