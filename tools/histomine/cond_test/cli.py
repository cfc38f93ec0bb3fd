from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from histomine.cond_test.options import ConditionalOptions
from histomine.shared.command.app import RUNTIME, Output, Runtime, new_app, run_app

app = new_app("cond-test", example="cond-test cohort.h5 --test genes --covariates age stage -o genes.parquet")


@app.default
def cond_test(
    cohort: Path,
    /,
    *,
    output: Output,
    options: Annotated[ConditionalOptions, Parameter(name="*")],
    runtime: Runtime = RUNTIME,
) -> None:
    """Test whether each gene adds to the prognosis beyond the image features, or the reverse.

    Parameters
    ----------
    cohort
        From cohort-build, with outcomes and expression.
    output
        A row per tested variable, as Parquet.
    """
    runtime.start()
    from histomine.cond_test.run import run

    run(cohort, options, output)


def main() -> int:
    return run_app(app)
