"""Slide quality: failures, masks, scale, fit to the codebook and nuclei outlines."""

import io
import math
from collections import Counter
from contextlib import suppress

import numpy as np
from pandas import DataFrame
from PIL import Image

from histomine.cohort_report.blocks import Finding, Picture, Plate, Section, Table
from histomine.cohort_report.references import ZHONG
from histomine.cohort_report.results import Results
from histomine.cohort_report.slide_records import SlideRecord
from histomine.cohort_report.slide_set import SlideSet
from histomine.cohort_report.wording import number
from histomine.shared.phrases import counted, listing
from histomine_schemas.nuclei_qc import read_nuclei_qc

_RUIFROK = (
    "Ruifrok AC, Johnston DA. Quantification of histochemical staining by color deconvolution. "
    "Anal Quant Cytol Histol 2001;23:291."
)
_POOR_FIT = "fits the codebook badly"
_MOST_OUTLIERS = 0.1
_LARGEST_DISTANCE_RATIO = 2.0
_MOST_ARTEFACTS = 0.2
_FEWEST_WINDOWS = 50
_COARSE = 1.25
_NUCLEI_PICTURES = 6


def flags(slide: SlideRecord) -> list[str]:
    qualities = [header.quality for header in slide.recoded.values()]
    raised = {
        _POOR_FIT: any(
            each.get("outlier_share", 0) > _MOST_OUTLIERS
            or each.get("distance_ratio", 0) > _LARGEST_DISTANCE_RATIO
            for each in qualities
        ),
        # Another program's windows may be so large that a whole slide has only a few dozen.
        "little tissue": slide.prep
        and any(each.get("windows", math.inf) < _FEWEST_WINDOWS for each in qualities),
        "much ink or debris": slide.prep and slide.prep.artefact_share > _MOST_ARTEFACTS,
        "coarse scan": slide.prep and slide.prep.mpp_level0 > _COARSE * slide.prep.mpp,
    }
    return [flag for flag, is_raised in raised.items() if is_raised]


def _area(slide: SlideRecord) -> float | None:
    header = slide.prep or next(iter(slide.recoded.values()), slide.nuclei)
    return header.tissue_area_mm2 if header else None


def _table(study: SlideSet) -> Table:
    slides = sorted(study.records.values(), key=lambda slide: not flags(slide))
    quality = [next((each.quality for each in slide.recoded.values()), {}) for slide in slides]
    columns: dict[str, object] = {
        "slide": [slide.slide_id for slide in slides],
        "patient": [study.patient_of.get(slide.slide_id) for slide in slides],
        "tissue_mm2": list(map(_area, slides)),
        "um_per_px": [slide.prep and slide.prep.mpp_level0 for slide in slides],
        "scale_from": [slide.prep and ("user" if slide.prep.mpp_overridden else "file") for slide in slides],
        "artefact_share": [slide.prep and slide.prep.artefact_share for slide in slides],
        "windows": [int(each["windows"]) if "windows" in each else None for each in quality],
        **{key: [each.get(key) for each in quality] for key in ("outlier_share", "distance_ratio")},
        "nuclei": [
            None if slide.nuclei_counts is None else int(slide.nuclei_counts.sum()) for slide in slides
        ],
        "check": ["; ".join(flags(slide)) for slide in slides],
    }
    caption = (
        "Outlier share: windows further from their codeword than 99% of the training windows are. "
        "Distance ratio: the slide's distance from its codewords over that of the training windows. "
        f"A slide {_POOR_FIT} above {_MOST_OUTLIERS:g} or {_LARGEST_DISTANCE_RATIO:g}."
    )
    return Table("slides", "Each slide", caption * any(quality), columns)


def _thumbnails(slides: SlideSet) -> Plate:
    shown = []
    for name, slide in slides.records.items():
        if slide.thumbnail:
            notes = [] if (area := _area(slide)) is None else [f"{number(area)} mm²"]
            notes += [f"{number(slide.prep.mpp_level0)} µm/px"] if slide.prep else []
            shown.append(
                Picture(name, *slide.thumbnail, ", ".join(notes), flag="; ".join(flags(slide)), slide=name)
            )
    shown.sort(key=lambda picture: not picture.flag)
    caption = (
        "A click opens the slide. A dark line marks the analysed tissue, and any map in flat colours "
        "shows the codewords." + " Slides to check come first." * any(each.flag for each in shown)
    )
    return Plate(
        "slides", "The slides", caption, shown, 2 if len(shown) <= 10 else 3 if len(shown) <= 24 else 7
    )


