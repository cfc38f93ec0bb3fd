"""A study from its options to its closing lines."""

from pathlib import Path

from histomine.orchestration.folder.ownership import moved_lines
from histomine.orchestration.planning.plan import Options, make_plan
from histomine.orchestration.progress import report_line
from histomine.orchestration.runner.executor import Executor
from histomine.orchestration.runner.results_folder import held
from histomine.orchestration.runner.workers import ToolCrash
from histomine.shared.command import messages, threads
from histomine_schemas.run_plan import RunPlan


def checked_plan(options: Options) -> RunPlan:
    plan = make_plan(options)
    for note in plan.notes:
        messages.say(note)
    return plan


def run_study(options: Options, results: Path) -> None:
    """Refused inputs are results; a crash is not."""
    plan = checked_plan(options)
    with held(results.absolute(), plan) as folder:
        executor = Executor(plan, folder, threads.thread_count())
        executor.run()
    lines = [*executor.progress.closing_lines(plan, str(results))]
    if executor.reused:
        lines.append(f"{executor.reused} of {executor.finished} steps were up to date.")
    for line in [*lines, *moved_lines(folder.moved_to, str(results)), report_line(plan, str(results))]:
        messages.say(line)
    if executor.crashed:
        raise ToolCrash(f"a tool crashed, so the results are incomplete; see {results / 'report.html'}")
