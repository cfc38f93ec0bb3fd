"""One call of a tool, with the files that it reads and writes."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Step:
    tool: str
    argv: list[str | Path]
    """A Path is an input unless it is among `outputs`."""
    outputs: list[Path]
    failure_record: Path
    slide_id: str | None = None
    unnamed_inputs: tuple[Path, ...] = ()
    """Read by the tool though absent from `argv`, as a slide's side files are."""

    @property
    def inputs(self) -> list[Path]:
        named = [word for word in self.argv if isinstance(word, Path) and word not in self.outputs]
        return [*named, *self.unnamed_inputs]
