"""The page's sections. Each module reads its own files, and is listed here once, in the page's order."""

from collections.abc import Callable, Iterable

from histomine.cohort_report.blocks import Section
from histomine.cohort_report.results import Results
from histomine.cohort_report.sections import association, conditional, labels, pathways, survival

ANALYSES: tuple[Callable[[Results], Iterable[Section]], ...] = (
    survival.sections,
    labels.sections,
    association.sections,
    pathways.sections,
    conditional.sections,
)
