"""The assoc-stats command."""

from pathlib import Path
from typing import Annotated

from histomine.assoc_stats.options import OPTIONS, Options
from histomine.shared.command.app import RUNTIME, Output, Runtime, Several, new_app, run_app

app = new_app("assoc-stats", example="assoc-stats cohort.h5 -o assoc --signature genes.txt")


@app.default
def assoc_stats(
    cohort: Path,
    /,
    *,
    output: Output,
    groups: Annotated[tuple[str, ...], Several] = (),
    signature: Path | None = None,
    signature_column: str | None = None,
    options: Options = OPTIONS,
    runtime: Runtime = RUNTIME,
) -> None:
    """Test image features against clinical groups, genes and a signature.

    Parameters
    ----------
    cohort
        The file that cohort-build wrote.
    output
        Folder for the result tables.
    groups
        Two-group clinical columns to test, beside T, grade and stage. Default: all that are not outcomes.
    signature
        A list of genes; their mean expression is the signature.
    signature_column
        A clinical column, or a gene, that holds a ready signature.
    """
    runtime.start()
    from histomine.assoc_stats.analysis import analyse

    analyse(cohort, output, groups, signature, signature_column, options)


def main() -> int:
    return run_app(app)
