"""One call of a tool, with the files that it reads and writes. Light enough for a command's start-up."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class File:
    """`name` is the address of a `given` file, and for the others a path in the results folder.

    Without a `needed` result a job is passed over. An absent `optional` one is left off the command line,
    and so is `any`, but the run stops when all of those are absent. A `text` is its own `content`.
    """

    role: Literal["given", "text", "needed", "optional", "any", "output"]
    name: str
    flag: str | None = None
    content: str | None = None
    holds: tuple[str, ...] = ()
    """The files that an output folder is sure to get."""

    @property
    def is_result(self) -> bool:
        return self.role in ("needed", "optional", "any")


RESULTS_FOLDER = File("needed", ".")


@dataclass(frozen=True)
class Job:
    """`stage` names the job's place in the graph, and `record` the file that takes a refusal.

    Without a `record`, a refusal stops the run. `also_reads` has inputs that no argument names.
    """

    tool: str
    arguments: tuple[str | File, ...]
    stage: str = ""
    slide_id: str | None = None
    record: str | None = None
    also_reads: tuple[File, ...] = ()

    @property
    def files(self) -> list[File]:
        return [file for file in (*self.arguments, *self.also_reads) if isinstance(file, File)]

    @property
    def outputs(self) -> list[File]:
        return [file for file in self.files if file.role == "output"]
