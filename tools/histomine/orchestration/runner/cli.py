"""`histomine run` and `histomine plan`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from histomine.orchestration.runner.options import NOTHING_GIVEN, Study
from histomine.shared.command.app import RUNTIME, Output, Runtime

# The Nextflow workflow states its jobs in a JSON file, in place of a study's options.
FromWorkflow = Annotated[Path | None, Parameter(show=False)]


def run(
    *, output: Output, study: Study = NOTHING_GIVEN, task: FromWorkflow = None, runtime: Runtime = RUNTIME
) -> int:
    """Take a study from slides to report. A second run redoes only what changed.

    Parameters
    ----------
    output
        The results folder.
    """
    runtime.start()
    if task:
        from histomine.orchestration.runner.task import run_task

        run_task(task, output)
        return 0
    from histomine.orchestration.runner.run import run_study

    return run_study(study, output)


def plan(
    *, output: Output, study: Study = NOTHING_GIVEN, request: FromWorkflow = None, runtime: Runtime = RUNTIME
) -> None:
    """Check a study's sheet, tables and options without reading a slide, and write what would be run.

    Parameters
    ----------
    output
        The plan, as JSON.
    """
    runtime.start()
    if request:
        from histomine.orchestration.runner.request import answer_request

        answer_request(request, output)
        return
    from histomine.orchestration.runner.run import checked_plan
    from histomine_schemas.document import write_document

    write_document(output, checked_plan(study))
