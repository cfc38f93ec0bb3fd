"""Examples of each codeword: as `gallery-cut` cut them or, failing that, from the prep files' colour."""

import io
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np
from PIL import Image

from histomine.cohort_report import pictures
from histomine.cohort_report.pictures import Frame, Pixels
from histomine.cohort_report.slide_records import SlideRecord
from histomine.cohort_report.slide_set import SlideSet
from histomine.shared.slides.color_tiles import read_color
from histomine_schemas.errors import InputError

MOST_EXAMPLES = 16
_MOST_FROM_PREP = 8
_LARGEST_PX = 1024


class Example(NamedTuple):
    slide: str
    frame: Frame
    """Of the window and its surroundings, in level-0 pixels."""
    margin: float
    """The surroundings on each side, as a share of the picture's side."""
    mpp: float
    jpeg: bytes

    def image(self, side: int, *, window_only: bool = False) -> Image.Image:
        with Image.open(io.BytesIO(self.jpeg)) as image:
            wanted = round(side / (1 - 2 * self.margin * window_only))
            image.draft("RGB", (wanted, wanted))
            near, far = (image.width * edge for edge in (self.margin, 1 - self.margin))
            box = (near, near, far, far) if window_only else None
            return image.resize((side, side), Image.Resampling.BICUBIC, box)


def colour_of(slide: SlideRecord, frame: Frame) -> Pixels | None:
    if slide.prep:
        scale = slide.prep.mpp_level0 / slide.prep.mpp
        x, y = np.rint(np.subtract(frame[:2], slide.prep.origin_level0) * scale).astype(int).tolist()
        side = int(np.clip(round(frame.width * scale), 1, _LARGEST_PX))
        with suppress(InputError):  # another window stands in for a damaged one
            return read_color(slide.paths["prep.h5", 0], x, y, side, side)
    return None


class Galleries:
    def __init__(self, slides: SlideSet, book: int) -> None:
        self._slides, self._book = slides, book
        self._map = lru_cache(32)(lambda name: slides.records[name].label_map(book))
        self._cut: dict[int, list[tuple[float, Example]]] = {}
        for name, slide in slides.records.items():
            if gallery := slide.galleries.get(book):
                header = gallery.header
                per_px = header.mpp / ((slide.view and slide.view.um) or header.mpp)
                margin, side = header.margin_px * per_px, (header.window_px + 2 * header.margin_px) * per_px
                for each, jpeg in zip(header.examples, gallery.jpegs, strict=True):
                    frame = Frame(each.x_level0 - margin, each.y_level0 - margin, side, side)
                    example = Example(name, frame, margin / side, header.mpp, jpeg)
                    self._cut.setdefault(each.codeword, []).append((each.distance or 0, example))

    def _nearest(self, row: int) -> Iterator[tuple[str, float, float, float]]:
        exemplars = self._slides.branches[self._book].codebook.header.exemplars
        for each in exemplars[row] if row < len(exemplars) else ():
            slide = self._slides.records.get(each.slide_id)
            if not (slide and slide.prep and each.size and each.unit == "level0"):
                continue
            if self._book in slide.counts and (cells := self._map(each.slide_id)):
                # A codebook from another study may name another slide by this id.
                offsets = cells.coords[cells.labels == row] - (each.x, each.y)
                if not (np.abs(offsets) < each.size / 4).all(axis=1).any():
                    continue
            yield each.slide_id, each.x, each.y, each.size

    def _assigned(self, row: int) -> Iterator[tuple[str, float, float, float]]:
        counts = {
            name: slide.counts[self._book][row]
            for name, slide in self._slides.records.items()
            if slide.prep and self._book in slide.counts and slide.counts[self._book][row]
        }
        richest = sorted(counts, key=lambda name: -counts[name])[:_MOST_FROM_PREP]
        for name in richest:
            if cells := self._map(name):
                corners, each = cells.coords[cells.labels == row], -(-_MOST_FROM_PREP // len(richest))
                for x, y in corners[((np.arange(each) + 0.5) * len(corners) / each).astype(int)].tolist():
                    yield name, x, y, cells.header.cell_size

    def _in_turns(self, slides: list[str]) -> list[int]:
        """An order in which no patient comes twice before each has come once."""
        seen, turns = Counter[str](), []
        for slide in slides:
            seen[patient := self._slides.patient_of.get(slide, slide)] += 1
            turns.append(seen[patient])
        return sorted(range(len(slides)), key=turns.__getitem__)

    def _from_prep(self, row: int) -> Iterator[Example]:
        windows = list(dict.fromkeys(chain(self._nearest(row), self._assigned(row))))
        for place in self._in_turns([name for name, *_ in windows])[:_MOST_FROM_PREP]:
            name, x, y, size = windows[place]
            slide, frame = self._slides.records[name], Frame(x - size / 2, y - size / 2, 2 * size, 2 * size)
            if slide.prep and (rgb := colour_of(slide, frame)) is not None:
                yield Example(name, frame, 0.25, slide.prep.mpp, pictures.jpeg(Image.fromarray(rgb), 92))

    def examples(self, row: int) -> list[Example]:
        """The most typical first, from as many patients as possible."""
        cut = [example for _, example in sorted(self._cut.get(row, []))]
        chosen = [cut[place] for place in self._in_turns([each.slide for each in cut])[:MOST_EXAMPLES]]
        return chosen or list(self._from_prep(row))
