from collections.abc import Iterator
from itertools import product
from pathlib import Path

from histomine.shared.command.stage import Draft, Stage, verdict
from histomine_schemas.jobs import Job


def _jobs(draft: Draft) -> Iterator[Job]:
    for cohort, (folder, endpoint) in product(draft.made("cohort", ""), draft.endpoints.items()):
        output = draft.output("survival", "survival", folder=folder, holds=("summary.json", "model.json"))
        yield draft.job(cohort.read(), *endpoint, output, folder=folder)


def _closing(folder: Path) -> Iterator[str]:
    from histomine_schemas.survival import SUMMARY_FILE, read_survival_summary

    summary = read_survival_summary(folder / SUMMARY_FILE)
    score, added = summary.image_score, summary.added_value
    if score.p is not None and score.c_index is not None:
        figures = f"validated p = {score.p:.2g}, C-index {score.c_index:.2f}"
        yield f"The image predicts the outcome: {verdict(score.p)} ({figures})."
    if added and added.p is not None:
        yield f"The image adds to the signature: {verdict(added.p)} (validated p = {added.p:.2g})."
    for check in summary.confounding:
        if check.flagged:
            yield f"Caution: the {check.score} score follows {check.factor.replace('_', ' ')}."


STAGES = [
    Stage(
        name="survival-model",
        command=("fit",),
        scope="cohort",
        reads=("cohort",),
        writes=("survival",),
        passes=(
            *("signature", "signature_column", "covariates", "strata", "site", "batch"),
            *("horizon_years", "permutations", "seed"),
        ),
        names_columns=("covariates", "strata", "site", "batch"),
        jobs=_jobs,
        closing=_closing,
    )
]
