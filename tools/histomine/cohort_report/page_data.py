"""What the page's scripts read: slides for the viewer, and words for the search."""

from collections.abc import Sequence

import numpy as np

from histomine.cohort_report.blocks import Section, Table
from histomine.cohort_report.larger import data_url
from histomine.cohort_report.sections.slides import flags
from histomine.cohort_report.slide_set import SlideSet
from histomine.cohort_report.wording import feature_words
from histomine_schemas.codewords import parse_feature


def _risk_limit(slides: SlideSet, book: int) -> float:
    """Where the colours of risk are fullest: the same for all slides, so that they can be compared."""
    maps = [each for slide in slides.records.values() if slide.view for each in slide.view.maps]
    ends = [max(map(abs, each["risk"])) for each in maps if each["book"] == book and each["risk"]]
    return float(f"{np.median(ends):.2g}") or 1 if ends else 1


def _feature_words(tables: Sequence[Table]) -> list[tuple[str, str]]:
    """By feature, the words that its own name lacks."""
    columns = [
        table.frame[name] for table in tables for name in ("feature", "variable") if name in table.frame
    ]
    features = dict.fromkeys(str(cell) for column in columns for cell in column.unique())
    return [
        (feature, feature_words(feature).removeprefix(found.codeword).strip())
        for feature in features
        if (found := parse_feature(feature))
    ]


def page_data(slides: SlideSet, sections: Sequence[Section], tables: Sequence[Table], folder: str) -> object:
    patient_words: dict[str, str] = {}
    for section in sections:
        patient_words = section.patient_words | patient_words
    return {
        "folder": folder,
        "codebooks": [
            {
                "id": branch.codebook.header.codebook_id,
                "name": branch.name,
                "riskLimit": _risk_limit(slides, book),
            }
            for book, branch in enumerate(slides.branches)
        ],
        "slides": [
            {
                "id": name,
                "patient": slides.patient_of.get(name),
                "flag": "".join(f"Check: {flag}. " for flag in flags(slide)).strip(),
                "width": view.frame.width,
                "height": view.frame.height,
                "um": view.um,
                "jpeg": data_url(view.jpeg) if view.jpeg else None,
                "maps": view.maps,
                "larger": view.larger and view.larger.name,
            }
            for name, slide in slides.records.items()
            if (view := slide.view)
        ],
        "patientWords": list(patient_words.items()),
        "featureWords": _feature_words(tables),
    }
