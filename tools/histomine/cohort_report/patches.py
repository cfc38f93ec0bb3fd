"""Real tissue for the codewords, cut from the colour that the prep files keep."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice

import numpy as np
from PIL import Image

from histomine.cohort_report import pictures
from histomine.cohort_report.pictures import Frame, Pixels
from histomine.cohort_report.slide_records import SlideRecord
from histomine.shared.palette import Rgb
from histomine.shared.slides.color_tiles import read_color
from histomine_schemas.codebook import Codebook
from histomine_schemas.errors import InputError
from histomine_schemas.label_map import LabelMap, read_label_map

WINDOWS_SHOWN = 4
REGION_PX = 512
_WINDOW_PX = 96
_LARGEST_WINDOW_PX = 1024
_UNCHOSEN = (225, 227, 230)

Window = tuple[SlideRecord, Frame]


def _colour(slide: SlideRecord, frame: Frame) -> Pixels | None:
    if slide.prep:
        scale = slide.prep.mpp_level0 / slide.prep.mpp
        x, y = np.rint(np.subtract(frame[:2], slide.prep.origin_level0) * scale).astype(int).tolist()
        side = int(np.clip(round(frame.width * scale), 1, _LARGEST_WINDOW_PX))
        with suppress(InputError):  # another window stands in for a damaged one
            return read_color(slide.files["prep.h5"], x, y, side, side)
    return None


class Gallery:
    """The codebook's own exemplars where their slides are here; else windows from the label maps."""

    def __init__(self, codebook: Codebook, slides: dict[str, SlideRecord]) -> None:
        self._exemplars = dict(enumerate(codebook.header.exemplars))
        self._slides = {name: slide for name, slide in slides.items() if slide.prep}
        self._maps: dict[str, LabelMap] = {}

    def _map(self, slide: SlideRecord) -> LabelMap:
        if slide.slide_id not in self._maps:
            self._maps[slide.slide_id] = read_label_map(slide.files["map.h5"])
        return self._maps[slide.slide_id]

    def _nearest(self, codeword: int) -> Iterator[Window]:
        for exemplar in self._exemplars.get(codeword, ()):
            slide = self._slides.get(exemplar.slide_id)
            if not slide or not exemplar.size or exemplar.unit != "level0":
                continue
            if "map.h5" in slide.files:  # a codebook from another study may name another slide by this id
                cells = self._map(slide)
                offsets = cells.coords[cells.labels == codeword] - (exemplar.x, exemplar.y)
                if not (np.abs(offsets) < exemplar.size / 4).all(axis=1).any():
                    continue
            yield slide, Frame(exemplar.x, exemplar.y, exemplar.size, exemplar.size)

    def _assigned(self, codeword: int) -> Iterator[Window]:
        counts = {
            name: slide.codeword_counts[codeword]
            for name, slide in self._slides.items()
            if slide.codeword_counts is not None and slide.codeword_counts[codeword]
        }
        richest = sorted(counts, key=lambda name: -counts[name])[:WINDOWS_SHOWN]
        for name in richest:
            cells = self._map(self._slides[name])
            size, corners = cells.header.cell_size, cells.coords[cells.labels == codeword]
            distance = np.hypot(*(corners - pictures.densest(corners, 4 * size)).T)
            if cells.header.position_unit == "level0":
                for x, y in corners[np.argsort(distance, kind="stable")[: -(-WINDOWS_SHOWN // len(richest))]]:
                    yield self._slides[name], Frame(x, y, size, size)

    def picture(self, codeword: int) -> Image.Image | None:
        def distinct_windows() -> Iterator[Image.Image]:
            seen = set()
            for slide, frame in chain(self._nearest(codeword), self._assigned(codeword)):
                place = slide.slide_id, frame.x, frame.y
                if place not in seen and (rgb := _colour(slide, frame)) is not None:
                    seen.add(place)
                    yield Image.fromarray(rgb).resize((_WINDOW_PX, _WINDOW_PX), Image.Resampling.BICUBIC)

        windows = list(islice(distinct_windows(), WINDOWS_SHOWN))
        return pictures.side_by_side(windows, columns=2, gap=2) if windows else None


def prognostic_region(slide: SlideRecord, colours: dict[int, Rgb]) -> tuple[Image.Image, float | None]:
    """Where these codewords are densest, and its side in mm. Without colour: the whole map, and None."""
    cells = read_label_map(slide.files["map.h5"])
    whole = pictures.slide_frame(cells, slide.prep)
    if slide.prep and cells.header.position_unit == "level0":
        chosen = np.isin(cells.labels, list(colours))
        side = min(REGION_PX * slide.prep.mpp / slide.prep.mpp_level0, max(whole[2:]))
        middle = pictures.densest(cells.coords[chosen] if chosen.any() else cells.coords, side)
        corner = middle + (cells.header.cell_size - side) / 2
        x, y = np.maximum(np.minimum(corner, np.add(whole[:2], whole[2:]) - side), whole[:2])
        if (rgb := _colour(slide, frame := Frame(x, y, side, side))) is not None:
            labels = pictures.label_image(cells, frame, (len(rgb), len(rgb)))
            return pictures.spotlight(rgb, labels, colours), len(rgb) * slide.prep.mpp / 1000
    palette = [colours.get(codeword, _UNCHOSEN) for codeword in range(cells.header.codewords)]
    return pictures.painted_map(cells, palette, whole, REGION_PX), None
