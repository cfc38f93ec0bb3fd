from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path
from typing import Annotated

from histomine.shared.command.app import Several
from histomine.shared.command.stage import VALIDATION, Draft, Option, Stage
from histomine.shared.tables.options import TableOptions
from histomine_schemas.jobs import Job


def _jobs(draft: Draft) -> Iterator[Job]:
    if "clinical" not in draft.options:
        return
    features = [
        *map(draft.given, draft.options.get("features", ())),
        *(each.read(role="any") for each in draft.made("features")),
        *(each.read(role="optional") for each in draft.made("further_features")),
    ]
    inputs = ["--features", *features, *filter(None, [draft.sheet])]
    yield draft.job(*inputs, draft.output("cohort", "cohort.h5"), is_essential=True)
    if draft.has_validation:
        output = draft.output("cohort", "cohort.h5", folder=VALIDATION)
        yield draft.job(*inputs, "--set=validation", output, folder=VALIDATION)


def _closing(path: Path) -> Iterator[str]:
    from histomine_schemas.cohort import CohortHeader
    from histomine_schemas.hdf5 import read_hdf5

    header, arrays = read_hdf5(path, CohortHeader, only=("patient_id", "event", "image/names"))
    events = f", {arrays['event'].sum()} events" if "event" in arrays else ""
    left_out = {patient for each in header.exclusions if each.what == "patient" for patient in each.ids}
    yield (
        f"Cohort: {len(arrays['patient_id'])} patients{events}, {len(arrays['image/names'])} image features; "
        f"{len(left_out)} patients left out."
    )
    yield from header.cautions


_FEATURES = Option(
    "features", Annotated[tuple[Path, ...], Several], "Feature tables, to use in place of reading slides."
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
        closing=_closing,
    )
]
