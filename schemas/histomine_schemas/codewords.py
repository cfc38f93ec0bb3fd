"""What codewords and their features are called."""

import re
from typing import NamedTuple, Self

from pydantic import Field, model_validator

from histomine_schemas.header import Model

STATISTICS = ("freq", "median_area", "max_area", "max_area_ratio", "area_skew", "compactness")
"""A slide has the feature `<codeword>_<statistic>` for each codeword and each of these, and for SOFT."""

SOFT = "soft"
CODEBOOK_NAME = r"[A-Za-z][A-Za-z0-9_-]{0,31}"

_FEATURE = rf"((?:({CODEBOOK_NAME})_)?C(\d\d+)(?: .+)?)_({'|'.join([*STATISTICS, SOFT])})"


def prefixed(codebook: str | None, word: str) -> str:
    """The codewords, features, blocks and family of a named codebook start with its name."""
    return f"{codebook}_{word}" if codebook else word


def codeword_names(count: int, codebook: str | None = None) -> list[str]:
    """C01 to C99, then C100: a row's name never depends on the size of the codebook."""
    return [prefixed(codebook, f"C{number:02d}") for number in range(1, count + 1)]


def pooled_names(width: int, codebook: str | None = None) -> list[str]:
    return [prefixed(codebook, f"pooled_{number:03d}") for number in range(1, width + 1)]


class CodewordFeature(NamedTuple):
    """`neural_C07 tumour_freq` is ("neural", 6, "neural_C07 tumour", "freq")."""

    codebook: str | None
    row: int
    codeword: str
    statistic: str


def parse_feature(name: str) -> CodewordFeature | None:
    """None for a feature that belongs to no codeword, as a pooled one doesn't."""
    match = re.fullmatch(_FEATURE, name)
    return CodewordFeature(match[2], int(match[3]) - 1, match[1], match[4]) if match else None


class Naming(Model):
    """A reader's names, merges and drops, by row of the codebook."""

    names: list[str] = Field(description="Empty for a codeword without a name.")
    targets: list[int | None] = Field(
        description="The row that this one counts as: itself, or the one it is merged into. Null: dropped."
    )

    @classmethod
    def plain(cls, count: int) -> Self:
        return cls(names=[""] * count, targets=[*range(count)])

    @model_validator(mode="after")
    def _targets_are_kept(self) -> Self:
        if len(self.names) != len(self.targets) or not {*self.targets} <= {None, *self.kept}:
            raise ValueError("each row needs a name and a target, which must be its own target")
        return self

    @property
    def kept(self) -> list[int]:
        """The rows that have features."""
        return [row for row, target in enumerate(self.targets) if row == target]

    def titles(self, codebook: str | None = None) -> list[str]:
        """Per row, `C07` or `C07 tumour`. The number keeps equal names apart, and starts no formula."""
        numbers = codeword_names(len(self.names), codebook)
        return [f"{number} {name}".rstrip() for number, name in zip(numbers, self.names, strict=True)]
