"""The place of cohort-build in a run."""

import re
from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path
from typing import Annotated

from histomine.shared.command.app import Several
from histomine.shared.command.stage import VALIDATION, Draft, Option, Stage
from histomine.shared.phrases import counted
from histomine.shared.tables.options import TableOptions
from histomine_schemas.errors import UsageError
from histomine_schemas.jobs import File, Job


def _jobs(draft: Draft) -> Iterator[Job]:
    if "clinical" not in draft.options:
        return
    if found := re.search(
        r"(?<!\S)--(set|set-column|endpoints)(?![\w-])", draft.options.get("cohort_build_args", "")
    ):
        raise UsageError(
            f"{found[0]} can't go in --cohort-build-args: give --set-column or --endpoints directly."
        )
    features = [
        *map(draft.given, draft.options.get("features", ())),
        *(each.read(role="any") for each in draft.made("features")),
        *(each.read(role="optional") for each in draft.made("further_features")),
    ]
    inputs: list[str | File] = ["--features", *features, *filter(None, [draft.sheet])]
    yield draft.job(*inputs, draft.output("cohort", "cohort.h5"), is_essential=True)
    if draft.has_validation:
        output = draft.output("cohort", "cohort.h5", folder=VALIDATION)
        yield draft.job(*inputs, "--set=validation", output, folder=VALIDATION)


def closing_lines(path: Path) -> Iterator[str]:
    from histomine.shared.tables.sets import IN_THE_OTHER_SET
    from histomine_schemas.cohort import CohortHeader
    from histomine_schemas.hdf5 import read_hdf5

    header, arrays = read_hdf5(
        path, CohortHeader, only=("patient_id", "event", "expression/names", "image/names")
    )
    sizes = [
        counted(len(arrays["patient_id"]), "patient"),
        counted(int(arrays["event"].sum()), "event") if "event" in arrays else "no outcome",
        *([counted(len(arrays["expression/names"]), "gene")] if "expression/names" in arrays else []),
        counted(len(arrays["image/names"]), "image feature"),
    ]
    left_out = sum(
        len(each.ids)
        for each in header.exclusions
        if each.what == "patient" and each.reason not in IN_THE_OTHER_SET.values()
    )
    yield f"Cohort: {', '.join(sizes)}; {counted(left_out, 'patient')} left out."
    yield from header.cautions


_FEATURES = Option(
    "features",
    Annotated[tuple[Path, ...], Several],
    "Feature tables or slide embeddings, to use in place of reading slides.",
)
STAGES = [
    Stage(
        name="cohort-build",
        scope="cohort",
        reads=("features", "further_features"),
        writes=("cohort",),
        passes=("clinical", "expression", *(each.name for each in fields(TableOptions))),
        options=(_FEATURES,),
        jobs=_jobs,
        closing=closing_lines,
    )
]
