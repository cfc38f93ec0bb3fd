"""One task of the workflow: many calls of a tool in one process, with start-up paid once.

Earlier tasks' folders are staged in earlier/, and their files are found merged in inputs/.
"""

import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from histomine.orchestration.calls import parse_call
from histomine.orchestration.progress import Progress, files_under
from histomine.orchestration.workflow.tasks import TaskFile, place_of
from histomine.shared.command import messages, threads
from histomine.shared.command.app import invoke
from histomine_schemas.atomic import write_bytes
from histomine_schemas.document import write_document
from histomine_schemas.errors import HistomineError, InputError
from histomine_schemas.jobs import File, Job
from histomine_schemas.run_plan import Written

PROGRESS_FILE = ".progress.json"
_INPUTS = Path("inputs")


def _gather(task: TaskFile) -> Progress:
    """Failures are handed on from task to task, so the report knows of them without the files of each."""
    progress, links = Progress(), {Path(place): Path(staged) for place, staged in task.links.items()}
    for record in sorted(Path("earlier").glob(f"*/{PROGRESS_FILE}")):
        earlier = Progress.model_validate_json(record.read_bytes())
        progress.folders |= earlier.folders
        progress.failures |= earlier.failures
        links |= {_INPUTS / name: record.parent / name for name in earlier.made.keys() - earlier.failures}
    for place, staged in links.items():
        place.parent.mkdir(parents=True, exist_ok=True)
        place.symlink_to(staged.resolve())
        if place.is_relative_to(_INPUTS):
            progress.made[place.relative_to(_INPUTS).as_posix()] = Written(stage="", size_bytes=None)
    for name, failure in progress.failures.items():
        write_document(_INPUTS / name, failure)
    for name, text in task.texts.items():
        write_bytes(Path(name), text.encode())
    return progress


def _is_ours(tool: str) -> bool:
    """Another program of the same name, earlier on the PATH, takes a tool's place."""
    found = shutil.which(tool)
    return not found or Path(found).resolve().parent == Path(sysconfig.get_path("scripts")).resolve()


def _call(tool: str, words: list[str | Path]) -> str | None:
    """Return why another program refused its input, if it did. Ours raise."""
    if _is_ours(tool):
        invoke(*parse_call(tool, words))
        return None
    done = subprocess.run([tool, *words], stderr=subprocess.PIPE, text=True, errors="replace")
    if done.returncode == InputError.exit_status:
        return done.stderr.strip().rpartition("\n")[2]
    sys.stderr.write(done.stderr)
    if done.returncode:
        error = HistomineError(f"{tool} ended with status {done.returncode}")
        error.exit_status = done.returncode if done.returncode > 0 else 128 - done.returncode
        raise error
    return None


def _perform(job: Job, progress: Progress, results: Path) -> None:
    scratch = Path("scratch")

    def place(file: File) -> Path:
        if file.role == "output":
            (scratch / file.name).parent.mkdir(parents=True, exist_ok=True)
            return scratch / file.name
        if file.role == "text":
            write_bytes(Path("texts", file.name), (file.content or "").encode(), vouched_for=True)
            return Path("texts", file.name)
        return Path(place_of(file.name)) if file.role == "given" else _INPUTS / file.name

    try:
        reason = _call(job.tool, [*progress.command_line(job, place), f"--threads={threads.thread_count()}"])
    except InputError as error:
        if not job.record:
            raise
        reason = error.reason
    if reason is not None:
        if not job.record:
            raise InputError(job.tool, "refused its input", reason)
        shutil.rmtree(scratch, ignore_errors=True)
        write_document(scratch / job.record, progress.refusal(job, reason))
    sizes = {}
    for name, file in files_under(scratch).items():
        (results / name).parent.mkdir(parents=True, exist_ok=True)
        sizes[name] = file.replace(results / name).stat().st_size
    progress.add(job, sizes, results)


def perform_task(path: Path, results: Path) -> None:
    task = TaskFile.model_validate_json(path.read_bytes())
    progress = _gather(task)
    earlier = set(progress.made)
    for job in filter(progress.can_run, task.jobs):
        messages.say(f"{job.tool}: {job.slide_id or 'the cohort'}")
        _perform(job, progress, results)
    progress.made = {name: each for name, each in progress.made.items() if name not in earlier}
    write_bytes(results / PROGRESS_FILE, progress.model_dump_json().encode(), vouched_for=True)
