"""A study from its options to its closing lines."""

import signal
import sys
import threading
from pathlib import Path

from histomine.orchestration.folder.ownership import moved_lines
from histomine.orchestration.folder.record import plan_text, written_earlier
from histomine.orchestration.planning.plan import Options, given_addresses, make_plan, require_present
from histomine.orchestration.progress import report_line
from histomine.orchestration.runner.executor import Executor
from histomine.orchestration.runner.results_folder import held
from histomine.orchestration.runner.workers import ToolCrash
from histomine.shared.command import messages, threads
from histomine_schemas.atomic import write_bytes
from histomine_schemas.errors import HistomineError
from histomine_schemas.run_plan import PLAN_FILE, RunPlan


def checked_plan(options: Options) -> RunPlan:
    plan = make_plan(options)
    require_present(map(Path, sorted(given_addresses(plan))))
    for note in plan.notes:
        messages.say(note)
    return plan


def write_plan(options: Options, path: Path) -> None:
    """In place of a results folder's plan, it keeps that folder's list of written files."""
    earlier = path.read_text("utf-8", "replace") if path.is_file() else None
    write_bytes(path, plan_text(checked_plan(options), written_earlier({PLAN_FILE: earlier}.get)).encode())


def run_study(options: Options, results: Path) -> None:
    """Refused inputs are results; a crash is not."""
    plan = checked_plan(options)
    if threading.current_thread() is threading.main_thread():  # a scheduler's time limit, too, tidies up
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
    with held(results.absolute(), plan) as folder:
        executor = Executor(plan, folder, threads.thread_count())
        try:
            executor.run()
        except HistomineError:
            for line in moved_lines(folder.moved_to, str(results)):
                messages.say(line)
            raise
    lines = [*executor.progress.closing_lines(plan, str(results))]
    if executor.reused:
        lines.append(f"{executor.reused} of {executor.finished} steps were up to date.")
    for line in [*lines, *moved_lines(folder.moved_to, str(results)), report_line(plan, str(results))]:
        messages.say(line)
    if executor.crashed:
        raise ToolCrash(f"a tool crashed, so the results are incomplete; see {results / 'report.html'}")
