"""What the report keeps of each slide: headers, counts and one small picture, never the large arrays."""

import multiprocessing
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from itertools import repeat
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image

from histomine import __version__
from histomine.cohort_report import pictures
from histomine.cohort_report.blocks import Picture
from histomine.shared.command.threads import thread_count
from histomine.shared.palette import codeword_colours
from histomine_schemas.codebook import Codebook
from histomine_schemas.errors import InputError
from histomine_schemas.failure import Failure
from histomine_schemas.hdf5 import check_hdf5, open_hdf5
from histomine_schemas.header import parse_header
from histomine_schemas.label_map import read_label_map
from histomine_schemas.nuclei_qc import read_nuclei_qc
from histomine_schemas.parquet import header_text, open_parquet, read_table
from histomine_schemas.prep import PrepHeader
from histomine_schemas.slide_features import SlideFeaturesHeader

_SUFFIXES = ("prep.h5", "map.h5", "features.parquet", "nuclei.parquet", "nuclei-qc.h5")
_PIXELS_FOR_ALL_THUMBNAILS = 25e6
_MOST_SHOWN_LARGE = 24
_SLIDES_PER_PROCESS = 100


@dataclass
class SlideRecord:
    slide_id: str
    files: dict[str, Path] = field(default_factory=dict)
    """By suffix; only those that could be read and, for a map, that belong to the codebook."""
    prep: PrepHeader | None = None
    features: SlideFeaturesHeader | None = None
    nuclei: SlideFeaturesHeader | None = None
    nuclei_counts: NDArray[np.int64] | None = None
    codeword_counts: NDArray[np.intp] | None = None
    thumbnail: Picture | None = None


def _outlined_thumbnail(path: Path, side: int) -> tuple[PrepHeader, Image | None]:
    with open_hdf5(path) as file:
        header = check_hdf5(path, file, PrepHeader)
        if not file["mask"].size:
            return header, None
        step = max(max(file["mask"].shape) // side, 1)
        sampled = np.s_[::step, ::step]
        source = file["thumbnail"][()] if "thumbnail" in file else 255 - file["hematoxylin"][sampled]
        return header, pictures.outlined(source, file["mask"][sampled], side)


def _read_slide(
    stem: str, paths: dict[str, Path], codebook: Codebook | None, total: int
) -> tuple[SlideRecord, list[Failure]]:
    record, faults, views = SlideRecord(stem), [], []
    with_map = total <= _MOST_SHOWN_LARGE
    side = 400 if with_map else int(np.clip((_PIXELS_FOR_ALL_THUMBNAILS / total) ** 0.5, 48, 240))
    for suffix, path in paths.items():
        try:
            if suffix == "prep.h5":
                record.prep, view = _outlined_thumbnail(path, side)
                record.slide_id = record.prep.slide_id
                views += [view] if view else []
            elif suffix == "map.h5":
                cells = read_label_map(path)
                if not codebook or cells.header.codebook_id != codebook.header.codebook_id:
                    continue
                record.codeword_counts = np.bincount(cells.labels, minlength=len(codebook.centers))
                if len(cells.labels) and (with_map or not views):
                    frame = pictures.slide_frame(cells, record.prep)
                    views.append(pictures.painted_map(cells, codeword_colours(codebook.group), frame, side))
            elif suffix == "nuclei-qc.h5":
                record.nuclei_counts = read_nuclei_qc(path).counts
            else:
                with open_parquet(path) as file:
                    header = parse_header(path, header_text(file), SlideFeaturesHeader)
                if not record.prep:
                    ids = read_table(path, SlideFeaturesHeader, ["slide_id"])[1]["slide_id"]
                    record.slide_id = next(iter(ids), stem)
                setattr(record, suffix.removesuffix(".parquet"), header)
            record.files[suffix] = path
        except InputError as error:
            faults.append(f"{path.name}: {error.cause}")
    if views:
        record.thumbnail = pictures.encoded(record.slide_id, pictures.side_by_side(views), quality=72)
    made_by = {"tool": "cohort-report", "tool_version": __version__, "slide_id": record.slide_id}
    return record, [Failure.model_validate(made_by | {"reason": fault}) for fault in faults]


def read_slides(root: Path, codebook: Codebook | None) -> tuple[dict[str, SlideRecord], list[Failure]]:
    """Records by slide id, and a failure for each file that cannot be read."""
    found: dict[str, dict[str, Path]] = defaultdict(dict)
    for suffix in _SUFFIXES:
        for path in [*root.glob(f"[!.]*.{suffix}"), *root.glob(f"slides/[!.]*.{suffix}")]:
            found[path.name.removesuffix(f".{suffix}")][suffix] = path
    stems = sorted(found)
    jobs = stems, [found[stem] for stem in stems], repeat(codebook), repeat(len(stems))
    # h5py runs one thread at a time, so only processes help; a daemon, such as the runner's, may start none.
    processes = min(thread_count(), len(stems) // _SLIDES_PER_PROCESS)
    if processes > 1 and not multiprocessing.current_process().daemon:
        with ProcessPoolExecutor(processes, multiprocessing.get_context("spawn")) as pool:
            slides = list(pool.map(_read_slide, *jobs, chunksize=10))
    else:
        slides = list(map(_read_slide, *jobs))
    records = {record.slide_id: record for record, _ in slides if record.files}
    return records, [failure for _, failures in slides for failure in failures]
