"""`histomine workflow`: what the Nextflow workflow's processes call."""

from pathlib import Path

from cyclopts import App

from histomine.shared.command.app import RUNTIME, Count, Output, Runtime

app = App(
    name="workflow",
    help="The steps of the Nextflow workflow, which writes their JSON requests.",
    help_epilogue="Example: histomine workflow perform jobs.json -o results",
)


@app.command
def plan(request: Path, /, *, output: Output, runtime: Runtime = RUNTIME) -> None:
    """Say where to look for the slides, or, given what was seen there, which tasks to run."""
    runtime.start()
    from histomine.orchestration.workflow.request import answer_request

    answer_request(request, output)


@app.command
def perform(jobs: Path, /, *, output: Output, runtime: Runtime = RUNTIME) -> None:
    """Run a list of one tool's jobs in one process, in a task's folder."""
    runtime.start()
    from histomine.orchestration.workflow.perform import perform_task

    perform_task(jobs, output)


@app.command
def finish(request: Path, /, *, output: Output, runtime: Runtime = RUNTIME) -> None:
    """Say which files to move, copy and link in the results folder, and word the closing lines."""
    runtime.start()
    from histomine.orchestration.workflow.finish import answer_finish

    answer_finish(request, output)


@app.command
def simulate(patients: Count, /, *, output: Output, runtime: Runtime = RUNTIME) -> None:
    """Write the simulated study of the test profile."""
    runtime.start()
    from histomine.orchestration.demo.cohort import write_study

    write_study(output, patients, 0)
