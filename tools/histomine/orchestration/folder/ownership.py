"""The decisions about a results folder, the same for the runner and the workflow. Nothing here touches it.

A file that no run wrote is never replaced or moved, and neither is an input. A result that was changed
since it was written may hold someone's work, so it is moved to altered/ rather than replaced.
"""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate, count, takewhile

from histomine.orchestration.planning.graph import stages
from histomine_schemas.errors import OutputError
from histomine_schemas.run_plan import PLAN_FILE, RunPlan, Written

LINK, FOLDER = -1, -2
SUPERSEDED, ALTERED = "superseded", "altered"
_ELSEWHERE = "move it, or choose another results folder"


@dataclass
class Ownership:
    """`size` gives a name's size in bytes, LINK, FOLDER, or None when nothing has that name."""

    address: str
    written: dict[str, Written]
    inputs: Collection[str]
    """The names of the study's inputs that lie in the folder."""
    size: Callable[[str], int | None]
    has_its_content: Callable[[str], bool] = lambda _: True

    def _refusal(self, name: str, cause: str) -> OutputError:
        return OutputError(f"{self.address}/{name}", cause, _ELSEWHERE)

    def is_intact(self, name: str) -> bool:
        size, written = self.size(name), self.written.get(name)
        if not written or size in (None, FOLDER):
            return False
        return written.size_bytes in (size, None) and self.has_its_content(name)

    def require_free(self, name: str) -> None:
        for folder in accumulate(name.split("/")[:-1], "{}/{}".format):
            if self.size(folder) not in (None, FOLDER, LINK):
                raise self._refusal(folder, "is a file, where the run needs a folder")
        if name in self.inputs:
            raise self._refusal(name, "is an input of this run, which would write over it")
        if self.size(name) is not None and (name not in self.written or self.size(name) == FOLDER):
            raise self._refusal(name, "is in the way of a result, and no run in this folder wrote it")

    def require_room(self, plan: RunPlan, in_place: Collection[str]) -> None:
        """As far as the plan knows its files. `in_place` are the adopted ones that are already there."""
        if self.size(PLAN_FILE) is not None and PLAN_FILE not in self.written:
            self.require_free(PLAN_FILE)
        for name in plan.adopted.keys() - in_place:
            self.require_free(name)
        for job in plan.jobs:
            for output in job.outputs:
                for name in [f"{output.name}/{file}" for file in output.holds] or [output.name]:
                    self.require_free(name)

    def _aside(self, folder: str, name: str) -> str:
        if self.size(folder) not in (None, FOLDER, LINK):
            raise self._refusal(folder, "is a file, where the run needs a folder")
        places = (f"{folder}/{name}" if number == 1 else f"{folder}/{number}/{name}" for number in count(1))
        return next(place for place in places if self.size(place) is None)

    def making_room(self, names: Iterable[str]) -> dict[str, str]:
        """The moves that must come before these names are written."""
        moves = {}
        for name in names:
            self.require_free(name)
            if self.size(name) is not None and not self.is_intact(name):
                moves[name] = self._aside(ALTERED, name)
        return moves

    def _sources_of_inputs(self, plan: RunPlan) -> Iterator[str]:
        """A study that starts from the folder's own results keeps what those came from."""
        if any(name in self.written for name in self.inputs):
            earlier = set(takewhile(lambda stage: stage not in plan.steps, stages()))
            yield from (name for name, written in self.written.items() if written.stage in earlier)

    def retiring(self, plan: RunPlan, current: Collection[str]) -> dict[str, str]:
        """The moves of what earlier runs wrote and this one didn't: in place it would pass for a result."""
        obsolete = self.written.keys() - {PLAN_FILE, *current, *self.inputs, *self._sources_of_inputs(plan)}
        moves = {name: self._aside(SUPERSEDED, name) for name in sorted(obsolete) if self.is_intact(name)}
        for name in obsolete:
            del self.written[name]
        return moves


def moved_lines(moves: Iterable[str], address: str) -> Iterator[str]:
    """`moves` are the places that files went to."""
    folders = [place.partition("/")[0] for place in moves]
    if retired := folders.count(SUPERSEDED):
        yield f"{retired} files of an earlier run no longer apply: moved to {address}/{SUPERSEDED}."
    if altered := folders.count(ALTERED):
        yield f"{altered} results had been changed since a run wrote them: kept in {address}/{ALTERED}."
