from collections.abc import Iterator
from itertools import product

from histomine.shared.command.stage import VALIDATION, Draft, Stage
from histomine.shared.learning.options import also_for_apply
from histomine.survival_model.options import QUESTION
from histomine.survival_model.wording import closing_lines
from histomine_schemas.jobs import Job


def _fit_jobs(draft: Draft) -> Iterator[Job]:
    for cohort, (folder, endpoint) in product(draft.made("cohort", ""), draft.endpoints.items()):
        output = draft.output("survival", "survival", folder=folder, holds=("summary.json", "model.json"))
        yield draft.job(cohort.read(), *endpoint, output, folder=folder)


def _apply_jobs(draft: Draft) -> Iterator[Job]:
    for cohort, model in product(draft.made("cohort", VALIDATION), draft.made("survival")):
        folder, endpoint = VALIDATION + model.folder, draft.endpoints[model.folder]
        output = draft.output("applied", "survival", folder=folder, holds=("scores.parquet",))
        question = also_for_apply(draft.options.get("survival_model_args", ""), vars(QUESTION))
        yield draft.job(
            model.read(inside="model.json"), cohort.read(), *endpoint, output, *question, folder=folder
        )


_COLUMNS = ("covariates", "strata", "site", "batch")
STAGES = [
    Stage(
        name="survival-model",
        command=("fit",),
        scope="cohort",
        reads=("cohort",),
        writes=("survival",),
        passes=(
            "signature",
            "signature_column",
            *_COLUMNS,
            "horizon_years",
            "top",
            "fold_column",
            "permutations",
            "seed",
        ),
        names_columns=(*_COLUMNS, "fold_column"),
        jobs=_fit_jobs,
        closing=closing_lines,
    ),
    Stage(
        name="survival-apply",
        tool="survival-model",
        command=("apply",),
        scope="cohort",
        reads=("cohort", "survival"),
        writes=("applied",),
        passes=(*_COLUMNS, "horizon_years"),
        takes_args=False,
        jobs=_apply_jobs,
        closing=closing_lines,
    ),
]
