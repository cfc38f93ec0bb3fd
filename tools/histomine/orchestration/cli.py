"""`histomine`: run a whole study, try the demo, or look at a file."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter
from cyclopts.validators import Number

from histomine.orchestration.workflow.cli import app as workflow
from histomine.shared.command.app import RUNTIME, Output, Runtime, Seed, new_app, run_app
from histomine.shared.command.messages import say

app = new_app(
    "histomine",
    summary="Find the tissue patterns in H&E slides that track genes and outcome.",
    example="histomine run --slides slides/ --clinical clinical.csv --expression genes.csv -o results",
)
# By name, so that the other commands start without loading every tool's options.
app.command(
    "histomine.orchestration.study_commands:run",
    name="run",
    help="Take a study from slides to report. A second run redoes only what changed.",
    help_epilogue=app.help_epilogue,
)
app.command(
    "histomine.orchestration.study_commands:plan",
    name="plan",
    help="Check a study's sheet, tables and options without reading a slide, and write what would be run.",
    help_epilogue="Example: histomine plan --slides slides.csv --clinical clinical.csv -o plan.json",
)
app.command(workflow)


@app.command(help_epilogue="Example: histomine demo -o demo")
def demo(
    *,
    output: Output,
    patients: Annotated[int, Parameter(validator=Number(gte=10, lte=999))] = 100,
    seed: Seed = 0,
    runtime: Runtime = RUNTIME,
) -> None:
    """Simulate a cohort with known effects, and run everything on it.

    Parameters
    ----------
    output
        Folder for the results. The simulated study goes in its input/ folder.
    patients
        Size of the cohort.
    """
    runtime.start()
    from histomine.orchestration.demo.run import run_demo

    run_demo(output, patients, seed)


@app.command(help_epilogue="Example: histomine validate results/cohort.h5 results/slides/*.parquet")
def validate(file: Path, /, *files: Path, runtime: Runtime = RUNTIME) -> int:
    """Check files against their contracts, reading each whole.

    Parameters
    ----------
    file
        An HDF5, Parquet or JSON file of any histomine kind.
    files
        More of them.
    """
    runtime.start()
    from histomine.orchestration.inspection import validate_files

    return validate_files([file, *files])


@app.command(help_epilogue="Example: histomine inspect results/cohort.h5")
def inspect(file: Path, /, *, runtime: Runtime = RUNTIME) -> None:
    """Print a file's metadata and the shapes of its contents, as JSON.

    Parameters
    ----------
    file
        An HDF5, Parquet or JSON file of any histomine kind.
    """
    runtime.start()
    from histomine.orchestration.inspection import describe

    print(describe(file))


@app.command(help_epilogue="Example: histomine export results -o study.h5ad")
def export(results: Path, /, *, output: Output, runtime: Runtime = RUNTIME) -> None:
    """Write a study as AnnData: patients by image features, with the clinical table and the scores.

    Parameters
    ----------
    results
        A folder that `histomine run` wrote.
    output
        The .h5ad file.
    """
    runtime.start()
    from histomine.orchestration.export import export_study

    say(export_study(results, output))


def main() -> int:
    return run_app(app)
