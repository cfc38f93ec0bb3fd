"""From a results folder to the page."""

from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from histomine import __version__
from histomine.cohort_report.blocks import Section
from histomine.cohort_report.render import TEMPLATES, files_of
from histomine.cohort_report.results import Results, read_results
from histomine.cohort_report.sections.association import association_section
from histomine.cohort_report.sections.conditional import conditional_section
from histomine.cohort_report.sections.methods import methods_section
from histomine.cohort_report.sections.patients import patients_section
from histomine.cohort_report.sections.patterns import patterns_section
from histomine.cohort_report.sections.slides import slides_section
from histomine.cohort_report.sections.survival import survival_section
from histomine.cohort_report.side_folder import write_side_folder
from histomine.shared.command.messages import say
from histomine.shared.phrases import listing
from histomine_schemas.atomic import write_bytes


def _sections(results: Results) -> Iterator[Section]:
    yield from map(survival_section, results.survivals)
    if results.codebook:
        yield patterns_section(results, results.codebook)
    if results.association:
        yield association_section(results.association)
    yield conditional_section(results.conditionals)
    yield patients_section(results)
    yield slides_section(results)
    yield methods_section(results)


def _totals(results: Results) -> dict[str, int]:
    arrays = results.cohort_arrays
    totals = {
        "patient": len(arrays.get("patient_id", ())),
        "event": int(sum(arrays["event"].tolist())) if "event" in arrays else 0,
        "slide": len(results.slides),
        "codeword": len(results.codebook.centers) if results.codebook else 0,
        "image feature": len(arrays.get("image/names", ())),
        "gene": len(arrays.get("expression/names", ())),
    }
    return {noun: total for noun, total in totals.items() if total}


def _run_cautions(results: Results) -> Iterator[str]:
    for failure in results.failures:
        if failure.slide_id is None:
            yield f"No result from {failure.tool}: {failure.reason.rstrip('.')}."
    if results.stale:
        yield f"Out of date: {listing(results.stale)} came from another cohort file than the one here."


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
    sections = [section for section in _sections(results) if section.blocks]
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
