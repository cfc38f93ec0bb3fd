"""The codewords: what they look like, how they group, and what they are associated with."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from histomine.cohort_report import pictures
from histomine.cohort_report.blocks import Chart, Finding, Picture, Plate, Section, Table, Text
from histomine.cohort_report.patches import Gallery
from histomine.cohort_report.plots import codebook as plots
from histomine.cohort_report.references import POPOVICI
from histomine.cohort_report.results import Results
from histomine.cohort_report.sections.regions import regions_plate, score_codewords
from histomine.cohort_report.wording import codeword_of
from histomine.shared.palette import codeword_colours
from histomine.shared.phrases import counted
from histomine_schemas.codebook import Codebook, codeword_names

Floats = NDArray[np.float64]
Marks = dict[str, tuple[set[str], set[str]]]


def _marks(analyses: Sequence[Section]) -> Marks:
    """By topic, the codewords with a significant fact, and those with another."""
    marks: Marks = {}
    for fact in (fact for section in analyses for fact in section.facts):
        if codeword := codeword_of(fact.feature):
            marks.setdefault(fact.topic, (set(), set()))[not fact.significant].add(codeword)
    return marks


def _shares(results: Results, codebook: Codebook) -> Floats:
    counts = [slide.codeword_counts for slide in results.slides.values() if slide.codeword_counts is not None]
    if total := np.sum(counts):
        return np.asarray(np.sum(counts, axis=0) / total)
    return np.full(len(codebook.centers), np.nan) if codebook.share is None else codebook.share


def _introduction(codebook: Codebook) -> Text:
    header = codebook.header
    window = f" of {header.recipe.window_um:g} µm" if header.recipe.window_um else ""
    text = (
        f"The tissue is cut into square windows{window}, and windows that look alike share a codeword. "
        "Codewords are learnt without labels or outcomes: what each one shows is for a pathologist to say."
    )
    if stability := header.stability:
        text += (
            f" Over {counted(stability.refits, 'refit')} on resampled {stability.resampled}, "
            f"{stability.window_agreement:.0%} of windows kept their codeword, and a slide's frequencies "
            f"agreed by {stability.frequency_agreement:.0%}."
        )
    return Text(text)


def _tree(codebook: Codebook, swatches: list[str], marks: Marks) -> Chart | None:
    if codebook.linkage is None:
        return None
    caption = "Alike codewords join low down; each hue is one group."
    if marks:
        caption += " A filled dot: one of the codeword's features has q < 0.05."
    svg = plots.ward_tree(codebook.linkage, codeword_names(len(swatches)), swatches, marks)
    return Chart("ward-tree", "How the codewords group", caption, svg)


def _k_curve(codebook: Codebook) -> Chart | Text:
    curve, chosen = codebook.header.k_curve, len(codebook.centers)
    if not curve:
        return Text(f"The number of codewords was set to {chosen} in advance, so there is no K curve.")
    caption = (
        "Ψ rewards codewords that keep the labelled tissue categories apart, and penalises size."
        if curve.criterion == "psi"
        else "The gap statistic sets the clustering against structureless data; bars are standard errors."
    )
    if chosen in (min(curve.k), max(curve.k)):
        caption += " K is at the end of the range that was tried, so a better one may lie beyond it."
    return Chart("k-curve", "The choice of K", caption, plots.k_curve(curve, chosen))


def _gallery(results: Results, codebook: Codebook, swatches: list[str], shares: Floats) -> Plate:
    gallery, names = Gallery(codebook, results.slides), codeword_names(len(swatches))
    tiles = [
        pictures.encoded(name, image, note="" if np.isnan(share) else f"{share:.1%}", colour=swatch)
        for row, (name, swatch, share) in enumerate(zip(names, swatches, shares, strict=True))
        if (image := gallery.picture(row))
    ]
    caption = "Real windows of each codeword, with its share of the tissue."
    if len(tiles) < len(names):
        caption += f" No window is on the slides here for {counted(len(names) - len(tiles), 'codeword')}."
    return Plate("codewords", "The codewords", caption, tiles, columns=6 if len(tiles) <= 24 else 10)


def _cover(results: Results, tiles: Sequence[Picture], shares: Floats) -> Plate | None:
    in_score = score_codewords(results)
    if chosen := [replace(tile, note="") for tile in tiles if tile.label in in_score][:5]:
        return Plate("codewords-in-score", "Codewords in the image score", "", chosen, max(len(chosen), 4))
    share_of = dict(zip(codeword_names(len(shares)), np.nan_to_num(shares), strict=True))
    commonest = sorted(tiles, key=lambda tile: -share_of[tile.label])[: 4 if results.cohort else 12]
    return Plate("codewords-commonest", "The commonest codewords", "", commonest, 4) if tiles else None


def _table(codebook: Codebook, shares: Floats, marks: Marks) -> Table:
    names, stability = codeword_names(len(shares)), codebook.header.stability
    columns: dict[str, object] = {"codeword": names, "group": codebook.group + 1, "share": shares}
    if stability:
        columns["stability"] = stability.codeword_jaccard
    if marks:
        columns["associated_with"] = [
            "; ".join(row for row in marks if name in marks[row][0]) for name in names
        ]
    caption = "Stability is the overlap, from 0 to 1, of a codeword's windows with those of a refit."
    return Table("codewords", "The codewords in numbers", caption * bool(stability), columns, folded=True)


def _describe(section: Section, codebook: Codebook) -> None:
    header, (codewords, width) = codebook.header, codebook.centers.shape
    size = f" of {header.recipe.window_um:g} µm" if header.recipe.window_um else ""
    values = "statistics of Gabor filter responses" if header.recipe.method == "gabor" else "values"
    section.describe(
        f"Tissue windows{size} were described by {width} {values} and assigned to the nearest of "
        f"{codewords} codewords, learnt by k-means without reference to outcome.",
        POPOVICI,
    )
    if curve := header.k_curve:
        by = (
            "the criterion Ψ, as reconstructed from that paper"
            if curve.criterion == "psi"
            else "the gap statistic"
        )
        section.describe(f"Their number was chosen between {min(curve.k)} and {max(curve.k)} by {by}.")


def patterns_section(results: Results, codebook: Codebook, analyses: Sequence[Section]) -> Section:
    swatches, shares = (
        list(map(pictures.hex_colour, codeword_colours(codebook.group))),
        _shares(results, codebook),
    )
    gallery = _gallery(results, codebook, swatches, shares)
    marks = _marks(analyses)
    section = Section("patterns", "Tissue patterns", cover=_cover(results, gallery.pictures, shares))
    _describe(section, codebook)
    section.add(
        _introduction(codebook),
        gallery
        if gallery.pictures
        else Text("The codewords have no pictures, since no prep file here has colour."),
        regions_plate(results),
        _tree(codebook, swatches, marks),
        _k_curve(codebook),
        _table(codebook, shares, marks),
    )
    if not any(each.findings for each in analyses):
        evidence = f"These codewords fall into {counted(len(set(codebook.group)), 'group')} of alike texture."
        section.findings.append(
            Finding(f"The tissue is described by {len(shares)} recurring patterns.", evidence)
        )
    return section
