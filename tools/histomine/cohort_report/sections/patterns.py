"""The codewords at a glance: what they look like, how they group, and what they are associated with."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from histomine.cohort_report import budget, pictures
from histomine.cohort_report.blocks import Chart, Finding, Picture, Plate, Section, Table, Text
from histomine.cohort_report.codebooks import Branch
from histomine.cohort_report.galleries import Example
from histomine.cohort_report.plots import codebook as plots
from histomine.cohort_report.references import POPOVICI
from histomine.cohort_report.results import Results
from histomine.cohort_report.sections.cards import Examples
from histomine.cohort_report.sections.regions import regions_plate
from histomine.cohort_report.sections.score_parts import leading_codewords, score_holds
from histomine.cohort_report.sections.spread import site_spreads
from histomine.cohort_report.slide_set import SlideSet
from histomine.shared.phrases import counted, listing
from histomine_schemas.codewords import SOFT, parse_feature, prefixed

Floats = NDArray[np.float64]
Marks = dict[str, set[int]]
"""By topic, the rows of the codewords with a significant result."""

_STABLE = 0.6


def _marks(branch: Branch, analyses: Sequence[Section]) -> Marks:
    marks: Marks = {}
    for fact in (fact for section in analyses for fact in section.facts):
        if fact.significant and (row := branch.row_of(fact.feature)) is not None:
            marks.setdefault(fact.topic, set()).add(row)
    return marks


def _merged(branch: Branch, shares: Floats) -> Floats:
    """Shares as the features have them: a merged codeword's counts for the one that it joined."""
    targets = np.array([len(shares) if target is None else target for target in branch.naming.targets])
    return np.asarray(np.bincount(targets, shares, len(shares) + 1)[:-1], float)


def _introduction(branch: Branch, heading: str) -> Text:
    header = branch.codebook.header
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
    return Text(text, heading)


def _instability(branch: Branch) -> list[str]:
    stability = branch.codebook.header.stability
    if not stability or stability.window_agreement >= _STABLE:
        return []
    return [
        f"The {f'{branch.name} ' if branch.name else ''}codebook is unstable: on a refit, only "
        f"{stability.window_agreement:.0%} of windows keep their codeword. Read alike codewords together."
    ]


def _tree(branch: Branch, marks: Marks) -> Chart | None:
    if branch.codebook.linkage is None:
        return None
    caption = "Alike codewords join low down; each hue is one group."
    if marks:
        caption += " A dot: one of the codeword's features has a significant result."
    swatches = list(map(pictures.hex_colour, branch.colours))
    svg = plots.ward_tree(branch.codebook.linkage, branch.titles, swatches, marks)
    return Chart(prefixed(branch.name, "ward-tree"), "How the codewords group", caption, svg)


def _k_curve(branch: Branch) -> Chart | None:
    curve, chosen = branch.codebook.header.k_curve, len(branch.numbers)
    if not curve:
        return None
    caption = (
        "Ψ rewards codewords that keep the labelled tissue categories apart, and penalises size."
        if curve.criterion == "psi"
        else "The gap statistic sets the clustering against structureless data; bars are standard errors."
    )
    if chosen in (min(curve.k), max(curve.k)):
        caption += " K is at the end of the range that was tried, so a better one may lie beyond it."
    return Chart(prefixed(branch.name, "k-curve"), "The choice of K", caption, plots.k_curve(curve, chosen))


def _overview(
    branch: Branch, examples: Sequence[Sequence[Example]], shares: Floats, side: int
) -> dict[int, Picture]:
    shown, titles, numbers, colours = {}, branch.titles, branch.numbers, branch.colours
    for row in branch.naming.kept:
        if windows := [each.image(side, window_only=True) for each in examples[row][:4]]:
            sheet = pictures.side_by_side(windows, columns=2, gap=2)
            note = "" if np.isnan(shares[row]) else f"{shares[row]:.1%}"
            colour = pictures.hex_colour(colours[row])
            shown[row] = Picture(
                titles[row], pictures.jpeg(sheet, 75), sheet.size, note, colour, link=f"card-{numbers[row]}"
            )
    return shown


def _cover(shown: dict[int, Picture], signs: dict[int, int], shares: Floats, most: int) -> Plate | None:
    notes = {1: "higher risk", -1: "lower risk"}
    if chosen := [replace(shown[row], note=notes[sign]) for row, sign in signs.items() if row in shown][:4]:
        return Plate("codewords-in-score", "Leading codewords of the image score", "", chosen, 4)
    commonest = [shown[row] for row in sorted(shown, key=lambda row: -np.nan_to_num(shares[row]))[:most]]
    return Plate("codewords-commonest", "The commonest codewords", "", commonest, 4) if shown else None


