"""From a descriptor file and a codebook to the output files."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from histomine.codebook_recode.options import RecodeOptions
from histomine.codebook_recode.regions import spatial_statistics
from histomine.shared.command.messages import say
from histomine.shared.command.provenance import provenance
from histomine.shared.command.threads import thread_map
from histomine.shared.descriptors import grid
from histomine.shared.descriptors.nearest import nearest_centers
from histomine.shared.descriptors.reading import DescriptorFile, open_descriptors, require_comparable
from histomine_schemas.atomic import write_bytes
from histomine_schemas.codebook import STATISTICS, Codebook, codeword_names, read_codebook
from histomine_schemas.errors import InputError
from histomine_schemas.identity import identify, identify_by_sample
from histomine_schemas.label_map import LabelMap, LabelMapHeader, write_label_map
from histomine_schemas.slide_features import SlideFeatures, SlideFeaturesHeader, write_slide_features

_AREA_PIXEL_UM = 4.0
_NOMINAL_WINDOW_UM = 128.0
_ENOUGH_TO_JUDGE = 100


@dataclass(frozen=True)
class _Cells:
    """The squares that the windows stand for: the windows themselves, or their middles when they overlap."""

    corners: NDArray[np.float64]
    step: float
    pairs: NDArray[np.intp]
    share_of_window: float


def _cells(file: DescriptorFile, given_step: float | None) -> _Cells:
    remedy = "give descriptors of the whole grid, or use --frequencies-only"
    if file.layout == "sample":
        raise InputError(file.path, "holds windows at random positions, which form no regions", remedy)
    coords = file.coords()
    if len(np.unique(coords[:, 0] + 1j * coords[:, 1])) < len(coords):
        raise InputError(file.path, "has several windows at one position", remedy)
    step, commonest = given_step or file.window, grid.commonest_step(coords)
    overlap = file.layout == "overlapping" or bool(commonest and step and commonest < step - 1)
    inferred = not given_step and (overlap or not step)
    if inferred:
        step = commonest
    if not step:
        raise InputError(file.path, "the distance between its windows is unknown", "give it with --step")
    pairs = grid.neighbour_pairs(coords, step)
    doubtful = inferred or (file.layout != "grid" and len(coords) >= _ENOUGH_TO_JUDGE)
    if doubtful and len(np.unique(pairs)) < len(coords) / 2:
        cause = f"most of its windows have no neighbour at a step of {step:g}, so they are not a whole grid"
        raise InputError(file.path, cause, remedy)
    window = max(file.window or step, step)
    return _Cells(coords + (window - step) / 2, step, pairs, step / window)


def _quality(codebook: Codebook, labels: NDArray[np.intp], squared: NDArray[np.float64]) -> dict[str, float]:
    header = codebook.header
    quality = {"windows": float(len(labels)), "codewords_used": float(len(np.unique(labels)))}
    if header.inertia and header.windows:
        quality["distance_ratio"] = float(np.sqrt(squared.mean() * header.windows / header.inertia))
    if header.outlier_distance:
        quality["outlier_share"] = float(np.mean(squared > header.outlier_distance**2))
    return quality


def _tissue_area_mm2(file: DescriptorFile, cells: _Cells | None, mpp: float | None) -> float | None:
    um_per_unit = 1.0 if file.unit == "um" else mpp
    if file.tissue_area_mm2 is None and cells and um_per_unit:
        return file.count * (cells.step * um_per_unit / 1000) ** 2
    return file.tissue_area_mm2


def _features(codebook: Codebook, labels: NDArray[np.intp], cells: _Cells | None) -> dict[str, float]:
    count = len(codebook.centers)
    table = np.bincount(labels, minlength=count)[:, None] / len(labels)
    if cells:
        # The codebook sets the unit of area, so that it is one unit across a cohort.
        side_um = (codebook.header.recipe.window_um or _NOMINAL_WINDOW_UM) * cells.share_of_window
        spatial = spatial_statistics(labels, cells.pairs, count, (side_um / _AREA_PIXEL_UM) ** 2)
        table = np.hstack([table, spatial])
    return {
        f"{name}_{statistic}": value
        for name, row in zip(codeword_names(count), table.tolist(), strict=True)
        for statistic, value in zip(STATISTICS, row, strict=False)
    }


def recode(
    path: Path,
    codebook_path: Path,
    options: RecodeOptions,
    output: Path,
    map_path: Path | None,
    geojson_path: Path | None,
) -> None:
    codebook, file = read_codebook(codebook_path), open_descriptors(path)
    if not file.count:
        raise InputError(path, "has no windows: no tissue was found", "leave this slide out")
    require_comparable(file, codebook.header.recipe, codebook.centers.shape[1], codebook_path.name)
    mpp = options.mpp or file.mpp_level0
    if geojson_path and file.unit == "um" and not mpp:
        raise InputError(path, "has positions in µm, and GeoJSON needs pixels", "give the slide's --mpp")
    cells = None if options.frequencies_only else _cells(file, options.step)

    found = thread_map(lambda block: nearest_centers(block, codebook.centers), file.blocks())
    labels, squared = map(np.concatenate, zip(*found, strict=True))
    slide_id = options.slide_id or file.slide_id
    made = provenance("codebook-recode", options, [identify_by_sample(path), identify(codebook_path)])
    scale = 1 / mpp if file.unit == "um" and mpp else 1.0
    if cells and geojson_path:
        from histomine.codebook_recode.geojson import annotations

        edges = np.hstack([cells.corners, grid.far_corners(cells.corners, cells.step)]) * scale
        write_bytes(geojson_path, annotations(edges - np.tile(file.origin_level0, 2), labels, codebook.group))
    if cells and map_path:
        map_header = LabelMapHeader(
            **made,
            slide_id=slide_id,
            codebook_id=codebook.header.codebook_id,
            codewords=len(codebook.centers),
            cell_size=cells.step * scale,
            position_unit="level0" if mpp else file.unit,
        )
        write_label_map(map_path, LabelMap(map_header, labels.astype(np.int16), cells.corners * scale))
    header = SlideFeaturesHeader(
        **made,
        family="codebook",
        family_id=codebook.header.codebook_id,
        tissue_area_mm2=_tissue_area_mm2(file, cells, mpp),
        quality=_quality(codebook, labels, squared),
    )
    write_slide_features(output, SlideFeatures(header, slide_id, _features(codebook, labels, cells)))
    say(f"{slide_id}: {file.count:,} windows use {header.quality['codewords_used']:.0f} codewords.")