def _nuclei(slides: SlideSet) -> Plate:
    counts = {
        name: slide.nuclei_counts.mean()
        for name, slide in slides.records.items()
        if slide.nuclei_counts is not None and len(slide.nuclei_counts)
    }
    ordered, shown = sorted(counts, key=lambda name: counts[name]), []
    for place in np.linspace(0, len(ordered) - 1, min(len(ordered), _NUCLEI_PICTURES)).round().astype(int):
        name = ordered[place]
        jpeg = read_nuclei_qc(slides.records[name].paths["nuclei-qc.h5", 0]).outlines_jpeg
        with suppress(OSError), Image.open(io.BytesIO(jpeg)) as image:
            shown.append(Picture(name, jpeg, image.size, f"{counts[name]:,.0f} nuclei a tile", slide=name))
    caption = "The middle of sampled tiles, from the slide with the fewest nuclei to the one with the most."
    columns = max(round(4 * shown[0].size[1] / shown[0].size[0]), 1) if shown else 1
    return Plate("nuclei", "Nuclei outlines", caption, shown, min(columns, 3))


def _failure_table(name: str, title: str, caption: str, failures: list[tuple[str, str, str]]) -> Table:
    return Table(name, title, caption, DataFrame(failures, columns=["slide", "step", "reason"]))


def _describe(section: Section, results: Results) -> None:
    if scale := results.sources.setting("wsi-prep", "working_mpp"):
        section.describe(
            f"H&E slides were read at {scale} µm per pixel. Tissue was separated from glass by a threshold "
            "adapted to each slide, and haematoxylin was extracted by colour deconvolution"
            + " and equalised locally" * (results.sources.setting("wsi-prep", "clahe_clip") != "0")
            + ".",
            _RUIFROK,
        )
    tiles, side, scale = (
        results.sources.setting("nuclei-desc", name) for name in ("tiles", "tile_px", "tile_mpp")
    )
    if tiles:
        section.describe(
            "CellProfiler-style measures of nuclei, cytoplasm and cells were averaged over random tiles "
            f"(up to {tiles} per slide) of {side} pixels at {scale} µm per pixel.",
            ZHONG,
        )


def slides_section(results: Results, slides: SlideSet) -> Section:
    section = Section("slides", "Slides", shows_outcome=False)
    _describe(section, results)
    failures = [
        (each.slide_id, each.tool, each.reason) for each in results.failures if each.slide_id is not None
    ]
    # A slide that lacks only these is still in the analyses.
    no_nuclei, no_gallery = (
        [each for each in failures if each[1] == tool] for tool in ("nuclei-desc", "gallery-cut")
    )
    failed = [each for each in failures if each[1] not in ("nuclei-desc", "gallery-cut")]
    unshown = [*no_gallery, *((slide, "cohort-report", reason) for slide, reason in slides.faults)]
    section.add(
        _failure_table("failed-slides", "Failed slides", "Each lacks the features of that step.", failed),
        _thumbnails(slides),
        _table(slides),
        _failure_table("no-nuclei", "Slides without nuclei features", "", no_nuclei),
        _failure_table("not-shown", "Slides that cannot be shown in full", "", unshown),
        _nuclei(slides),
    )
    for group, what in (
        (failed, "failed"),
        (no_nuclei, "gave no nuclei features"),
        (unshown, "cannot be shown in full"),
    ):
        if names := list(dict.fromkeys(slide for slide, _, _ in group)):
            section.cautions.append(f"{counted(len(names), 'slide')} {what}: {listing(names, 3)}.")
    if names := [slide for slide, _, _ in failed]:
        section.describe(f"{counted(len(set(names)), 'slide')} could not be processed.")
    if flagged := {name: raised for name, slide in slides.records.items() if (raised := flags(slide))}:
        kinds = Counter(flag for raised in flagged.values() for flag in raised)
        reasons = "; ".join(
            f"{flag}: {many:,}" if len(kinds) > 1 else flag for flag, many in kinds.most_common()
        )
        section.cautions.append(
            f"{counted(len(flagged), 'slide')} to check ({reasons}): {listing(flagged, 2)}."
        )
    areas = [area for slide in slides.records.values() if (area := _area(slide)) is not None]
    if slides.records and not results.cohort:
        evidence = f"Tissue per slide: {number(min(areas))} to {number(max(areas))} mm²." if areas else ""
        section.findings.append(Finding(f"{counted(len(slides.records), 'slide')} could be read.", evidence))
    return section
