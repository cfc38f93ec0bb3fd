"""The lines that end a run: what was found, what failed and where the results are."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from histomine.orchestration.runner.executor import Executor
from histomine.orchestration.runner.findings import findings
from histomine_schemas.failure import Failure
from histomine_schemas.run_plan import RunPlan

_MOST_LISTED = 3


def _failure_lines(failures: list[Failure]) -> Iterator[str]:
    by_tool = defaultdict(list)
    for failure in sorted(failures, key=lambda failure: (failure.slide_id or "", failure.reason)):
        by_tool[failure.tool].append(failure)
    for tool, group in by_tool.items():
        if len(group) > _MOST_LISTED:
            first = group[0]
            yield f"No {tool} result for {len(group)} slides, such as {first.slide_id}: {first.reason}."
            continue
        for failure in group:
            yield f"No {tool} result for {failure.slide_id or 'the cohort'}: {failure.reason}."


def closing_lines(plan: RunPlan, executor: Executor, results: Path, superseded: int) -> Iterator[str]:
    if "codebook-recode" in plan.steps:
        recoded = sum(step.tool == "codebook-recode" for step in executor.finished)
        yield f"{recoded} of {len(plan.slides)} slides have features, in {results / 'slides'}."
    in_order = sorted(executor.finished, key=lambda step: (list(plan.steps).index(step.tool), step.outputs))
    yield from dict.fromkeys(line for step in in_order for line in findings(step.tool, step.outputs[0]))
    yield from _failure_lines(executor.failures)
    if executor.reused:
        yield f"{len(executor.reused)} of {len(executor.finished)} steps were up to date."
    if superseded:
        yield f"{superseded} files of an earlier run no longer apply: moved to {results / 'superseded'}."
    yield f"Report: {results / 'report.html'}"
