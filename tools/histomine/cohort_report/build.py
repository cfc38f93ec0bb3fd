"""From a results folder to the page."""

from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from histomine import __version__
from histomine.cohort_report.blocks import Section
from histomine.cohort_report.render import TEMPLATES, files_of
from histomine.cohort_report.results import Results, read_results
from histomine.cohort_report.sections import ANALYSES
from histomine.cohort_report.sections.methods import methods_section
from histomine.cohort_report.sections.patients import patients_section
from histomine.cohort_report.sections.patterns import patterns_section
from histomine.cohort_report.sections.slides import slides_section
from histomine.cohort_report.side_folder import write_side_folder
from histomine.shared.command.messages import say
from histomine.shared.phrases import listing
from histomine_schemas.atomic import write_bytes
from histomine_schemas.errors import InputError


def _sections(results: Results) -> list[Section]:
    analyses = [section for sections in ANALYSES for section in sections(results)]
    if not (results.sources.headers or results.sources.stale or results.slides or results.failures):
        remedy = "it should hold slides/, codebook.h5, cohort.h5, assoc/, survival/ or conditional/"
        raise InputError(results.root, "holds no results", remedy)
    slides, patients = slides_section(results), patients_section(results, analyses)
    patterns = [patterns_section(results, results.codebook, analyses)] if results.codebook else []
    methods = methods_section(results, [slides, *patterns, patients, *analyses])
    ordered = [*analyses[:1], *patterns, *analyses[1:], patients, slides, methods]
    return [section for section in ordered if section.blocks]


def _totals(results: Results) -> dict[str, int]:
    cohort = results.cohort
    totals = {
        "patient": len(cohort.patient_id) if cohort else 0,
        "event": int(cohort.outcome.event.sum()) if cohort and cohort.outcome else 0,
        "slide": len(results.slides),
        "codeword": len(results.codebook.centers) if results.codebook else 0,
        "image feature": len(cohort.image.names) if cohort else 0,
        "gene": len(cohort.expression.names) if cohort and cohort.expression else 0,
    }
    return {noun: total for noun, total in totals.items() if total}


def _run_cautions(results: Results) -> Iterator[str]:
    for failure in results.failures:
        if failure.slide_id is None:
            yield f"No result from {failure.tool}: {failure.reason.rstrip('.')}."
    stale = results.sources.stale
    for source in dict.fromkeys(stale.values()):
        names = listing(name for name in stale if stale[name] == source)
        yield f"Out of date, and so not shown: {names}, made from another {source} than the one here."


def _verdict(sections: list[Section]) -> str:
    tests = [
        each.significant for section in sections for each in section.findings if each.significant is not None
    ]
    if not tests:
        return "Nothing was tested against outcome, genes or clinical groups in this run."
    return (
        "" if any(tests) else "Nothing is significant in this run. That is no proof that there is no effect."
    )


def build_report(root: Path, page: Path, title: str) -> None:
    results = read_results(root)
    sections = _sections(results)
    covers = [section.cover for section in sections if section.cover][:2]
    cautions = dict.fromkeys(_run_cautions(results), "")
    cautions |= {caution: section.anchor for section in sections for caution in section.cautions}
    folder = page.with_suffix("")
    names = write_side_folder(
        folder, files_of([*covers, *(block for each in sections for block in each.blocks)])
    )
    html = TEMPLATES.get_template("page.html").render(
        title=title,
        version=__version__,
        totals=_totals(results),
        verdict=_verdict(sections),
        cautions=cautions,
        covers=covers,
        sections=sections,
        links={
            name: quote(f"{folder.name}/{given}", errors="surrogateescape") for name, given in names.items()
        },
    )
    write_bytes(page, html.encode())
    say(f"Wrote {page}, with its figures and tables in {folder}.")
