"""The image features of one file, whatever its format."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from histomine.shared.tables.matrix import Values


@dataclass(frozen=True)
class FeatureRows:
    path: Path
    ids: list[str]
    names: tuple[str, ...]
    values: Values
    by_slide: bool
    """False when the ids may be those of patients."""
    patients: list[str] | None = None
    family: str = ""
    """Empty for a user's table."""
    family_id: str = ""
    blocks: Mapping[str, Sequence[str]] = field(default_factory=dict)
    area_mm2: float | None = None
    """Of a file's only slide."""
    amounts: list[float] | None = None
    """Of tissue for each row, in any unit that the family's files share, such as windows."""

    def ids_and_patients(self) -> Iterator[tuple[str, str]]:
        return zip(self.ids, self.patients or [""] * len(self.ids), strict=True)
