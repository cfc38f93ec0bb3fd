"""The stages that the tools declare, in an order that can be run."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from graphlib import TopologicalSorter
from importlib import import_module
from pathlib import Path
from typing import TypeVar

from cyclopts import App

import histomine
from histomine.shared.command.stage import Stage
from histomine_schemas.jobs import Job

T = TypeVar("T")


@cache
def _declared() -> list[Stage]:
    tools = sorted(module.parent.name for module in Path(histomine.__file__).parent.glob("*/stage.py"))
    found = (stage for tool in tools for stage in import_module(f"histomine.{tool}.stage").STAGES)
    return [replace(stage, tool=stage.tool or stage.name) for stage in found]


def upstream(stage: Stage) -> list[Stage]:
    """The stages whose products it may read. One with the scope `study` reads them all."""
    others = (other for other in _declared() if other.name != stage.name)
    return [other for other in others if stage.scope == "study" or set(other.writes) & set(stage.reads)]


@cache
def levels() -> list[list[Stage]]:
    """The stages of one level need only those of earlier levels."""
    by_name = {stage.name: stage for stage in _declared()}
    sorter = TopologicalSorter({name: [each.name for each in upstream(by_name[name])] for name in by_name})
    sorter.prepare()
    found = []
    while ready := sorter.get_ready():
        level = map(by_name.__getitem__, ready)
        found.append(sorted(level, key=lambda each: (each.scope == "slide", each.name), reverse=True))
        sorter.done(*ready)
    return found


@cache
def stages() -> dict[str, Stage]:
    return {stage.name: stage for level in levels() for stage in level}


def of_its_output(name: str, by_output: Mapping[str, T]) -> T | None:
    """The entry of the output that is this result, or of the output folder that holds it."""
    return by_output.get(name, by_output.get(name.rpartition("/")[0]))


def waves(jobs: list[Job]) -> list[list[Job]]:
    """Each job as early as the files that it reads allow. `jobs` are in the order of the stages."""
    found: dict[int, list[Job]] = {}
    ready: dict[str, int] = {}
    for job in jobs:
        wave = max((of_its_output(file.name, ready) or 0 for file in job.files if file.is_result), default=0)
        found.setdefault(wave, []).append(job)
        ready |= {output.name: wave + 1 for output in job.outputs}
    return list(found.values())


def tool_app(tool: str) -> App:
    """The one way to a tool: its command line."""
    app: App = import_module(f"histomine.{tool.replace('-', '_')}.cli").app
    return app
