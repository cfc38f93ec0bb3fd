from collections.abc import Iterator
from dataclasses import replace

from histomine.shared.command.stage import Draft, Stage
from histomine_schemas.jobs import RESULTS_FOLDER, File, Job

# Descriptors and models are large, and the page shows neither.
_UNSEEN = ("descriptors", "regions", "weights")


def _jobs(draft: Draft) -> Iterator[Job]:
    shown = [
        each.read(role="any" if each.kind == "features" else "optional")
        for each in draft.products
        if each.kind not in _UNSEEN
    ]
    page, figures = draft.output("report", "report.html"), File("output", "report", holds=(".sha256sums",))
    yield replace(draft.job(RESULTS_FOLDER, page, is_essential=True), also_reads=(*shown, figures))


STAGES = [Stage(name="cohort-report", scope="study", writes=("report",), jobs=_jobs)]
