"""Runs steps on workers, skipping those that are done and recording those that fail."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from queue import LifoQueue
from types import TracebackType
from typing import Self, TypeVar

from histomine.orchestration.runner.ledger import Ledger
from histomine.orchestration.runner.step import Step
from histomine.orchestration.runner.workers import ToolCrash, Worker
from histomine.shared.command import messages
from histomine.shared.command.provenance import provenance
from histomine_schemas.atomic import write_bytes
from histomine_schemas.document import write_document
from histomine_schemas.errors import InputError
from histomine_schemas.failure import Failure

T = TypeVar("T")
R = TypeVar("R")


class Executor:
    def __init__(self, results: Path, threads: int) -> None:
        self.ledger = Ledger(results)
        self.finished: list[Step] = []
        self.adopted: list[Step] = []
        self.reused: list[Step] = []
        self.failures: list[Failure] = []
        self.crashed = False
        self._threads = self._threads_per_step = threads
        self._stopping = threading.Event()
        self._workers = [Worker() for _ in range(threads)]
        self._idle: LifoQueue[Worker] = LifoQueue()  # last in, because that one has its imports done
        for worker in self._workers:
            self._idle.put(worker)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self._stop()

    def _stop(self) -> None:
        self._stopping.set()
        for worker in self._workers:
            worker.stop()

    def require(self, step: Step) -> None:
        """Run a step that the rest can't do without: its failure is raised."""
        recipe = self.ledger.recipe(step)
        if self.ledger.is_done(step, recipe):
            self.reused.append(step)
        else:
            worker = self._idle.get()
            try:
                if self._stopping.is_set():
                    raise KeyboardInterrupt
                worker.run(
                    step.tool, [*map(str, step.argv), f"--threads={self._threads_per_step}", "--quiet"]
                )
            finally:
                self._idle.put(worker)
            self.ledger.record(step, recipe)
        self.finished.append(step)

    def attempt(self, step: Step) -> bool:
        """Run a step that may refuse its input or crash while the rest go on."""
        try:
            self.require(step)
        except (InputError, ToolCrash) as error:
            if self._stopping.is_set():
                raise
            self.crashed |= isinstance(error, ToolCrash)
            reason = error.reason if isinstance(error, InputError) else str(error)
            failure = Failure(**provenance(step.tool, {}, []), slide_id=step.slide_id, reason=reason)
            write_document(step.failure_record, failure)
            self.failures.append(failure)
            return False
        return True

    def adopt(self, source: Path, target: Path, *, link: bool) -> None:
        """Put a file of the user's among the results, as a link or a copy."""
        step = Step("link" if link else "copy", [source], [target], target)
        if not (target.exists() and target.samefile(source)):
            if link:
                target.parent.mkdir(exist_ok=True)
                target.unlink(missing_ok=True)
                target.symlink_to(source)
            else:
                write_bytes(target, source.read_bytes())
            self.ledger.record(step, None)
        self.adopted.append(step)

    def each(self, job: Callable[[T], R], items: Sequence[T], description: str) -> list[R]:
        """Share the CPUs among jobs that run steps, and return their results in order."""
        width = max(min(self._threads, len(items)), 1)
        self._threads_per_step = self._threads // width
        with ThreadPoolExecutor(width) as pool:
            futures = [pool.submit(job, item) for item in items]
            try:
                for future in messages.progress(as_completed(futures), description, len(futures)):
                    future.result()
            except BaseException:
                pool.shutdown(wait=False, cancel_futures=True)
                self._stop()
                raise
        self._threads_per_step = self._threads
        return [future.result() for future in futures]
