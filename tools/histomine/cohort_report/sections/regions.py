"""Tissue with the score's leading codewords in colour, for the patients at both ends of the score."""

from collections.abc import Iterator

import numpy as np
from pandas import DataFrame
from PIL.Image import Image

from histomine.cohort_report import pictures
from histomine.cohort_report.blocks import Picture, Plate
from histomine.cohort_report.galleries import colour_of
from histomine.cohort_report.pictures import Frame
from histomine.cohort_report.results import Results
from histomine.cohort_report.sections.score_parts import leading_codewords, score_holds
from histomine.cohort_report.slide_records import SlideRecord
from histomine.cohort_report.slide_set import SlideSet
from histomine.shared.palette import Rgb
from histomine_schemas.codewords import prefixed
from histomine_schemas.label_map import LabelMap
from histomine_schemas.survival_tables import ScoresHeader

_PATIENTS_A_SIDE = 3
_REGION_PX = 512
_UNCHOSEN = (225, 227, 230)


def _region(slide: SlideRecord, cells: LabelMap, colours: dict[int, Rgb]) -> tuple[Image, str]:
    """Where these codewords are densest, and its width in words. Without colour: the whole map."""
    whole = pictures.slide_frame([cells], slide.prep)
    if slide.prep:
        chosen = np.isin(cells.labels, list(colours))
        side = min(_REGION_PX * slide.prep.mpp / slide.prep.mpp_level0, max(whole[2:]))
        middle = pictures.densest(cells.coords[chosen] if chosen.any() else cells.coords, side)
        corner = middle + (cells.header.cell_size - side) / 2
        x, y = np.maximum(np.minimum(corner, np.add(whole[:2], whole[2:]) - side), whole[:2])
        if (rgb := colour_of(slide, frame := Frame(x, y, side, side))) is not None:
            labels = pictures.label_image(cells, frame, (len(rgb), len(rgb)))
            return pictures.spotlight(rgb, labels, colours), f"{len(rgb) * slide.prep.mpp / 1000:.1f} mm wide"
    palette = [colours.get(row, _UNCHOSEN) for row in range(cells.header.codewords)]
    return pictures.painted_map(cells, palette, whole, _REGION_PX), "whole slide"


def _pictures(slides: SlideSet, book: int, scores: DataFrame, colours: dict[int, Rgb]) -> Iterator[Picture]:
    mapped = sorted(
        (each for each in slides.records.values() if book in each.counts),
        key=lambda each: each.counts[book].sum(),
    )
    largest = {slides.patient_of.get(slide.slide_id): slide for slide in mapped}
    known = scores[scores["patient_id"].isin(largest)].dropna(subset="image")
    ranked = known.sort_values("image", ascending=False, kind="stable")[["patient_id", "image"]].to_numpy()
    many = min(_PATIENTS_A_SIDE, len(ranked) // 2)
    for side, chosen in (("High", ranked[:many]), ("Low", ranked[::-1][:many])):
        for patient, value in chosen:
            if cells := (slide := largest[patient]).label_map(book):
                image, width = _region(slide, cells, colours)
                note = f"{slides.title(slide.slide_id)}, {width}"
                yield Picture(
                    f"{side} score: {value:+.2f}",
                    pictures.jpeg(image, 80),
                    image.size,
                    note,
                    slide=slide.slide_id,
                )


def regions_plate(results: Results, slides: SlideSet, book: int) -> Plate | None:
    folder, branch = results.folder("survival"), slides.branches[book]
    signs = leading_codewords(results, branch)
    if not signs or (scores := folder.table(ScoresHeader.FILE, ScoresHeader)) is None:
        return None
    colours = {
        row: colour for row, colour in enumerate(branch.colours) if branch.naming.targets[row] in signs
    }
    shown = list(_pictures(slides, book, scores, colours))
    key = {
        f"{branch.titles[row]}: {'higher' if sign > 0 else 'lower'} risk": pictures.hex_colour(colours[row])
        for row, sign in signs.items()
        if row in colours
    }
    caption = (
        "The score's leading codewords keep their colour, and the rest is faded. Top: the patients with the "
        "highest held-out scores. Bottom: the lowest. Each region is where these codewords are densest."
    )
    if not score_holds(results):
        caption += " The score did not validate, so they may be chance picks."
    name = prefixed(branch.name, "prognostic-regions")
    return Plate(name, "Where the prognostic codewords lie", caption, shown, max(len(shown) // 2, 1), key)
