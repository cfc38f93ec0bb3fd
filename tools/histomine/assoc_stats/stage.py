from collections.abc import Iterator

from histomine.assoc_stats.wording import closing_lines
from histomine.shared.command.stage import Draft, Stage
from histomine_schemas.jobs import Job


def _jobs(draft: Draft) -> Iterator[Job]:
    fits = draft.made("survival", "") if "gene_sets" in draft.options else []
    scores = [fit.read("--scores", "optional", inside="scores.parquet") for fit in fits]
    for cohort in draft.made("cohort", ""):
        yield draft.job(
            cohort.read(), *scores, draft.output("associations", "assoc", holds=("summary.json",))
        )


STAGES = [
    Stage(
        name="assoc-stats",
        scope="cohort",
        reads=("cohort", "survival"),
        writes=("associations",),
        passes=(
            "signature",
            "signature_column",
            "groups",
            "gene_sets",
            "gene_map",
            "site",
            "covariates",
            "seed",
        ),
        names_columns=("groups", "site", "covariates"),
        jobs=_jobs,
        closing=closing_lines,
    )
]
