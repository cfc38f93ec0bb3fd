"""From a results folder to the page."""

from pathlib import Path

from histomine.cohort_report.results import Results, read_results
from histomine.cohort_report.slide_records import Slopes, reading_slides
from histomine_schemas.atomic import require_replaceable
from histomine_schemas.survival_model import MODEL_FILE, SurvivalModel


def _image_score(results: Results) -> Slopes | None:
    model = results.folder("survival").document(MODEL_FILE, SurvivalModel)
    return Slopes(model.image.slopes(), model.image.centres()) if model else None


def build_report(root: Path, page: Path, title: str, *, blind: bool = False) -> None:
    """A `blind` page holds nothing of outcomes, genes or clinical values."""
    require_replaceable(page)
    results = read_results(root)
    with reading_slides(root, results.branches, None if blind else _image_score(results)) as read_slides:
        # Imported only now, so that the slides are being read while matplotlib loads.
        from histomine.cohort_report.page import write_page

        write_page(results, read_slides, page, title, blind)
