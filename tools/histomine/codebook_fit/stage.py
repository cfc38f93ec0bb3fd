from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from histomine.shared.command.app import Several
from histomine.shared.command.stage import Draft, Option, Stage
from histomine_schemas.errors import UsageError
from histomine_schemas.jobs import Job


def _jobs(draft: Draft) -> Iterator[Job]:
    folders = sorted({each.folder for each in draft.made("descriptors")})
    if finished := draft.options.get("codebook"):
        if draft.options.keys() & {"k", "k_range", "examples"}:
            raise UsageError("--codebook is used as it is: leave out -k, --k-range and --examples.")
        if len(finished) != len(folders):
            raise UsageError("Give --codebook one file for each of --descriptors, and none with --features.")
        from histomine_schemas.codebook import read_codebook

        named = [bool(read_codebook(draft.locate(path)).header.name) for path in finished]
        if len(finished) > 1 and sorted(named) != [False, True]:
            raise UsageError(
                "Of two codebooks, the neural one must be fitted with --name, and the other without."
            )
        for folder, (_, path) in zip(folders, sorted(zip(named, finished, strict=True)), strict=True):
            draft.adopt(path, draft.output("codebook", "codebook.h5", folder=folder))
        return
    for folder in folders:
        training = [
            each for each in draft.made("descriptors", folder) if each.slide and each.slide.trains_codebook
        ]
        # Nothing has read another program's descriptors yet. Recoding then lists a damaged file.
        has_foreign = any(each.name in draft.adopted for each in training)
        yield draft.job(
            *(each.read(role="any") for each in training),
            *["--skip-damaged"] * has_foreign,
            *[f"--name={folder.rstrip('/')}"] * bool(folder),
            draft.output("codebook", "codebook.h5", folder=folder),
            folder=folder,
            is_essential=True,
        )


_CODEBOOK = Option(
    "codebook", Annotated[tuple[Path, ...], Several], "A finished codebook, to use in place of fitting one."
)
STAGES = [
    Stage(
        name="codebook-fit",
        scope="cohort",
        reads=("descriptors",),
        writes=("codebook",),
        passes=("k", "k_range", "examples", "seed"),
        options=(_CODEBOOK,),
        keeps_earlier=True,
        jobs=_jobs,
    )
]
