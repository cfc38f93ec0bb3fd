"""Tissue with the prognostic codewords in colour, for the patients at both ends of the image score."""

from collections.abc import Iterator

import numpy as np
from pandas import DataFrame

from histomine.cohort_report import pictures
from histomine.cohort_report.blocks import Picture, Plate
from histomine.cohort_report.patches import prognostic_region
from histomine.cohort_report.results import Results
from histomine.cohort_report.slide_records import SlideRecord
from histomine.cohort_report.wording import codeword_of, is_significant
from histomine.shared.palette import GROUP_COLOURS, Rgb
from histomine.shared.phrases import listing
from histomine_schemas.survival import SurvivalSummary
from histomine_schemas.survival_tables import ScoresHeader

_PATIENTS_A_SIDE = 3
_EDGES = {1: ("Higher risk", GROUP_COLOURS[1]), -1: ("Lower risk", GROUP_COLOURS[4])}


def _signs(features: list[tuple[str, int]]) -> dict[str, int]:
    """By codeword, the sign of the first of its features."""
    signs: dict[str, int] = {}
    for feature, sign in features:
        if codeword := codeword_of(feature):
            signs.setdefault(codeword, sign)
    return signs


def _summary(results: Results) -> SurvivalSummary | None:
    return results.folder("survival").document("summary.json", SurvivalSummary)


def score_codewords(results: Results) -> dict[str, int]:
    summary = _summary(results)
    return _signs([(each.feature, each.sign) for each in summary.features]) if summary else {}


def _largest_slide(results: Results, patient: str) -> SlideRecord | None:
    own = map(results.slides.get, results.cohort.header.slides.get(patient, ()) if results.cohort else ())
    mapped = [
        (slide.codeword_counts.sum(), slide) for slide in own if slide and slide.codeword_counts is not None
    ]
    return max(mapped, key=lambda pair: pair[0])[1] if mapped else None


def _tiles(results: Results, scores: DataFrame, colours: dict[int, Rgb]) -> Iterator[Picture]:
    values = scores.get("image_apparent", scores["image"]).to_numpy()
    ranked = [
        (values[row], slide)
        for row in np.argsort(-values, kind="stable")
        if (slide := _largest_slide(results, scores["patient_id"][row]))
    ]
    many = min(_PATIENTS_A_SIDE, len(ranked) // 2)
    for side, chosen in (("High", ranked[:many]), ("Low", ranked[::-1][:many])):
        for value, slide in chosen:
            image, side_mm = prognostic_region(slide, colours)
            note = f"{slide.slide_id}, " + (f"{side_mm:.1f} mm wide" if side_mm else "whole slide")
            yield pictures.encoded(f"{side} score: {value:+.2f}", image, note=note)


def regions_plate(results: Results) -> Plate | None:
    summary, signs = _summary(results), score_codewords(results)
    scores = results.folder("survival").table("scores.parquet", ScoresHeader)
    if not (summary and signs) or scores is None:
        return None
    colours = {int(codeword[1:]) - 1: _EDGES[sign][1] for codeword, sign in signs.items()}
    tiles = list(_tiles(results, scores, colours))
    key = {
        f"{words}: {listing(members, 9)}": pictures.hex_colour(colour)
        for direction, (words, colour) in _EDGES.items()
        if (members := [codeword for codeword, sign in signs.items() if sign == direction])
    }
    caption = (
        "The codewords of the score are in colour, marked by the direction of their best feature, and the "
        "rest is faded. Top: the patients with the highest scores. Bottom: the lowest. Each region is where "
        "these codewords are densest."
    )
    if not is_significant(summary.image_score.p):
        caption += " The score did not validate, so they may be chance picks."
    return Plate(
        "prognostic-regions", "Where the prognostic codewords lie", caption, tiles, len(tiles) // 2, key
    )
