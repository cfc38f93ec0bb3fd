"""The codewords: what they look like, how they group, and what they are associated with."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from histomine.cohort_report import pictures
from histomine.cohort_report.blocks import Cells, Chart, Finding, Plate, Section, Table, Text, Tile
from histomine.cohort_report.patches import Gallery
from histomine.cohort_report.plots import codebook as plots
from histomine.cohort_report.results import Results
from histomine.cohort_report.sections.association import significant_pairs
from histomine.cohort_report.sections.regions import regions_plate, score_codewords
from histomine.cohort_report.wording import LEVEL, codeword_of
from histomine.shared.palette import codeword_colours
from histomine.shared.phrases import counted
from histomine_schemas.codebook import Codebook, codeword_names

Floats = NDArray[np.float64]
Marks = dict[str, tuple[set[str], set[str]]]

_MOST_CLINICAL_ROWS = 6


def _codewords(features: Iterable[str]) -> set[str]:
    return set(filter(None, map(codeword_of, set(features))))


def _marks(results: Results) -> Marks:
    """By row of the tree: the codewords that pass after correction, and those that pass the paper's rule."""
    rows: dict[str, Sequence[Iterable[str]]] = {}
    if results.survival and (cox := results.survival.tables.get("cox")):
        rows["Outcome"] = [cox["feature"][(cox["block"] == "image") & (cox[key] < LEVEL)] for key in "qp"]
    if association := results.association:
        if listed := association.tables.get("correlations"):
            rows["Genes"] = [{feature for feature, _ in significant_pairs(association)}, listed["feature"]]
        if tests := association.tables.get("ttests"):
            for each in association.summary.comparisons[:_MOST_CLINICAL_ROWS]:
                own = tests["variable"] == each.variable
                passing = [tests["feature"][own & (tests[key] < LEVEL)] for key in ("robust_q", "p")]
                rows.setdefault(each.variable, passing)
    return {name: (_codewords(strict), _codewords(loose)) for name, (strict, loose) in rows.items()}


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
        caption += (
            " A filled dot: one of the codeword's features has q < 0.05. A hollow dot: it passes only the "
            "uncorrected rule of Popovici et al., as many do by chance."
        )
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
        pictures.tile(name, image, note="" if np.isnan(share) else f"{share:.1%}", colour=swatch)
        for row, (name, swatch, share) in enumerate(zip(names, swatches, shares, strict=True))
        if (image := gallery.picture(row))
    ]
    caption = "Real windows of each codeword, with its share of the tissue."
    if len(tiles) < len(names):
        caption += f" No window is on the slides here for {counted(len(names) - len(tiles), 'codeword')}."
    return Plate("codewords", "The codewords", caption, tiles, columns=6 if len(tiles) <= 24 else 10)


def _cover(results: Results, tiles: Sequence[Tile], shares: Floats) -> Plate | None:
    in_score = score_codewords(results)
    if chosen := [replace(tile, note="") for tile in tiles if tile.label in in_score][:5]:
        return Plate("codewords-in-score", "Codewords in the image score", "", chosen, max(len(chosen), 4))
    share_of = dict(zip(codeword_names(len(shares)), np.nan_to_num(shares), strict=True))
    commonest = sorted(tiles, key=lambda tile: -share_of[tile.label])[: 4 if results.survivals else 12]
    return Plate("codewords-commonest", "The commonest codewords", "", commonest, 4) if tiles else None


def _table(codebook: Codebook, shares: Floats, marks: Marks) -> Table:
    names, stability = codeword_names(len(shares)), codebook.header.stability
    columns: dict[str, Cells] = {"codeword": names, "group": codebook.group + 1, "share": shares}
    if stability:
        columns["stability"] = stability.codeword_jaccard
    if marks:
        columns["associated_with"] = [
            "; ".join(row for row in marks if name in marks[row][0]) for name in names
        ]
    caption = "Stability is the overlap, from 0 to 1, of a codeword's windows with those of a refit."
    return Table("codewords", "The codewords in numbers", caption * bool(stability), columns, folded=True)


def patterns_section(results: Results, codebook: Codebook) -> Section:
    swatches, shares = (
        list(map(pictures.hex_colour, codeword_colours(codebook.group))),
        _shares(results, codebook),
    )
    gallery = _gallery(results, codebook, swatches, shares)
    marks = _marks(results) if results.features_match_codebook else {}
    section = Section("patterns", "Tissue patterns", cover=_cover(results, gallery.tiles, shares))
    section.add(
        _introduction(codebook),
        gallery
        if gallery.tiles
        else Text("The codewords have no pictures, since no prep file here has colour."),
        regions_plate(results),
        _tree(codebook, swatches, marks),
        _k_curve(codebook),
        _table(codebook, shares, marks),
    )
    if not results.features_match_codebook:
        section.cautions.append(
            "The cohort's features come from another codebook than the one pictured here."
        )
    if not (results.survivals or results.association or results.conditionals):
        evidence = f"These codewords fall into {counted(len(set(codebook.group)), 'group')} of alike texture."
        section.findings.append(
            Finding(f"The tissue is described by {len(shares)} recurring patterns.", evidence)
        )
    return section
