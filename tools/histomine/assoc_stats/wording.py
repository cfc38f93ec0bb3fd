"""An association folder in a few lines, for the terminal. It is light to import."""

from collections.abc import Iterator
from pathlib import Path

from histomine.shared.command.stage import LEVEL
from histomine.shared.phrases import listing


def closing_lines(folder: Path) -> Iterator[str]:
    from histomine_schemas.assoc import IMAGE_SCORE, AssocSummary, CorrelationsHeader, GeneSetsHeader
    from histomine_schemas.document import read_document
    from histomine_schemas.parquet import read_table

    summary = read_document(folder / "summary.json", AssocSummary)
    if screen := summary.screen:
        _, table = read_table(folder / "correlations.parquet", CorrelationsHeader, only=["robust_q"])
        count = f"{'at least ' * (screen.listed < screen.passing)}{(table['robust_q'] < LEVEL).sum()}"
        yield f"Feature-gene pairs with |r| of {screen.min_r:g} or more, at q < {LEVEL}: {count}."
    if sets := summary.gene_sets:
        _, table = read_table(folder / "gene_sets.parquet", GeneSetsHeader, only=["feature", "gene_set", "q"])
        of_score = table["feature"] == IMAGE_SCORE
        for subject, rows in (("an image feature", ~of_score), ("the image score", of_score)):
            if rows.any():
                found = list(dict.fromkeys(table["gene_set"][rows & (table["q"] < LEVEL)]))
                names = f" ({listing(found, 3)})" if found else ""
                yield f"Gene sets that go with {subject}, at q < {LEVEL}: {len(found)} of {sets.sets}{names}."
