"""From a descriptor file and a codebook to the output files."""

import hashlib
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from histomine.codebook_recode.cells import Cells, find_cells, on_slide
from histomine.codebook_recode.encode import encode
from histomine.codebook_recode.features import feature_blocks, quality
from histomine.codebook_recode.names import read_names
from histomine.codebook_recode.options import RecodeOptions
from histomine.shared.command.messages import say
from histomine.shared.command.provenance import provenance
from histomine.shared.descriptors.grid import far_corners
from histomine.shared.descriptors.reading import DescriptorFile, open_descriptors
from histomine.shared.descriptors.recipes import require_comparable
from histomine.shared.descriptors.soft import SoftCode
from histomine.shared.palette import codeword_colours
from histomine_schemas.atomic import write_bytes
from histomine_schemas.codebook import Codebook, read_codebook
from histomine_schemas.codewords import Naming, prefixed
from histomine_schemas.errors import InputError
from histomine_schemas.header import InputIdentity
from histomine_schemas.identity import identify, identify_by_sample
from histomine_schemas.label_map import LabelMap, LabelMapHeader, write_label_map
from histomine_schemas.slide_features import SlideFeatures, SlideFeaturesHeader, write_slide_features


@dataclass(frozen=True)
class Files:
    descriptors: Path
    codebook: Path
    codewords: Path | None
    prep: Path | None
    output: Path
    label_map: Path | None
    geojson: Path | None


@lru_cache(maxsize=2)
def _prepared(path: Path, names: Path | None, *_contents: InputIdentity) -> tuple[Codebook, Naming, SoftCode]:
    """Kept by content, since a worker of `histomine run` recodes slide after slide with one codebook."""
    codebook = read_codebook(path)
    naming = read_names(names, codebook) if names else Naming.plain(len(codebook.centers))
    return codebook, naming, SoftCode(codebook, naming)


def _family_id(codebook: Codebook, naming: Naming) -> str:
    """Merges and drops change the values of features that keep their names."""
    if len(naming.kept) == len(naming.targets):
        return codebook.header.codebook_id
    return f"{codebook.header.codebook_id}-{hashlib.sha256(str(naming.targets).encode()).hexdigest()[:8]}"


def _tissue_area_mm2(file: DescriptorFile, cells: Cells | None, mpp: float | None) -> float | None:
    um_per_unit = 1.0 if file.unit == "um" else mpp
    if file.tissue_area_mm2 is None and file.layout != "sample" and cells and um_per_unit:
        return file.count * (cells.step * um_per_unit / 1000) ** 2
    return file.tissue_area_mm2


def recode(files: Files, options: RecodeOptions) -> None:
    inputs = [identify(path) for path in (files.codebook, files.codewords) if path]
    codebook, naming, code = _prepared(files.codebook, files.codewords, *inputs)
    file = open_descriptors(files.descriptors)
    if not file.count:
        raise InputError(file.path, "has no windows: no tissue was found", "leave this slide out")
    require_comparable(file, codebook.header.recipe, codebook.centers.shape[1], files.codebook.name)
    if files.prep:
        file = on_slide(file, files.prep)
    mpp = file.mpp_level0 or options.mpp
    cells = find_cells(file, options.step) if file.has_coords and not options.frequencies_only else None
    if cells and files.geojson and file.unit == "um" and not mpp:
        raise InputError(file.path, "has positions in µm, and GeoJSON needs pixels", "give the slide's --mpp")

    axes = codebook.axes if cells and files.label_map and codebook.axes is not None else code.centers[:0]
    found = encode(file, codebook, code, axes)
    kept = code.targets[found.labels] >= 0
    if not kept.any():
        raise InputError(file.path, "has only windows of dropped codewords", "leave this slide out")
    slide_id, stated_naming = options.slide_id or file.slide_id, naming if files.codewords else None
    inputs += [identify_by_sample(path) for path in (file.path, files.prep) if path]
    made = provenance("codebook-recode", asdict(options) | {"naming": stated_naming}, inputs)
    area_mm2, figures = _tissue_area_mm2(file, cells, mpp), quality(codebook, found, kept.mean())
    area_mm2 = area_mm2 and area_mm2 * kept.mean()
    scale = 1 / mpp if file.unit == "um" and mpp else 1.0
    if cells and files.geojson:
        from histomine.codebook_recode.geojson import annotations

        edges = np.hstack([cells.corners, far_corners(cells.corners, cells.step)]) * scale
        edges -= np.tile(file.origin_level0, 2)
        titles, colours = naming.titles(codebook.header.name), codeword_colours(codebook.group)
        write_bytes(
            files.geojson, annotations(edges[kept], code.targets[found.labels[kept]], titles, colours)
        )
    if cells and files.label_map:
        map_header = LabelMapHeader(
            **made,
            slide_id=slide_id,
            codebook_id=codebook.header.codebook_id,
            codewords=len(codebook.centers),
            cell_size=cells.step * scale,
            window_size=cells.step * scale / cells.share_of_window,
            position_unit="level0" if mpp else file.unit,
            naming=stated_naming,
            tissue_area_mm2=area_mm2,
            quality=figures,
        )
        distances = np.sqrt(found.squared).astype(np.float32)
        label_map = LabelMap(map_header, found.labels.astype(np.int16), cells.corners * scale, distances)
        write_label_map(files.label_map, label_map.with_offsets(found.offsets) if len(axes) else label_map)

    blocks = feature_blocks(codebook, naming, code, found, cells)
    header = SlideFeaturesHeader(
        **made,
        family=prefixed(codebook.header.name, "codebook"),
        family_id=_family_id(codebook, naming),
        blocks={block: list(values) for block, values in blocks.items()},
        tissue_area_mm2=area_mm2,
        quality=figures,
    )
    values = {name: value for block in blocks.values() for name, value in block.items()}
    write_slide_features(files.output, SlideFeatures(header, slide_id, values))
    say(f"{slide_id}: {file.count:,} windows use {header.quality['codewords_used']:.0f} codewords.")
    if cells and cells.pairs is None:
        say(f"{file.path.name} holds a sample of the grid, so there are no spatial features.")
    if not file.has_coords:
        say(f"{file.path.name} has no /coords: no spatial features, map or GeoJSON are written.")
    elif not cells and (files.label_map or files.geojson):
        say("With --frequencies-only, no map or GeoJSON is written.")
