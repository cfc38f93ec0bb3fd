"""Runs a plan's jobs on workers, skipping those that are done and recording those that fail."""

import threading
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from queue import LifoQueue

from histomine.orchestration.planning.graph import levels, waves
from histomine.orchestration.progress import Progress
from histomine.orchestration.runner.results_folder import ResultsFolder
from histomine.orchestration.runner.workers import ToolCrash, Worker
from histomine.shared.command import messages
from histomine_schemas.atomic import write_bytes
from histomine_schemas.document import write_document
from histomine_schemas.errors import InputError
from histomine_schemas.jobs import RESULTS_FOLDER, File, Job
from histomine_schemas.run_plan import RunPlan, Written


class Executor:
    def __init__(self, plan: RunPlan, folder: ResultsFolder, threads: int) -> None:
        self.progress = Progress()
        self.finished = self.reused = 0
        self.crashed = self._has_new_results = False
        self._plan, self._folder, self._threads = plan, folder, threads
        self._counting, self._stopping = threading.Lock(), threading.Event()
        self._workers = [Worker() for _ in range(threads)]
        self._idle: LifoQueue[Worker] = LifoQueue()  # last in, because that one has its imports done
        for worker in self._workers:
            self._idle.put(worker)

    def run(self) -> None:
        last = [stage.name for stage in levels()[-1]]
        try:
            self._folder.adopt()
            for name, given in self._plan.adopted.items():
                self.progress.made[name] = Written(stage=given.stage, size_bytes=None)
            for wave in waves([job for job in self._plan.jobs if job.stage not in last]):
                self._run_jobs(self._runnable(wave))
            reporting = self._runnable([job for job in self._plan.jobs if job.stage in last])
            # Before the report, which shows whatever it finds.
            self._folder.retire_all_but({*self.progress.made, *self._folder.of_stages(last)})
            self._run_jobs(reporting)
            self._folder.retire_all_but(self.progress.made)
        except BaseException:
            for stage in last if self._has_new_results else ():
                self._folder.retire_stage(stage)  # the report no longer describes the folder
            raise
        finally:
            self._stop()

    def _stop(self) -> None:
        self._stopping.set()
        for worker in self._workers:
            worker.stop()

    def _runnable(self, jobs: list[Job]) -> list[Job]:
        """Those on the cohort take longest, and start first."""
        return sorted(filter(self.progress.can_run, jobs), key=lambda job: job.slide_id is not None)

    def _run_jobs(self, jobs: list[Job]) -> None:
        """The CPUs are shared among them."""
        width = max(min(self._threads, len(jobs)), 1)
        with ThreadPoolExecutor(width) as pool:
            futures = [pool.submit(self._run_job, job, self._threads // width) for job in jobs]
            doing = ", ".join(dict.fromkeys(job.stage for job in jobs))
            try:
                for future in messages.progress(as_completed(futures), doing, len(futures)):
                    future.result()
            except BaseException:
                pool.shutdown(wait=False, cancel_futures=True)
                self._stop()
                raise

    def _recipe(self, job: Job) -> str:
        files = [file for file in job.files if self.progress.has(file) and file != RESULTS_FOLDER]
        besides = None
        if RESULTS_FOLDER in job.arguments:
            patients = [(slide.slide_id, slide.patient_id) for slide in self._plan.slides]
            # The report also shows what `apply` wrote there by hand.
            applied = sorted(
                file for folder in ("", "*/") for file in self._folder.path.glob(f"{folder}applied/*")
            )
            besides = [
                patients,
                self._plan.notes,
                [(file.name, file.lstat().st_mtime_ns) for file in applied],
            ]
            files = [File("needed", name) for name in sorted(self.progress.made)]
        return self._folder.ledger.recipe(job, files, besides)

    def _call(self, job: Job, scratch: Path, threads: int) -> None:
        def place(file: File) -> Path:
            if file.role == "text":
                text = self._folder.scratch() / file.name
                write_bytes(text, (file.content or "").encode())
                return text
            if file.role == "given":
                return Path(file.name)
            return (scratch if file.role == "output" else self._folder.path) / file.name

        worker = self._idle.get()
        try:
            if self._stopping.is_set():
                raise KeyboardInterrupt
            worker.run(job.tool, [*self.progress.command_line(job, place), f"--threads={threads}", "--quiet"])
        finally:
            self._idle.put(worker)

    def _run_job(self, job: Job, threads: int) -> None:
        recipe = self._recipe(job)
        if stamps := self._folder.ledger.finished(recipe):
            sizes = {name: each.size_bytes for name, each in stamps.items()}
        else:
            scratch = self._folder.scratch()
            try:
                self._call(job, scratch, threads)
            except (InputError, ToolCrash) as error:
                if self._stopping.is_set() or not job.record:
                    raise
                self.crashed |= isinstance(error, ToolCrash)
                recipe, scratch = "", self._folder.scratch()
                reason = error.reason if isinstance(error, InputError) else str(error)
                write_document(scratch / job.record, self.progress.refusal(job, reason))
            sizes = self._folder.publish(scratch, recipe, job.stage)
        with self._counting:
            self.progress.add(job, sizes, self._folder.path)
            self.finished += job.record not in sizes
            self.reused += bool(stamps)
            self._has_new_results |= not stamps and job.record not in sizes
