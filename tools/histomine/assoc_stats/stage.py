from collections.abc import Iterator
from pathlib import Path

from histomine.shared.command.stage import LEVEL, Draft, Stage
from histomine_schemas.jobs import Job


def _jobs(draft: Draft) -> Iterator[Job]:
    for cohort in draft.made("cohort", ""):
        yield draft.job(cohort.read(), draft.output("associations", "assoc", holds=("summary.json",)))


def _closing(folder: Path) -> Iterator[str]:
    from histomine_schemas.assoc import AssocSummary, CorrelationsHeader
    from histomine_schemas.document import read_document
    from histomine_schemas.parquet import read_table

    if screen := read_document(folder / "summary.json", AssocSummary).screen:
        _, table = read_table(folder / "correlations.parquet", CorrelationsHeader, only=["robust_q"])
        count = f"{'at least ' * (screen.listed < screen.passing)}{(table['robust_q'] < LEVEL).sum()}"
        yield f"Feature-gene pairs with |r| of {screen.min_r:g} or more, at q < {LEVEL}: {count}."


STAGES = [
    Stage(
        name="assoc-stats",
        scope="cohort",
        reads=("cohort",),
        writes=("associations",),
        passes=("signature", "signature_column", "groups", "seed"),
        names_columns=("groups",),
        jobs=_jobs,
        closing=_closing,
    )
]
