"""What the report keeps of each slide: headers, counts and small pictures, never the large arrays."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image

from histomine.cohort_report import budget, pictures
from histomine.cohort_report.background import begun
from histomine.cohort_report.codebooks import Branch
from histomine.cohort_report.ours import read_if_ours
from histomine.cohort_report.slide_views import SlideView, Tissue, slide_view
from histomine.shared.command.threads import thread_count
from histomine.shared.descriptors.window_scores import WindowScorer
from histomine_schemas.codewords import Naming, parse_feature
from histomine_schemas.errors import InputError
from histomine_schemas.gallery import Gallery, GalleryHeader, read_gallery
from histomine_schemas.hdf5 import check_hdf5, open_hdf5
from histomine_schemas.header import Header
from histomine_schemas.label_map import LabelMap, LabelMapHeader, read_label_map
from histomine_schemas.nuclei_qc import NucleiQcHeader, read_nuclei_qc
from histomine_schemas.prep import PrepHeader
from histomine_schemas.slide_features import SlideFeaturesHeader, read_slide_features

T = TypeVar("T")
Paths = dict[tuple[str, int], Path]
"""By suffix and by the place of the codebook among the study's."""

_OF_THE_SLIDE = ("prep.h5", "nuclei.parquet", "nuclei-qc.h5")
_OF_A_CODEBOOK = ("map.h5", "gallery.h5", "features.parquet")
_MOST_SHOWN_LARGE = 24
_SLIDES_PER_PROCESS = 50


class Slopes(NamedTuple):
    """By feature: the weight of one unit of it, and its value at a score of zero."""

    weights: Mapping[str, float]
    means: Mapping[str, float]


_NO_SCORE = Slopes({}, {})


class _Scorers:
    """Each is set up once, since that takes longer than scoring a small slide."""

    def __init__(self, branches: Sequence[Branch], score: Slopes) -> None:
        self._branches, self._score = branches, score
        self._made: dict[tuple[int, str], WindowScorer] = {}

    def of(self, book: int, naming: Naming | None) -> WindowScorer:
        if (key := (book, repr(naming))) not in self._made:
            branch = self._branches[book].named(naming)
            here = {branch.titles[row] for row in branch.naming.kept}
            scored = [found for each in self._score.weights if (found := parse_feature(each))]
            # A score from before the codewords were renamed would lose those terms without a word.
            fits = all(each.codeword in here for each in scored if each.codebook == branch.name)
            self._made[key] = WindowScorer(branch.codebook, naming, *(self._score if fits else _NO_SCORE))
        return self._made[key]


@dataclass
class SlideRecord:
    """Dictionaries are by codebook, and hold only what was made with the one that is here."""

    slide_id: str
    paths: Paths
    faults: list[str] = field(default_factory=list)
    prep: PrepHeader | None = None
    nuclei: SlideFeaturesHeader | None = None
    nuclei_counts: NDArray[np.int64] | None = None
    recoded: dict[int, SlideFeaturesHeader | LabelMapHeader] = field(default_factory=dict)
    counts: dict[int, NDArray[np.intp]] = field(default_factory=dict)
    namings: dict[int, Naming | None] = field(default_factory=dict)
    galleries: dict[int, Gallery] = field(default_factory=dict)
    thumbnail: tuple[bytes, tuple[int, int]] | None = None
    view: SlideView | None = None

    @property
    def headers(self) -> list[Header]:
        return [each for each in (self.prep, *self.recoded.values(), self.nuclei) if each]

    def read(self, suffix: str, book: int, model: type[Header], reader: Callable[[Path], T]) -> T | None:
        """A damaged file is noted, and the slide goes on without it."""
        path = self.paths.get((suffix, book))
        try:
            return read_if_ours(path, model, reader) if path else None
        except InputError as error:
            self.faults.append(f"{Path(error.path).name}: {error.cause}")
            return None

    def label_map(self, book: int) -> LabelMap | None:
        """In level-0 pixels, wherever the slide's scale is known."""
        cells = self.read("map.h5", book, LabelMapHeader, read_label_map)
        if cells and self.prep and cells.header.position_unit == "um":
            mpp, header = self.prep.mpp_level0, cells.header
            sizes = {"cell_size": header.cell_size / mpp, "window_size": None, "position_unit": "level0"}
            return replace(cells, header=header.model_copy(update=sizes), coords=cells.coords / mpp)
        return cells


