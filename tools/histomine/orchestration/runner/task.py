"""One task of the Nextflow workflow: many calls of a tool in one job, with start-up paid once."""

import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from pydantic import BaseModel

from histomine.orchestration.runner.tools import tool_app
from histomine.shared.command import messages, threads
from histomine.shared.command.app import invoke
from histomine.shared.command.provenance import provenance
from histomine_schemas.document import write_document
from histomine_schemas.errors import HistomineError, InputError
from histomine_schemas.failure import Failure


class Call(BaseModel):
    argv: list[str]
    slide_id: str | None = None
    record: Path | None = None
    """Where a refusal is recorded. Without it, a refusal fails the task."""


class Task(BaseModel):
    """Written by nextflow/functions/task.nf. Paths are relative to the task's folder."""

    earlier: list[Path]
    links: dict[Path, Path]
    calls: list[Call]


def _link_inputs(task: Task) -> None:
    merged = {
        "inputs" / file.relative_to(folder): file
        for folder in task.earlier
        for file in folder.rglob("*")
        if file.is_file()
    }
    for name, staged in (merged | task.links).items():
        name.parent.mkdir(parents=True, exist_ok=True)
        name.symlink_to(staged.resolve())


def _is_ours(tool: str) -> bool:
    """Another program of the same name, earlier on the PATH, takes a tool's place."""
    found = shutil.which(tool)
    return not found or Path(found).resolve().parent == Path(sysconfig.get_path("scripts")).resolve()


def _run_program(argv: list[str]) -> str | None:
    done = subprocess.run(argv, stderr=subprocess.PIPE, text=True, errors="replace")
    if done.returncode == InputError.exit_status:
        return done.stderr.strip().rpartition("\n")[2]
    sys.stderr.write(done.stderr)
    if done.returncode:
        error = HistomineError(f"{argv[0]} ended with status {done.returncode}")
        error.exit_status = done.returncode if done.returncode > 0 else 128 - done.returncode
        raise error
    return None


def _refusal(call: Call, cpus: int) -> str | None:
    """Run a call, and return why the tool refused its input, if it did."""
    argv = [*call.argv, f"--threads={cpus}"]
    if not _is_ours(argv[0]):
        return _run_program(argv)
    try:
        invoke(tool_app(argv[0]), argv[1:])
    except InputError as error:
        if not call.record:
            raise
        return error.reason
    return None


def run_task(path: Path, results: Path) -> None:
    task, cpus = Task.model_validate_json(path.read_bytes()), threads.thread_count()
    _link_inputs(task)
    for call in task.calls:
        tool = call.argv[0]
        messages.say(f"{tool}: {call.slide_id or 'the cohort'}")
        (results / ("slides" if call.slide_id else "")).mkdir(parents=True, exist_ok=True)
        if (reason := _refusal(call, cpus)) is None:
            continue
        if not call.record:
            raise InputError(tool, "refused its input", reason)
        write_document(
            call.record, Failure(**provenance(tool, {}, []), slide_id=call.slide_id, reason=reason)
        )
