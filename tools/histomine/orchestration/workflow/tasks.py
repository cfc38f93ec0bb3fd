"""A plan's jobs, gathered into the workflow's tasks: one for each stage and batch of slides."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import PurePosixPath

from pydantic import BaseModel

from histomine import __version__
from histomine.orchestration.planning.graph import of_its_output
from histomine_schemas.jobs import RESULTS_FOLDER, Job
from histomine_schemas.run_plan import PLAN_FILE, RunPlan


class TaskFile(BaseModel):
    """What `histomine workflow perform` reads. Paths are relative to the task's folder."""

    jobs: list[Job]
    links: dict[str, str] = {}
    """Staged files, by the path at which the jobs find them."""
    texts: dict[str, str] = {}
    version: str = __version__
    """So that -resume redoes a task after an upgrade."""


class Task(BaseModel):
    name: str
    stage: str
    needs: list[str]
    """The tasks whose results it reads."""
    addresses: list[str]
    """The user's files that it reads, to be staged in this order."""
    text: str


def place_of(address: str) -> str:
    """Files of one folder lie side by side under their own names, as a slide and its side files must."""
    path = PurePosixPath(address)
    return f"given/{hashlib.sha256(str(path.parent).encode()).hexdigest()[:12]}/{path.name}"


def _batches(ids: list[str], size: int, name: str = "s") -> Iterator[tuple[str, str]]:
    """Halve by the bits of each id's digest, so that a new slide disturbs only the batch that it joins."""
    if len(ids) <= size:
        yield from ((each, name) for each in ids)
        return
    for bit in (0, 1):
        half = [
            each for each in ids if int(hashlib.sha256(each.encode()).hexdigest(), 16) >> len(name) & 1 == bit
        ]
        yield from _batches(half, size, f"{name}{bit}")


def _task(name: str, jobs: list[Job], plan: RunPlan, makers: dict[str, str]) -> Task:
    files = [file for job in jobs for file in job.files]
    results = {file.name for file in files if file.is_result}
    places = {place_of(file.name): file.name for file in files if file.role == "given"}
    places |= {f"inputs/{each}": plan.adopted[each].address for each in sorted(results & plan.adopted.keys())}
    needs = {of_its_output(each, makers) for each in results}
    texts = {}
    if RESULTS_FOLDER in files:
        texts[f"inputs/{PLAN_FILE}"] = plan.model_copy(update={"jobs": []}).model_dump_json()
    links = {place: f"staged/file{number}" for number, place in enumerate(places, 1)}
    return Task(
        name=name,
        stage=jobs[0].stage,
        needs=sorted(filter(None, needs - {name})),
        addresses=list(places.values()),
        text=TaskFile(jobs=jobs, links=links, texts=texts).model_dump_json(indent=1, exclude_none=True),
    )


def tasks_of(plan: RunPlan, batch_size: int) -> list[Task]:
    batch_of = dict(_batches([slide.slide_id for slide in plan.slides], batch_size))
    grouped = defaultdict(list)
    for job in plan.jobs:
        grouped[f"{job.stage} {batch_of[job.slide_id]}" if job.slide_id else job.stage].append(job)
    makers = {output.name: name for name, jobs in grouped.items() for job in jobs for output in job.outputs}
    return [_task(name, jobs, plan, makers) for name, jobs in grouped.items()]