def _read_tissue(path: Path) -> Tissue:
    with open_hdf5(path) as file:
        header, (height, width) = check_hdf5(path, file, PrepHeader), file["mask"].shape
        step = max(max(width, height) // 1024, 1)
        thumbnail = (
            file["thumbnail"][()] if "thumbnail" in file else 255 - file["hematoxylin"][::step, ::step]
        )
        index = file["color_index"][()] if "color_index" in file and "color_jpeg" in file else None
        return Tissue(path, header, thumbnail, (width, height), index)


def _outlined(tissue: Tissue, maps: Sequence[LabelMap], side: int) -> Image:
    """Windows under a pixel wide show the tissue as well as the mask, which takes ten times as long."""
    size, frame = pictures.fitted(*tissue.size, side), pictures.slide_frame([], tissue.header)
    if maps and maps[0].header.cell_size * size[0] < frame.width:
        return pictures.outlined(
            tissue.thumbnail, pictures.label_image(maps[0], frame, size) != pictures.GLASS, size
        )
    with open_hdf5(tissue.path) as file:
        step = max(max(tissue.size) // side, 1)
        return pictures.outlined(tissue.thumbnail, file["mask"][::step, ::step] > 0, size)


def _read_features(path: Path) -> tuple[SlideFeaturesHeader, str]:
    features = read_slide_features(path)
    return features.header.model_copy(update={"blocks": {}}), features.slide_id


def _um_per_unit(cells: LabelMap, branch: Branch) -> float | None:
    if cells.header.position_unit == "um":
        return 1
    window_um = branch.codebook.header.recipe.window_um
    return window_um / (cells.header.window_size or cells.header.cell_size) if window_um else None


def _read_slide(
    files: tuple[str, Paths], branches: Sequence[Branch], scorers: _Scorers, total: int
) -> SlideRecord:
    record, maps, ids, um = SlideRecord(*files), {}, [], None
    with_map = total <= _MOST_SHOWN_LARGE
    side = 400 if with_map else int(np.clip((budget.THUMBNAIL_PIXELS / total) ** 0.5, 24, 240))
    tissue = record.read("prep.h5", 0, PrepHeader, _read_tissue)
    record.prep, tissue = (
        (tissue.header, tissue if tissue.thumbnail.size else None) if tissue else (None, None)
    )
    if nuclei := record.read("nuclei.parquet", 0, SlideFeaturesHeader, _read_features):
        record.nuclei = nuclei[0]
        ids.append(nuclei[1])
    if qc := record.read("nuclei-qc.h5", 0, NucleiQcHeader, read_nuclei_qc):
        record.nuclei_counts = qc.counts
    for book in range(len(branches) or 1):
        own_id = branches[book].codebook.header.codebook_id if branches else ""
        gallery = record.read("gallery.h5", book, GalleryHeader, read_gallery)
        if gallery and gallery.header.codebook_id == own_id:
            record.galleries[book] = gallery
        cells = record.label_map(book)
        if cells and cells.header.codebook_id == own_id and len(cells.labels):
            record.counts[book] = np.bincount(cells.labels, minlength=cells.header.codewords)
            record.namings[book] = cells.header.naming
            scorer = scorers.of(book, cells.header.naming)
            maps[book] = cells, scorer(cells) if scorer.has_terms else None
            um = um or _um_per_unit(cells, branches[book])
            ids.append(cells.header.slide_id)
            if cells.header.quality:  # which spares opening the features
                record.recoded[book] = cells.header
                continue
        features = record.read("features.parquet", book, SlideFeaturesHeader, _read_features)
        if features and features[0].family_id.startswith(own_id):
            record.recoded[book] = features[0]
            if naming := features[0].parameters.get("naming"):  # descriptors without positions have no map
                record.namings[book] = Naming.model_validate(naming)
            ids.append(features[1])
    record.slide_id = record.prep.slide_id if record.prep else next(filter(None, ids), record.slide_id)
    if not (tissue or maps):
        return record
    um = record.prep.mpp_level0 if record.prep else um
    try:
        record.view = slide_view(tissue, maps, um, total)
    except InputError:  # damaged colour leaves the thumbnail
        record.view = slide_view(tissue and replace(tissue, colour_index=None), maps, um, total)
    windows = [cells for cells, _ in maps.values()]
    outlined = (
        record.read("prep.h5", 0, PrepHeader, lambda _: _outlined(tissue, windows, side)) if tissue else None
    )
    views = [outlined] if outlined else []
    for book, (cells, _) in list(maps.items())[: with_map or not views]:
        colours = branches[book].named(cells.header.naming).colours
        views.append(pictures.painted_map(cells, colours, pictures.slide_frame([cells], record.prep), side))
    if views:
        sheet = pictures.side_by_side(views)
        record.thumbnail = pictures.jpeg(sheet, 72 if outlined else 50), sheet.size
    return record


def reading_slides(
    root: Path, branches: Sequence[Branch], score: Slopes | None
) -> AbstractContextManager[Callable[[], list[SlideRecord]]]:
    """In the order of their files' names. One whose files are all damaged has nothing but faults."""
    wanted = [(root, suffix, 0) for suffix in _OF_THE_SLIDE]
    for book, folder in enumerate([branch.folder for branch in branches] or [root]):
        wanted += [(folder, suffix, book) for suffix in _OF_A_CODEBOOK]
    found: dict[str, Paths] = defaultdict(dict)
    for folder, suffix, book in wanted:
        for path in [*folder.glob(f"[!.]*.{suffix}"), *folder.glob(f"slides/[!.]*.{suffix}")]:
            found[path.name.removesuffix(f".{suffix}")][suffix, book] = path
    read = partial(
        _read_slide, branches=branches, scorers=_Scorers(branches, score or _NO_SCORE), total=len(found)
    )
    # h5py runs one thread at a time, so only processes help.
    return begun(read, sorted(found.items()), min(thread_count() - 1, len(found) // _SLIDES_PER_PROCESS))
