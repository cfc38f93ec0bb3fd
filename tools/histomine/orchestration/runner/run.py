"""A study from its options to its closing lines."""

from pathlib import Path

from histomine.orchestration.runner.chain import Chain
from histomine.orchestration.runner.executor import Executor
from histomine.orchestration.runner.options import Study
from histomine.orchestration.runner.plan import make_plan
from histomine.orchestration.runner.summary import closing_lines
from histomine.orchestration.runner.workers import ToolCrash
from histomine.shared.command import messages, threads
from histomine_schemas.run_plan import RunPlan


def checked_plan(study: Study) -> RunPlan:
    plan = make_plan(study)
    for note in plan.notes:
        messages.say(note)
    return plan


def run_study(study: Study, results: Path) -> int:
    """Return the exit status. Refused inputs are results; a crash is not."""
    plan = checked_plan(study)
    with Executor(results.absolute(), threads.thread_count()) as executor:
        superseded = Chain(plan, study.inputs, results.absolute(), executor).run()
    for line in closing_lines(plan, executor, results, superseded):
        messages.say(line)
    if executor.crashed:
        raise ToolCrash(f"a tool crashed, so the results are incomplete; see {results / 'report.html'}")
    return 0
