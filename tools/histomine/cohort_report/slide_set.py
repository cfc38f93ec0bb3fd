"""The study's slides, with their patients and the codebooks as they were named."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from histomine.cohort_report.codebooks import Branch
from histomine.cohort_report.results import Results
from histomine.cohort_report.slide_records import SlideRecord


@dataclass(frozen=True)
class SlideSet:
    records: dict[str, SlideRecord]
    """By slide id: those of which something could be read."""
    faults: list[tuple[str, str]]
    """Slide and reason, for each file that could not."""
    patient_of: dict[str, str]
    branches: list[Branch]

    def title(self, slide: str) -> str:
        patient = self.patient_of.get(slide, slide)
        return slide if patient in slide else f"{patient}: {slide}"

    def shares(self, book: int) -> NDArray[np.float64]:
        """Of all windows, by row before any merge. Without maps, of the training windows; NaN if unknown."""
        codebook = self.branches[book].codebook
        if counts := [slide.counts[book] for slide in self.records.values() if book in slide.counts]:
            return np.asarray(np.sum(counts, axis=0) / np.sum(counts))
        return np.full(len(codebook.centers), np.nan) if codebook.share is None else codebook.share


def gather(results: Results, slides: list[SlideRecord]) -> SlideSet:
    records = {slide.slide_id: slide for slide in slides if slide.headers or slide.view}
    patient_of = {slide.slide_id: slide.patient_id for slide in results.plan.slides} if results.plan else {}
    for cohort in filter(None, (results.validation, results.cohort)):
        patient_of |= {slide: patient for patient, own in cohort.header.slides.items() for slide in own}
    branches = [
        branch.named(next(filter(None, (each.namings.get(book) for each in slides)), None))
        for book, branch in enumerate(results.branches)
    ]
    faults = [(slide.slide_id, fault) for slide in slides for fault in slide.faults]
    return SlideSet(records, faults, patient_of, branches)
