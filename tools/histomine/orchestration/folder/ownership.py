"""The decisions about a results folder, the same for the runner and the workflow. Nothing here touches it.

A file that no run wrote is never replaced or moved, and neither is an input. A result that was changed
since it was written may hold someone's work, so it is moved to altered/ rather than replaced.
"""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import accumulate, count, takewhile

from histomine.orchestration.planning.graph import stages
from histomine.shared.phrases import counted
from histomine_schemas.errors import OutputError
from histomine_schemas.run_plan import PLAN_FILE, RunPlan, Written

LINK, FOLDER = -1, -2
SUPERSEDED, ALTERED = "superseded", "altered"
_ELSEWHERE = "move it, or choose another results folder"


def _folders(name: str) -> Iterator[str]:
    return accumulate(name.split("/")[:-1], "{}/{}".format)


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
        for folder in _folders(name):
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

    def making_room(self, new: Mapping[str, Written]) -> dict[str, str]:
        """The moves that must come before these files are written."""
        moves = {}
        for name, written in new.items():
            self.require_free(name)
            if self.size(name) is None:
                continue
            if not self.is_intact(name):
                moves[name] = self._aside(ALTERED, name)
            elif stages()[written.stage].keeps_earlier and (
                (self.size(name), self.written[name].digest) != (written.size_bytes, written.digest)
            ):
                moves[name] = self._aside(SUPERSEDED, name)
        return moves

    def _in_use(self, plan: RunPlan) -> set[str]:
        """A study that starts from the folder's own results keeps them, and what they came from."""
        read = {name for name in self.written if any(each in self.inputs for each in (name, *_folders(name)))}
        earlier = set(takewhile(lambda stage: stage not in plan.steps, stages())) if read else set()
        return read | {name for name, written in self.written.items() if written.stage in earlier}

    def retiring(self, plan: RunPlan, current: Collection[str]) -> dict[str, str]:
        """The moves of what earlier runs wrote and this one didn't: in place it would pass for a result."""
        moves = {}
        for name in sorted(self.written.keys() - {PLAN_FILE, *current} - self._in_use(plan)):
            if self.size(name) not in (None, FOLDER):
                moves[name] = self._aside(SUPERSEDED if self.is_intact(name) else ALTERED, name)
            del self.written[name]
        return moves


def moved_lines(moves: Collection[str], address: str) -> Iterator[str]:
    """`moves` are the places that files went to."""
    folders = [place.partition("/")[0] for place in moves]
    if retired := folders.count(SUPERSEDED):
        yield f"Moved to {address}/{SUPERSEDED}: {counted(retired, 'file')} of an earlier run."
    for place in sorted(moves):
        if place.startswith(SUPERSEDED) and place.endswith("/codebook.h5"):
            yield f"Names and models made with the earlier codebook need --codebook {address}/{place}."
    if altered := folders.count(ALTERED):
        yield f"Moved to {address}/{ALTERED}: {counted(altered, 'result')} that had been changed by hand."
