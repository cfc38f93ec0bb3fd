"""What is read in the first minute: totals, findings, cautions and two pictures."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from histomine.cohort_report.blocks import Chart, Finding, Plate, Section
from histomine.cohort_report.results import Results
from histomine.cohort_report.slide_set import SlideSet
from histomine.cohort_report.wording import known_endpoint
from histomine.shared.phrases import counted, listing

_CHARACTERS = 1100
"""About a minute's reading, with the first finding's numbers."""


@dataclass(frozen=True)
class FirstScreen:
    totals: list[str]
    verdict: str
    findings: list[tuple[str, Finding]]
    """With the anchors of their sections, as the cautions are."""
    cautions: dict[str, str]
    covers: list[Chart | Plate]


def _totals(results: Results, slides: SlideSet) -> Iterator[str]:
    if cohort := results.cohort:
        yield counted(len(cohort.patient_id), "patient")
        outcomes = [cohort.outcome, *cohort.further_outcomes] if cohort.outcome else []
        for name, outcome in zip(cohort.endpoints, outcomes, strict=False):
            yield f"{counted(int(outcome.event.sum()), 'event')} ({known_endpoint(name) or name})"
    if results.validation:
        yield f"{len(results.validation.patient_id):,} more for validation"
    totals = {
        "slide": (sum(map(len, cohort.header.slides.values())) if cohort else 0) or len(slides.records),
        "codeword": sum(len(branch.naming.kept) for branch in slides.branches),
        "image feature": len(cohort.image.names) if cohort else 0,
        "gene": len(cohort.expression.names) if cohort and cohort.expression else 0,
    }
    yield from (counted(total, noun) for noun, total in totals.items() if total)


def _run_cautions(results: Results) -> Iterator[str]:
    stale = results.sources.stale
    for source in dict.fromkeys(stale.values()):
        names = listing(name for name in stale if stale[name] == source)
        yield f"Out of date, and so not shown: {names}, made from another {source} than the one here."
    for failure in results.failures:
        if failure.slide_id is None:
            yield f"No result from {failure.tool}: {failure.reason.rstrip('.')}."


def _verdict(sections: list[Section]) -> str:
    tests = [
        each.significant for section in sections for each in section.findings if each.significant is not None
    ]
    if not tests:
        return "Nothing was tested against outcome, genes or clinical groups in this run."
    return "" if any(tests) else "No effect is shown in this run. That is no proof that there is none."


def _findings(sections: Sequence[Section]) -> list[tuple[str, Finding]]:
    """Of many, those that found nothing and then the later ones leave their numbers in their sections."""
    headlines = [(section.anchor, each) for section in sections for each in section.findings if each.headline]
    room, brief = _CHARACTERS - sum(len(each.claim) for _, each in headlines), set()
    for at in sorted(range(1, len(headlines)), key=lambda at: headlines[at][1].significant is False):
        if (room := room - len(headlines[at][1].evidence)) < 0:
            brief.add(at)
    return [
        (anchor, replace(each, evidence="") if at in brief else each)
        for at, (anchor, each) in enumerate(headlines)
    ]


def first_screen(results: Results, slides: SlideSet, sections: list[Section]) -> FirstScreen:
    # What may bias every result comes first.
    by_weight = sorted(sections, key=lambda section: section.anchor != "patients")
    cautions = dict.fromkeys(_run_cautions(results), "")
    cautions |= {caution: section.anchor for section in by_weight for caution in section.cautions}
    covers = [section.cover for section in sections if section.cover]
    first_of_each = [
        next((each for each in covers if isinstance(each, kind)), None) for kind in (Chart, Plate)
    ]
    totals = list(_totals(results, slides))
    return FirstScreen(
        totals, _verdict(sections), _findings(sections), cautions, [each for each in first_of_each if each]
    )
