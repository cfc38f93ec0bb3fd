"""The sections in their order, written as the page and its side folder."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

from histomine import __version__
from histomine.cohort_report import budget, larger
from histomine.cohort_report.blocks import Cards, Ranking, Section, Table
from histomine.cohort_report.first_screen import first_screen
from histomine.cohort_report.galleries import Galleries
from histomine.cohort_report.page_data import page_data
from histomine.cohort_report.render import TEMPLATES, files_of
from histomine.cohort_report.results import Results
from histomine.cohort_report.sections import ANALYSES
from histomine.cohort_report.sections.cards import cards_section
from histomine.cohort_report.sections.methods import methods_section
from histomine.cohort_report.sections.patients import patients_section
from histomine.cohort_report.sections.patterns import patterns_section
from histomine.cohort_report.sections.slides import slides_section
from histomine.cohort_report.side_folder import write_side_folder
from histomine.cohort_report.slide_records import SlideRecord
from histomine.cohort_report.slide_set import SlideSet, gather
from histomine.cohort_report.tables import rows_that_fit
from histomine.shared.command.messages import say
from histomine_schemas.atomic import write_bytes
from histomine_schemas.errors import InputError


def _sections(results: Results, slides: SlideSet, analyses: list[Section], blind: bool) -> list[Section]:
    examples = [
        list(map(Galleries(slides, book).examples, range(len(branch.numbers))))
        for book, branch in enumerate(slides.branches)
    ]
    cards, quality = cards_section(results, slides, examples, analyses), slides_section(results, slides)
    if blind:
        return [cards, quality]
    patterns, patients = (
        patterns_section(results, slides, examples, analyses),
        patients_section(results, analyses),
    )
    methods = methods_section(results, [quality, patterns, patients, *analyses])
    return [*analyses, patterns, cards, patients, quality, methods]


def _cut_tables(sections: list[Section]) -> list[Table]:
    """Shorten the longest tables until all fit the page."""
    tables = [block for section in sections for block in section.blocks if isinstance(block, Table)]
    most = rows_that_fit(tables, budget.TABLE_CELLS)
    for section in sections:
        section.blocks = [
            replace(block, page_rows=most) if isinstance(block, Table) and block.page_rows > most else block
            for block in section.blocks
        ]
    return tables


def _write_larger(folder: Path, slides: SlideSet, sections: list[Section]) -> None:
    sets = [block.cards for section in sections for block in section.blocks if isinstance(block, Cards)]
    files = [card.larger for cards in sets for card in cards]
    files += [slide.view.larger for slide in slides.records.values() if slide.view]
    if any(files) or folder.is_dir():
        write_side_folder(folder, {file.name: file.content for file in files if file})


def write_page(
    results: Results, read_slides: Callable[[], list[SlideRecord]], page: Path, title: str, blind: bool
) -> None:
    analyses = [] if blind else [section for sections in ANALYSES for section in sections(results)]
    slides = gather(results, read_slides())
    results.sources.headers[:0] = [header for slide in slides.records.values() for header in slide.headers]
    if not (
        results.sources.headers
        or results.sources.stale
        or slides.records
        or slides.faults
        or results.failures
    ):
        remedy = "it should hold slides/, codebook.h5, cohort.h5, assoc/, survival/ or conditional/"
        raise InputError(results.root, "holds no results", remedy)
    sections = [each for each in _sections(results, slides, analyses, blind) if each.blocks or each.findings]
    front = first_screen(results, slides, sections)
    if not any(slide.view for slide in slides.records.values()):
        for section in sections:
            section.blocks = [block for block in section.blocks if not isinstance(block, Ranking)]
    tables, folder = _cut_tables(sections), page.with_suffix("")
    files = files_of([*front.covers, *(block for each in sections for block in each.blocks)])
    names = write_side_folder(folder, files)
    _write_larger(folder / larger.FOLDER, slides, sections)
    html = TEMPLATES.get_template("page.html").render(
        title=title,
        version=__version__,
        blind=blind,
        front=front,
        sections=sections,
        files=files,
        names=names,
        data=page_data(
            slides, sections, tables, quote(f"{folder.name}/{larger.FOLDER}", errors="surrogateescape")
        ),
    )
    write_bytes(page, html.encode())
    say(f"Wrote {page}, with its figures and tables in {folder}.")
