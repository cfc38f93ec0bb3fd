"""A study's codebooks, with the names and colours that their codewords have everywhere on the page."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from histomine.shared.palette import Rgb, codeword_colours
from histomine_schemas.codebook import Codebook
from histomine_schemas.codewords import Naming, codeword_names, parse_feature, prefixed

_DROPPED = (200, 200, 200)


@dataclass(frozen=True)
class Branch:
    """A codebook, and the folder whose `slides/` was recoded with it."""

    folder: Path
    codebook: Codebook
    naming: Naming

    @property
    def name(self) -> str | None:
        return self.codebook.header.name

    @property
    def family(self) -> str:
        return prefixed(self.name, "codebook")

    @cached_property
    def numbers(self) -> list[str]:
        return codeword_names(len(self.codebook.centers), self.name)

    @cached_property
    def titles(self) -> list[str]:
        return self.naming.titles(self.name)

    @cached_property
    def colours(self) -> list[Rgb]:
        """By row; a merged codeword takes the colour of the one that it joined."""
        own = codeword_colours(self.codebook.group)
        return [_DROPPED if target is None else own[target] for target in self.naming.targets]

    def named(self, naming: Naming | None) -> "Branch":
        return replace(self, naming=naming) if naming else self

    def row_of(self, feature: str) -> int | None:
        """None for a feature of no codeword, or of another codebook's."""
        found = parse_feature(feature)
        return (
            found.row
            if found and found.codebook == self.name and found.row < len(self.naming.names)
            else None
        )
