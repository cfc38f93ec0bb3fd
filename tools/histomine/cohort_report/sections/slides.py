"""Slide quality: failures, masks, scale, fit to the codebook and nuclei outlines."""

import io
import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np
from PIL import Image

from histomine.cohort_report.blocks import Finding, Picture, Plate, Section, Table
from histomine.cohort_report.references import ZHONG
from histomine.cohort_report.results import Results
from histomine.cohort_report.slide_records import SlideRecord
from histomine.cohort_report.wording import number
from histomine.shared.phrases import counted, listing
from histomine_schemas.failure import Failure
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


def _flags(slide: SlideRecord) -> Iterator[str]:
    quality = slide.features.quality if slide.features else {}
    if (
        quality.get("outlier_share", 0) > _MOST_OUTLIERS
        or quality.get("distance_ratio", 0) > _LARGEST_DISTANCE_RATIO
    ):
        yield _POOR_FIT
    if quality.get("windows", math.inf) < _FEWEST_WINDOWS:
        yield "little tissue"
    if slide.prep and slide.prep.artefact_share > _MOST_ARTEFACTS:
        yield "much ink or debris"
    if slide.prep and slide.prep.mpp_level0 > _COARSE * slide.prep.mpp:
        yield "coarse scan"


def _area(slide: SlideRecord) -> float | None:
    header = slide.prep or slide.features or slide.nuclei
    return header.tissue_area_mm2 if header else None


def _table(results: Results, flags: dict[str, str]) -> Table:
    slides = list(results.slides.values())
    patients = {slide.slide_id: slide.patient_id for slide in results.plan.slides} if results.plan else {}
    if results.cohort:
        patients |= {slide: patient for patient, own in results.cohort.header.slides.items() for slide in own}
    quality = [slide.features.quality if slide.features else {} for slide in slides]
    columns: dict[str, object] = {
        "slide": list(results.slides),
        "patient": [patients.get(name) for name in results.slides],
        "tissue_mm2": list(map(_area, slides)),
        "um_per_px": [slide.prep and slide.prep.mpp_level0 for slide in slides],
        "scale_from": [slide.prep and ("user" if slide.prep.mpp_overridden else "file") for slide in slides],
        "artefact_share": [slide.prep and slide.prep.artefact_share for slide in slides],
        "windows": [int(each["windows"]) if "windows" in each else None for each in quality],
        **{key: [each.get(key) for each in quality] for key in ("outlier_share", "distance_ratio")},
        "nuclei": [
            None if slide.nuclei_counts is None else int(slide.nuclei_counts.sum()) for slide in slides
        ],
        "check": list(flags.values()),
    }
    caption = (
        "Outlier share: windows further from their codeword than 99% of the training windows are. "
        "Distance ratio: the slide's distance from its codewords over that of the training windows. "
        f"A slide {_POOR_FIT} above {_MOST_OUTLIERS:g} or {_LARGEST_DISTANCE_RATIO:g}."
    )
    return Table("slides", "Each slide", caption * any(quality), columns)


def _thumbnails(results: Results, flags: dict[str, str]) -> Plate:
    tiles = []
    for name, slide in results.slides.items():
        if slide.thumbnail:
            notes = [] if (area := _area(slide)) is None else [f"{number(area)} mm²"]
            notes += [f"{slide.prep.mpp_level0:.3g} µm/px"] if slide.prep else []
            tiles.append(replace(slide.thumbnail, note=", ".join(notes), flag=flags[name]))
    caption = (
        "A dark line marks the tissue that was analysed. Any map in flat colours shows the codewords."
        + " Slides to check come first." * any(flags.values())
    )
    tiles.sort(key=lambda tile: not tile.flag)
    return Plate(
        "slides", "The slides", caption, tiles, 2 if len(tiles) <= 10 else 3 if len(tiles) <= 24 else 7
    )


def _nuclei(results: Results) -> Plate:
    counts = {
        name: slide.nuclei_counts.mean()
        for name, slide in results.slides.items()
        if slide.nuclei_counts is not None and len(slide.nuclei_counts)
    }
    ordered, tiles = sorted(counts, key=lambda name: counts[name]), []
    for place in np.linspace(0, len(ordered) - 1, min(len(ordered), _NUCLEI_PICTURES)).round().astype(int):
        name = ordered[place]
        jpeg = read_nuclei_qc(results.slides[name].files["nuclei-qc.h5"]).outlines_jpeg
        with suppress(OSError), Image.open(io.BytesIO(jpeg)) as image:
            tiles.append(Picture(name, jpeg, image.size, f"{counts[name]:,.0f} nuclei a tile"))
    caption = "The middle of sampled tiles, from the slide with the fewest nuclei to the one with the most."
    columns = max(round(4 * tiles[0].size[1] / tiles[0].size[0]), 1) if tiles else 1
    return Plate("nuclei", "Nuclei outlines", caption, tiles, min(columns, 3))


def _failure_table(name: str, title: str, caption: str, failures: list[Failure]) -> Table:
    columns: dict[str, object] = {
        "slide": [failure.slide_id for failure in failures],
        "step": [failure.tool for failure in failures],
        "reason": [failure.reason for failure in failures],
    }
    return Table(name, title, caption, columns)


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


def slides_section(results: Results) -> Section:
    section = Section("slides", "Slides")
    _describe(section, results)
    failures = [failure for failure in results.failures if failure.slide_id is not None]
    failed = [failure for failure in failures if failure.tool != "nuclei-desc"]
    no_nuclei = [failure for failure in failures if failure.tool == "nuclei-desc"]
    flags = {name: "; ".join(_flags(slide)) for name, slide in results.slides.items()}
    section.add(
        _failure_table("failed-slides", "Failed slides", "These slides are in no analysis.", failed),
        _thumbnails(results, flags),
        _table(results, flags),
        _failure_table("no-nuclei", "Slides without nuclei features", "", no_nuclei),
        _nuclei(results),
    )
    for group, what in ((failed, "failed"), (no_nuclei, "gave no nuclei features")):
        if names := [str(failure.slide_id) for failure in group]:
            section.cautions.append(f"{counted(len(names), 'slide')} {what}: {listing(names, 3)}.")
    if poor := [name for name, flag in flags.items() if _POOR_FIT in flag]:
        section.cautions.append(f"The codebook fits {counted(len(poor), 'slide')} badly: {listing(poor, 3)}.")
    areas = [area for slide in results.slides.values() if (area := _area(slide)) is not None]
    if results.slides and not results.cohort:
        evidence = f"Tissue per slide: {number(min(areas))} to {number(max(areas))} mm²." if areas else ""
        section.findings.append(Finding(f"{counted(len(results.slides), 'slide')} could be read.", evidence))
    return section
