from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING

from histomine.shared.command.stage import LEVEL, Draft, Stage
from histomine.shared.phrases import listing
from histomine_schemas.jobs import Job

if TYPE_CHECKING:
    from histomine_schemas.conditional import ConditionalHeader
    from histomine_schemas.parquet import Columns

_SUBJECTS = {"genes": "Genes that add to the image", "image": "Image features that add to the genes"}


def _jobs(draft: Draft) -> Iterator[Job]:
    if "expression" not in draft.options:
        return
    for cohort, (folder, endpoint) in product(draft.made("cohort", ""), draft.endpoints.items()):
        for test in _SUBJECTS:
            output = draft.output("conditional", f"conditional/{test}.parquet", folder=folder)
            yield draft.job(
                cohort.read(), "--test", test, *endpoint, output, folder=folder, label=f"cond-test-{test}"
            )


def _closing(path: Path) -> Iterator[str]:
    from histomine_schemas.conditional import read_conditional

    return findings(*read_conditional(path))


def findings(header: "ConditionalHeader", table: "Columns") -> Iterator[str]:
    found, tested = table["variable"][table["q"] < LEVEL], (table["q"] >= 0).sum()
    line = f"{_SUBJECTS[header.test]}, at q < {LEVEL}: {len(found)} of {tested}"
    line += f" ({listing(found, 3)})" * bool(len(found))
    if header.main_axes is not None:
        line += (
            f"; on the narrower question, given only the main axes: {(table['main_axes_q'] < LEVEL).sum()}"
        )
    yield f"{line}."
    if header.warning:
        yield header.warning


STAGES = [
    Stage(
        name="cond-test",
        scope="cohort",
        reads=("cohort",),
        writes=("conditional",),
        passes=("method", "covariates", "site"),
        names_columns=("covariates", "site"),
        jobs=_jobs,
        closing=_closing,
    )
]
