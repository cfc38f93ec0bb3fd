"""From an open slide to its feature, object and quality-control files."""

import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from histomine.nuclei_desc import picture
from histomine.nuclei_desc.given_outlines import GivenOutlines
from histomine.nuclei_desc.options import MeasureOptions, SamplingOptions
from histomine.nuclei_desc.source import Source
from histomine.nuclei_desc.tile_measures import mean_and_spread, measure_tile
from histomine.nuclei_desc.tiles import Grid, draw_corners, lay_grid, read_tile, tissue_shares
from histomine.nuclei_desc.warm_up import warm_up
from histomine.shared.command.messages import progress, say
from histomine.shared.command.provenance import provenance
from histomine.shared.command.threads import thread_map
from histomine.shared.tissue.morphology import Mask
from histomine_schemas.errors import InputError
from histomine_schemas.identity import identify
from histomine_schemas.nuclei_objects import NucleiObjectsHeader
from histomine_schemas.nuclei_qc import NucleiQc, NucleiQcHeader, write_nuclei_qc
from histomine_schemas.parquet import Columns, write_table
from histomine_schemas.slide_features import SlideFeatures, SlideFeaturesHeader, write_slide_features

# Raise it when the detector or a measure changes, so that old features don't pool with new.
_METHOD_VERSION = 1


@dataclass(frozen=True)
class _Measured:
    """What is kept of a tile."""

    features: dict[str, float]
    objects: Columns
    panel: NDArray[np.uint8] | None


def _family_id(source: Source, sampling: SamplingOptions, options: MeasureOptions, own_outlines: bool) -> str:
    """Of all that defines a feature. The mask, the ROI and the draw only say where a slide is measured."""
    numbers = [*asdict(options).values(), sampling.min_tissue, *source.tissue.stain_vectors]
    settings = json.dumps([_METHOD_VERSION, own_outlines, [float(number) for number in numbers]])
    return hashlib.sha256(settings.encode()).hexdigest()[:16]


def _eligible_tiles(source: Source, grid: Grid, min_tissue: float) -> Mask:
    shares = tissue_shares(source, grid)
    eligible = shares >= min_tissue
    if eligible.any():
        return eligible
    if source.is_field or shares.size == 1:
        return np.asarray(shares == shares.max())
    width, height = np.array(grid.size) * grid.mpp
    what = "tissue inside the ROI" if source.annotated else "tissue"
    cause = f"has no tile of {width:.0f} x {height:.0f} µm that is {min_tissue:.0%} {what}"
    raise InputError(source.slide.path, cause, f"its best has {shares.max():.0%}: lower --min-tissue")


def describe(
    source: Source,
    outlines: Path | None,
    sampling: SamplingOptions,
    options: MeasureOptions,
    output: Path,
    objects: Path | None,
    qc: Path | None,
) -> None:
    slide, grid = source.slide, lay_grid(source, options)
    eligible = _eligible_tiles(source, grid, sampling.min_tissue)
    given = GivenOutlines(outlines, grid, slide.mpp_level0) if outlines else None
    if given:
        eligible = given.occupied_among(eligible | source.is_field)
    corners = draw_corners(eligible, grid, sampling.tiles, sampling.seed)
    pixel_level0, pictured = grid.mpp / slide.mpp_level0, picture.choose_panels(len(corners))

    def measure(number: int) -> _Measured:
        tile = read_tile(source, grid, corners[number])
        found = measure_tile(
            tile, source.tissue.stain_vectors, options, given.labels(tile) if given else None
        )
        x, y = ((found.centroids + 0.5 + tile.corner) * pixel_level0 + slide.origin_level0).T
        table = {"x": x, "y": y, **found.measures, "tile": np.full(len(x), number), "cut": found.cut}
        panel = picture.outlined_middle(tile, found.nuclei) if number in pictured else None
        return _Measured(found.features, table if objects else {}, panel)

    warm_up()
    tiles = list(progress(thread_map(measure, range(len(corners))), "Measuring tiles", len(corners)))
    counts = [int(tile.features["Count_Nuclei"]) for tile in tiles]
    if not any(counts):
        cause = f"shows no nucleus in the {len(tiles)} tile(s) drawn"
        raise InputError(slide.path, cause, "check its stain and scale, or draw more with --tiles")

    parameters = {
        "mpp_level0": slide.mpp_level0,
        **asdict(sampling),
        **asdict(options),
        **asdict(source.tissue),
    }
    made = provenance("nuclei-desc", parameters, source.inputs + ([identify(outlines)] if outlines else []))
    coords = np.rint(corners * pixel_level0).astype(np.int64) + slide.origin_level0
    width, height = (round(side * pixel_level0) for side in grid.size)
    if objects:
        columns = {name: np.concatenate([tile.objects[name] for tile in tiles]) for name in tiles[0].objects}
        about = NucleiObjectsHeader(
            **made, slide_id=source.slide_id, mpp=grid.mpp, mpp_level0=slide.mpp_level0
        )
        write_table(objects, about, columns)
    if qc:
        qc_header = NucleiQcHeader(
            **made,
            slide_id=source.slide_id,
            mpp=grid.mpp,
            mpp_level0=slide.mpp_level0,
            tile_size_level0=(width, height),
            pictured_tiles=pictured,
        )
        jpeg = picture.strip_jpeg([tile.panel for tile in tiles if tile.panel is not None])
        write_nuclei_qc(qc, NucleiQc(qc_header, coords, np.array(counts), jpeg))
    header = SlideFeaturesHeader(
        **made,
        family="nuclei",
        family_id=_family_id(source, sampling, options, own_outlines=bool(outlines)),
        tissue_area_mm2=np.count_nonzero(source.mask) * source.mask_mpp**2 / 1e6,
        quality={"tiles": len(tiles), "empty_tiles": counts.count(0), "nuclei": sum(counts)},
        tiles_level0=[(x, y, width, height) for x, y in coords.tolist()],
    )
    means, _ = mean_and_spread(np.array([list(tile.features.values()) for tile in tiles]).T)
    values = dict(zip(tiles[0].features, means.tolist(), strict=True))
    write_slide_features(output, SlideFeatures(header, source.slide_id, values))
    say(f"{source.slide_id}: {sum(counts)} nuclei in {len(tiles)} tile(s), {counts.count(0)} of them empty.")
