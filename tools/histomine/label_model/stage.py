from collections.abc import Iterator
from itertools import product
from typing import Annotated

from histomine.label_model.wording import closing_lines
from histomine.shared.command.app import Several
from histomine.shared.command.stage import VALIDATION, Draft, Option, Stage
from histomine.shared.learning.options import also_for_apply
from histomine_schemas.jobs import Job


def _fit_jobs(draft: Draft) -> Iterator[Job]:
    if labels := draft.options.get("labels"):
        for cohort in draft.made("cohort", ""):
            output = draft.output("labels", "labels", holds=("summary.json", "model.json"))
            yield draft.job(cohort.read(), *(f"--label={label}" for label in labels), output)


def _apply_jobs(draft: Draft) -> Iterator[Job]:
    for cohort, model in product(draft.made("cohort", VALIDATION), draft.made("labels")):
        output = draft.output("predictions", "labels", folder=VALIDATION, holds=("summary.json",))
        question = also_for_apply(draft.options.get("label_model_args", ""), _SHARED)
        yield draft.job(model.read(inside="model.json"), cohort.read(), output, *question, folder=VALIDATION)


_SHARED = ("leave_out", "site", "covariates", "seed")
_LABELS = "Clinical columns to predict from the image, such as a mutation or a subtype."
STAGES = [
    Stage(
        name="label-model",
        command=("fit",),
        scope="cohort",
        reads=("cohort",),
        writes=("labels",),
        passes=("leave_out", "site", "covariates", "fold_column", "permutations", "seed"),
        options=(Option("labels", Annotated[tuple[str, ...], Several], _LABELS),),
        names_columns=("labels", "site", "covariates", "fold_column"),
        jobs=_fit_jobs,
        closing=closing_lines,
    ),
    Stage(
        name="label-apply",
        tool="label-model",
        command=("apply",),
        scope="cohort",
        reads=("cohort", "labels"),
        writes=("predictions",),
        passes=_SHARED,
        takes_args=False,
        jobs=_apply_jobs,
        closing=closing_lines,
    ),
]
