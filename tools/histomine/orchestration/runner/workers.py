"""Long-lived processes that run command lines: start-up is paid once, and a crash costs one step."""

import multiprocessing
import signal
import sys
import traceback
from multiprocessing.process import BaseProcess
from pathlib import Path

from histomine.orchestration.calls import parse_call
from histomine.shared.command import messages
from histomine.shared.command.app import invoke
from histomine.shared.command.processes import end_with_parent
from histomine_schemas.errors import HistomineError

if sys.platform == "win32":
    from multiprocessing.connection import PipeConnection as Connection
else:
    from multiprocessing.connection import Connection


class ToolCrash(HistomineError):
    """A tool died or met a bug, rather than refusing its input."""

    exit_status = 70


def _serve(connection: Connection, is_quiet: bool) -> None:
    end_with_parent()
    messages.set_always_announce(not is_quiet)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the runner stops its workers itself
    while True:
        try:
            tool, argv = connection.recv()
        except (EOFError, OSError):
            return
        problem = None
        try:
            invoke(*parse_call(tool, argv))
        except HistomineError as error:
            problem = error
        except Exception as error:
            traceback.print_exc()
            problem = ToolCrash(f"{tool} failed unexpectedly: {error!r}")
        connection.send(problem)


class Worker:
    """Starts on first use, and again after a crash. One caller at a time."""

    def __init__(self) -> None:
        self._running: tuple[BaseProcess, Connection] | None = None

    def _start(self) -> tuple[BaseProcess, Connection]:
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe()
        process = context.Process(target=_serve, args=(theirs, messages.is_quiet()))
        process.start()
        theirs.close()
        return process, ours

    def run(self, tool: str, argv: list[str | Path]) -> None:
        """Raises what the tool raised."""
        process, connection = self._running = self._running or self._start()
        try:
            connection.send((tool, argv))
            problem = connection.recv()
        except (EOFError, OSError) as error:
            process.join()
            self._running = None
            hint = "; if memory ran out, use fewer --threads"
            raise ToolCrash(f"{tool} was killed (status {process.exitcode}){hint}") from error
        if problem:
            raise problem

    def stop(self) -> None:
        if running := self._running:
            running[0].terminate()
            running[0].join()
