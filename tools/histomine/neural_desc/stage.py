from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal

from histomine.neural_desc.options import DEFAULT_MODEL
from histomine.shared.command.app import Several
from histomine.shared.command.stage import Draft, Option, Stage
from histomine_schemas.errors import UsageError
from histomine_schemas.jobs import Job

_PASSES = ("device", "model_mpp", "max_windows")


def _is_chosen(draft: Draft) -> bool:
    if "neural" not in draft.options.get("descriptors", ()):
        if given := [name for name in ("model", *_PASSES) if name in draft.options]:
            raise UsageError(f"--{given[0].replace('_', '-')} needs --descriptors neural.")
        return False
    if all(slide.is_descriptors for slide in draft.slides):
        raise UsageError("--descriptors neural needs slides, not descriptor files or --features.")
    return True


def _fetch_jobs(draft: Draft) -> Iterator[Job]:
    model = draft.options.get("model", DEFAULT_MODEL)
    if _is_chosen(draft) and not draft.locate(Path(model)).is_dir():
        folder = draft.output("weights", "neural-model", holds=("config.json",))
        yield draft.job(f"--model={model}", folder, is_essential=True)


def _jobs(draft: Draft) -> Iterator[Job]:
    if not _is_chosen(draft):
        return
    fetched = draft.made("weights")
    model = fetched[0].read("--model") if fetched else draft.given(draft.options["model"], "--model")
    is_second = "gabor" in draft.options["descriptors"] or any(
        slide.descriptors or slide.is_descriptors for slide in draft.slides
    )
    folder = "neural/" if is_second else ""
    for prep in draft.made("prep"):
        if slide := prep.slide:
            output = draft.output("descriptors", "desc.h5", slide, folder=folder)
            yield draft.image_job(slide, prep.read("--prep"), model, output, folder=folder)


_DESCRIPTORS = Option(
    "descriptors",
    Annotated[tuple[Literal["gabor", "neural"], ...], Several],
    "How windows are described: either or both. Default: gabor.",
)
_MODEL = Option(
    "model",
    str,
    "For neural descriptors: a model's name on the Hugging Face hub, or a folder.",
    may_be_path=True,
)
STAGES = [
    Stage(
        name="neural-fetch",
        tool="neural-desc",
        command=("fetch",),
        scope="cohort",
        writes=("weights",),
        takes_args=False,
        needs_network=True,
        jobs=_fetch_jobs,
    ),
    Stage(
        name="neural-desc",
        scope="slide",
        reads=("prep", "weights"),
        writes=("descriptors",),
        passes=_PASSES,
        options=(_DESCRIPTORS, _MODEL),
        jobs=_jobs,
    ),
]
