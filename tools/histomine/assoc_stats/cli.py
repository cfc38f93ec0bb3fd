"""The assoc-stats command."""

from pathlib import Path

from histomine.assoc_stats.options import INPUTS, OPTIONS, AssocOptions, Inputs
from histomine.shared.command.app import RUNTIME, Output, Runtime, new_app, run_app

app = new_app("assoc-stats", example="assoc-stats cohort.h5 -o assoc --gene-sets hallmark.gmt")


@app.default
def assoc_stats(
    cohort: Path,
    /,
    *,
    output: Output,
    inputs: Inputs = INPUTS,
    options: AssocOptions = OPTIONS,
    runtime: Runtime = RUNTIME,
) -> None:
    """Test image features against clinical groups, genes, a signature and gene sets.

    Parameters
    ----------
    cohort
        The file that cohort-build wrote.
    output
        Folder for the result tables.
    """
    runtime.start()
    from histomine.assoc_stats.analysis import analyse

    analyse(cohort, output, inputs, options)


def main() -> int:
    return run_app(app)
