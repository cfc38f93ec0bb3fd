from collections.abc import Iterator
from itertools import product
from pathlib import Path

from histomine.shared.command.stage import LEVEL, Draft, Stage
from histomine.shared.phrases import listing
from histomine_schemas.jobs import Job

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

    header, table = read_conditional(path)
    found = table["variable"][table["q"] < LEVEL]
    names = f" ({listing(found, 3)})" if len(found) else ""
    yield f"{_SUBJECTS[header.test]}, at q < {LEVEL}: {len(found)} of {(table['q'] >= 0).sum()}{names}."
    if header.warning:
        yield header.warning


STAGES = [
    Stage(
        name="cond-test",
        scope="cohort",
        reads=("cohort",),
        writes=("conditional",),
        passes=("method", "covariates"),
        jobs=_jobs,
        closing=_closing,
    )
]
