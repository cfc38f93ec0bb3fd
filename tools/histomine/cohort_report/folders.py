"""A tool's folder of results. What is absent, is the user's own or is out of date reads as None."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from histomine.cohort_report.ours import read_header, read_if_ours
from histomine_schemas import parquet
from histomine_schemas.document import read_document
from histomine_schemas.header import H, Header
from histomine_schemas.parquet import TableHeader

SCORES_FILE = "survival/scores.parquet"
"""An input that a tool may do without, and so counts only where a header names it."""


@dataclass
class Sources:
    """What the sections have read, and what they were denied because it is out of date."""

    headers: list[Header] = field(default_factory=list)
    stale: dict[str, str] = field(default_factory=dict)
    """By folder, the file that has changed since."""

    def setting(self, tool: str, name: str) -> str:
        """The values that a tool's parameter took, as they stand in a sentence."""
        values = (
            each.parameters[name] for each in self.headers if each.tool == tool and name in each.parameters
        )
        return " or ".join(dict.fromkeys(str(value).removesuffix(".0") for value in values))


@dataclass(frozen=True)
class Folder:
    root: Path
    name: str
    """Relative to the root, such as `endpoints/DSS/survival`."""
    made_from: Mapping[str, str]
    """By name, the digests that a current result lists among its inputs."""
    sources: Sources
    further_endpoint: str | None = None

    @property
    def anchor(self) -> str:
        """For the names of sections, figures and tables, which must differ between folders."""
        return "".join(each if each.isalnum() else "-" for each in self.name)

    def names(self, pattern: str) -> list[str]:
        return sorted(path.name for path in (self.root / self.name).glob(pattern) if path.name[0] != ".")

    def _current(self, header: H | None) -> H | None:
        if header is None:
            return None
        digests = {each.digest for each in header.inputs}
        for name, digest in self.made_from.items():
            is_used = name != SCORES_FILE or any(each.name == Path(name).name for each in header.inputs)
            if is_used and digests and digest not in digests:
                self.sources.stale.setdefault(self.name, name)
                return None
        self.sources.headers.append(header)
        return header

    def document(self, name: str, model: type[H]) -> H | None:
        path = self.root / self.name / name
        return self._current(read_if_ours(path, model, lambda path: read_document(path, model)))

    def header(self, name: str, model: type[H]) -> H | None:
        path = self.root / self.name / name
        return self._current(read_if_ours(path, model, lambda path: read_header(path, model)))

    def table(self, name: str, model: type[TableHeader]) -> pd.DataFrame | None:
        path = self.root / self.name / name
        found = read_if_ours(path, model, lambda path: parquet.read_table(path, model))
        return pd.DataFrame(found[1]) if found and self._current(found[0]) else None
