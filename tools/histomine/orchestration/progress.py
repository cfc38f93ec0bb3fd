"""What the jobs of a plan have given so far, and so what the next one is called with."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

from pydantic import BaseModel

from histomine.orchestration.planning.arguments import words_of
from histomine.orchestration.planning.graph import stages
from histomine.shared.command.provenance import provenance
from histomine_schemas.errors import InputError
from histomine_schemas.failure import Failure
from histomine_schemas.identity import identify
from histomine_schemas.jobs import RESULTS_FOLDER, File, Job
from histomine_schemas.run_plan import RunPlan, Written

_MOST_LISTED = 3


class Progress(BaseModel):
    made: dict[str, Written] = {}
    folders: set[str] = set()
    failures: dict[str, Failure] = {}
    """By the name of their record."""
    findings: dict[str, list[str]] = {}
    """The closing lines of each job on the cohort, by its first output."""

    def has(self, file: File) -> bool:
        return (
            not file.is_result
            or file == RESULTS_FOLDER
            or file.name in self.made
            or file.name in self.folders
        )

    def can_run(self, job: Job) -> bool:
        wanted = [file for file in job.files if file.role == "any"]
        if wanted and not any(map(self.has, wanted)):
            first = min(self.failures.values(), key=lambda failure: failure.slide_id or "~", default=None)
            cause = "no slide could be read" if job.tool == "codebook-fit" else "no slide gave features"
            why = f"{first.tool} refused {first.slide_id}, for one: {first.reason}" if first else "add one"
            raise InputError("the study", cause, why)
        return all(self.has(file) for file in job.files if file.role == "needed")

    def command_line(self, job: Job, place: Callable[[File], Path]) -> list[str | Path]:
        return words_of((each for each in job.arguments if isinstance(each, str) or self.has(each)), place)

    def add(self, job: Job, sizes: dict[str, int], results: Path) -> None:
        """Note the files that a job wrote, which lie in `results`."""
        self.made |= {name: Written(stage=job.stage, size_bytes=size) for name, size in sizes.items()}
        if job.record in sizes or not job.stage or job.slide_id:
            return
        self.folders |= {output.name for output in job.outputs if output.holds}
        first = job.outputs[0].name
        if stages()[job.stage].keeps_earlier:
            self.made[first] = self.made[first].model_copy(
                update={"digest": identify(results / first).digest}
            )
        branch = "".join(f"{part}: " for part in (job.record or "").split("/")[:-1] if part != "endpoints")
        self.findings[first] = [branch + line for line in stages()[job.stage].closing(results / first)]

    def refusal(self, job: Job, reason: str) -> Failure:
        assert job.record
        failure = Failure(**provenance(job.tool, {}, []), slide_id=job.slide_id, reason=reason)
        self.failures[job.record] = failure
        return failure

    def _failure_lines(self) -> Iterator[str]:
        by_tool = defaultdict(list)
        for _, failure in sorted(self.failures.items()):
            by_tool[failure.tool].append(failure)
        for tool, group in by_tool.items():
            if len(group) > _MOST_LISTED and (first := group[0]).slide_id:
                yield f"No {tool} result for {len(group)} slides, such as {first.slide_id}: {first.reason}."
            else:
                for failure in group:
                    yield f"No {tool} result for {failure.slide_id or 'the cohort'}: {failure.reason}."

    def closing_lines(self, plan: RunPlan, address: str) -> Iterator[str]:
        last = plan.jobs[-1]
        if tables := {file.name for file in last.files if file.role == "any" and self.has(file)}:
            count = len({job.slide_id for job in plan.jobs if job.outputs[0].name in tables})
            yield f"{count} of {len(plan.slides)} slides have features, in {address}/slides."
        yield from dict.fromkeys(
            line for job in plan.jobs for line in self.findings.get(job.outputs[0].name, ())
        )
        yield from dict.fromkeys(self._failure_lines())


def report_line(plan: RunPlan, address: str) -> str:
    return f"Report: {address}/{plan.jobs[-1].outputs[0].name}"


def files_under(folder: Path, *, follow_links: bool = False) -> dict[str, Path]:
    files = sorted(
        Path(parent, name) for parent, _, names in os.walk(folder, followlinks=follow_links) for name in names
    )
    return {"/".join(file.parts[len(folder.parts) :]): file for file in files}