def _table(results: Results, branch: Branch, shares: Floats, marks: Marks) -> Table:
    rows, stability, spreads = (
        branch.naming.kept,
        branch.codebook.header.stability,
        site_spreads(results, branch),
    )
    titles, numbers, targets = branch.titles, branch.numbers, branch.naming.targets
    columns: dict[str, object] = {
        "codeword": [titles[row] for row in rows],
        "group": branch.codebook.group[rows] + 1,
        "percent_of_tissue": 100 * shares[rows],
    }
    caption = ""
    if stability:
        columns["stability"] = [stability.codeword_jaccard[row] for row in rows]
        caption += "Stability is the overlap, from 0 to 1, of a codeword's windows with those of a refit. "
    if spreads:
        columns["percent_explained_by_site"] = [
            round(100 * spreads[row].explained) if row in spreads else None for row in rows
        ]
        caption += "A codeword that sites explain may show their stain or scanner."
    if len(rows) < len(titles):
        columns["merged_in"] = [
            ", ".join(numbers[at] for at, each in enumerate(targets) if each == row != at) for row in rows
        ]
    if marks:
        columns["associated_with"] = [
            "; ".join(topic for topic in marks if row in marks[topic]) for row in rows
        ]
    return Table(
        prefixed(branch.name, "codewords"), "The codewords in numbers", caption, columns, folded=True
    )


def _describe(section: Section, results: Results, branch: Branch) -> None:
    header, (codewords, width) = branch.codebook.header, branch.codebook.centers.shape
    size = f" of {header.recipe.window_um:g} µm" if header.recipe.window_um else ""
    model = header.recipe.settings.get("model")
    values = {"gabor": "statistics of Gabor filter responses", "external": "values from another program"}.get(
        header.recipe.method, f"values from {model or header.recipe.method}"
    )
    learnt = (
        f" from {counted(header.windows, 'window')} of {counted(len(header.slide_ids), 'slide')}"
        if header.windows
        else ""
    )
    section.describe(
        f"Tissue windows{size} were described by {width} {values} and assigned to the nearest of "
        f"{codewords} codewords, learnt by k-means{learnt} without reference to outcome.",
        POPOVICI,
    )
    if curve := header.k_curve:
        by = (
            "the criterion Ψ, as reconstructed from that paper"
            if curve.criterion == "psi"
            else "the gap statistic"
        )
        section.describe(f"Their number was chosen between {min(curve.k)} and {max(curve.k)} by {by}.")
    dropped = [
        number for number, target in zip(branch.numbers, branch.naming.targets, strict=True) if target is None
    ]
    merged = codewords - len(dropped) - len(branch.naming.kept)
    if dropped or merged:
        section.describe(
            f"On review of the codewords, {merged} were merged into others and {len(dropped)} dropped"
            + f" ({listing(dropped, 50)})" * bool(dropped)
            + "."
        )
        section.cautions.append(
            "A reader merged or dropped codewords. If they had seen outcomes, the findings need a new cohort."
        )
    names = results.cohort.image.names if results.cohort else []
    kinds = {
        found.statistic for name in names if (found := parse_feature(name)) and found.codebook == branch.name
    }
    summaries = {
        "each codeword's share of the tissue": "freq" in kinds,
        "five measures of the size and shape of its regions": "max_area" in kinds,
        "its soft share, with each window split between codewords by its distance to them": SOFT in kinds,
        "the mean descriptor": prefixed(branch.name, "pooled_001") in names,
    }
    if held := [words for words, is_there in summaries.items() if is_there]:
        section.describe(f"Each slide was summarised by {'; '.join(held)}.")


def patterns_section(
    results: Results, slides: SlideSet, examples: Examples, analyses: Sequence[Section]
) -> Section:
    section = Section("patterns", "Patterns")
    is_tested = any(each.findings for each in analyses)
    side = int(np.clip((budget.OVERVIEW_PIXELS / max(sum(map(len, examples)), 1)) ** 0.5 / 2, 16, 128))
    for book, branch in enumerate(slides.branches):
        shares, marks = _merged(branch, slides.shares(book)), _marks(branch, analyses)
        shown = _overview(branch, examples[book], shares, side)
        caption = "Four windows of each codeword, with its share of the tissue. A click leads to its gallery."
        if missing := len(branch.naming.kept) - len(shown):
            caption += f" No window is on the slides here for {counted(missing, 'codeword')}."
        columns = 5 if len(shown) <= 10 else 6 if len(shown) <= 24 else 10
        section.add(
            _introduction(branch, f"The {branch.name or 'first'} codebook" * (len(slides.branches) > 1)),
            Plate(prefixed(branch.name, "codewords"), "The codewords", caption, list(shown.values()), columns)
            if shown
            else Text("The codewords have no pictures: give the slides beside their embeddings to see them."),
            regions_plate(results, slides, book),
            _tree(branch, marks),
            _k_curve(branch),
            _table(results, branch, shares, marks),
        )
        _describe(section, results, branch)
        section.cautions += _instability(branch)
        signs = leading_codewords(results, branch) if score_holds(results) else {}
        if not section.cover or (signs and section.cover.name != "codewords-in-score"):
            section.cover = _cover(shown, signs, shares, 4 if is_tested else 12)
        if not is_tested:
            groups = counted(len(set(branch.codebook.group)), "group")
            claim = f"The tissue is described by {len(branch.naming.kept)} recurring patterns."
            section.findings.append(Finding(claim, f"These codewords fall into {groups} of alike texture."))
    return section
