"""A card for each codeword: its gallery, what is known of it, and the fields to name it."""

import io
from collections.abc import Sequence
from functools import partial

import numpy as np
from PIL import Image

from histomine.cohort_report import budget, pictures
from histomine.cohort_report.blocks import Card, Cards, Chart, Fact, PageExample, Section, Table
from histomine.cohort_report.codebooks import Branch
from histomine.cohort_report.galleries import Example
from histomine.cohort_report.larger import data_url, larger_file
from histomine.cohort_report.results import Results
from histomine.cohort_report.sections.spread import site_spreads
from histomine.cohort_report.slide_set import SlideSet
from histomine.cohort_report.wording import STATISTICS
from histomine.shared.palette import codeword_colours
from histomine.shared.phrases import counted
from histomine_schemas.codewords import parse_feature

Examples = Sequence[Sequence[Sequence[Example]]]
"""By codebook and row."""

_SHOWN, _FEWEST_SHOWN = 8, 2
_SMALLEST_PX = 128
_QUALITY = 65
_FACTS_A_TOPIC = 4


def _shrunk(examples: Sequence[Example], most_bytes: float) -> list[bytes]:
    """The first pictures as they were cut if they fit; else smaller, and then fewer."""
    jpegs = [each.jpeg for each in examples]
    if len(fitting := jpegs[: int(np.sum(np.cumsum([*map(len, jpegs)]) <= most_bytes))]) >= min(
        len(jpegs), _SHOWN
    ):
        return fitting
    jpegs, side = jpegs[:_SHOWN], Image.open(io.BytesIO(jpegs[0])).width
    while (size := sum(map(len, jpegs))) > most_bytes and side > _SMALLEST_PX:
        side = max(int(side * 0.98 * (most_bytes / size) ** 0.55), _SMALLEST_PX)
        jpegs = [pictures.jpeg(each.image(side), _QUALITY) for each in examples[:_SHOWN]]
    return jpegs[: max(int(len(jpegs) * most_bytes / size), _FEWEST_SHOWN)]


def _for_page(slides: SlideSet, example: Example, jpeg: bytes) -> PageExample:
    view = slides.records[example.slide].view
    corner = np.subtract(example.frame[:2], view.frame[:2] if view else 0)
    box = ",".join(f"{value:.1f}" for value in (*corner, *example.frame[2:]))
    return PageExample(slides.title(example.slide), example.slide, box, round(example.margin, 4), jpeg)


def _as_script_data(examples: list[PageExample]) -> object:
    return [each._asdict() | {"jpeg": data_url(each.jpeg)} for each in examples]


def _facts(branch: Branch, analyses: Sequence[Section]) -> list[dict[str, str]]:
    """By row and topic: those of the share and, if none is significant, of the best other feature."""
    facts: list[dict[str, dict[str, list[Fact]]]] = [{} for _ in branch.naming.names]
    for fact in (fact for section in analyses for fact in section.facts):
        if (row := branch.row_of(fact.feature)) is not None and (found := parse_feature(fact.feature)):
            facts[row].setdefault(fact.topic, {}).setdefault(found.statistic, []).append(fact)

    def words(by_statistic: dict[str, list[Fact]]) -> str:
        of_share = by_statistic.pop("freq", [])
        parts = [_some(of_share)] if of_share else []
        if not any(each.significant for each in of_share):
            parts += [f"by {STATISTICS[name]}: {_some(own)}" for name, own in by_statistic.items()][:1]
        return "; ".join(parts)

    return [{topic: words(each) for topic, each in topics.items()} for topics in facts]


def _some(facts: list[Fact]) -> str:
    """The rest is not counted, since the facts are only the best of their tables."""
    distinct = list(dict.fromkeys(each.text for each in facts))
    return "; ".join(distinct[:_FACTS_A_TOPIC]) + "; and others" * (len(distinct) > _FACTS_A_TOPIC)


def _summary(slides: SlideSet, book: int, row: int, share: float, examples: Sequence[Example]) -> str:
    counts = [slide.counts[book][row] for slide in slides.records.values() if book in slide.counts]
    parts = [] if np.isnan(share) else [f"{share:.1%} of the tissue"]
    parts += [f"on {np.count_nonzero(counts):,} of {counted(len(counts), 'slide')}"] if counts else []
    text = f"{', '.join(parts)}." if parts else ""
    if examples:
        finest, coarsest = (f"{pick(each.mpp for each in examples):.2g}" for pick in (min, max))
        window_um = slides.branches[book].codebook.header.recipe.window_um
        text += " The frame is the window" + (f", {window_um:g} µm wide" if window_um else "")
        text += f"; cut at {finest if finest == coarsest else f'{finest} to {coarsest}'} µm/px."
    return text


def _room(slides: SlideSet, analyses: Sequence[Section]) -> int:
    blocks = [block for section in analyses for block in section.blocks]
    sizes = [len(block.svg) for block in blocks if isinstance(block, Chart)]
    for slide in slides.records.values():
        sizes += [len(slide.thumbnail[0])] if slide.thumbnail else []
        if view := slide.view:
            sizes += [len(view.jpeg), *(len(each["cells"]) * 3 // 4 for each in view.maps)]
    cells = sum(block.frame.head(block.page_rows).size for block in blocks if isinstance(block, Table))
    return budget.gallery_bytes(sum(sizes), len(slides.records), cells)


def cards_section(
    results: Results, slides: SlideSet, examples: Examples, analyses: Sequence[Section]
) -> Section:
    section, cards = Section("galleries", "Galleries", shows_outcome=False), []
    most_bytes = _room(slides, analyses) / max(sum(map(len, examples)), 1)
    for book, branch in enumerate(slides.branches):
        facts, spreads, shares = _facts(branch, analyses), site_spreads(results, branch), slides.shares(book)
        numbers, colours = branch.numbers, codeword_colours(branch.codebook.group)
        for row, (own, target) in enumerate(zip(examples[book], branch.naming.targets, strict=True)):
            whole = [_for_page(slides, each, each.jpeg) for each in own]
            shown = [
                each._replace(jpeg=jpeg) for each, jpeg in zip(whole, _shrunk(own, most_bytes), strict=False)
            ]
            identity = b"".join(each.jpeg + repr(each[:-1]).encode() for each in whole)
            spread = spreads.get(row)
            card = Card(
                book,
                row,
                numbers[row],
                name=branch.naming.names[row],
                merged_into="" if target is None or target == row else numbers[target],
                is_dropped=target is None,
                colour=pictures.hex_colour(colours[row]),
                summary=_summary(slides, book, row, shares[row], own),
                facts=facts[row],
                spread=spread.words if spread else "",
                site_shares=spread.by_site if spread else [],
                examples=shown,
                larger=None if shown == whole else larger_file(identity, partial(_as_script_data, whole)),
            )
            cards.append(card)
    if any(card.examples for card in cards) or any(slide.counts for slide in slides.records.values()):
        section.add(Cards(cards))
    return section
