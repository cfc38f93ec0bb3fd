"""`histomine run` and `histomine plan`. Loading this reads every tool's options."""

from histomine.orchestration.planning.options import NOTHING_GIVEN, Study, given_options
from histomine.shared.command.app import RUNTIME, Output, Runtime


def run(*, output: Output, study: Study = NOTHING_GIVEN, runtime: Runtime = RUNTIME) -> None:
    """Take a study from slides to report. A second run redoes only what changed.

    Parameters
    ----------
    output
        The results folder.
    """
    runtime.start()
    from histomine.orchestration.runner.run import run_study

    run_study(given_options(study), output)


def plan(*, output: Output, study: Study = NOTHING_GIVEN, runtime: Runtime = RUNTIME) -> None:
    """Check a study's sheet, tables and options without reading a slide, and write what would be run.

    Parameters
    ----------
    output
        The plan, as JSON.
    """
    runtime.start()
    from histomine.orchestration.runner.run import write_plan

    write_plan(given_options(study), output)
