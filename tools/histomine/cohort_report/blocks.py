"""What a page is made of. Every string here is plain text; the templates escape it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import pandas as pd

from histomine_schemas.cohort import Exclusion


@dataclass(frozen=True)
class Text:
    """A paragraph, or a list when there are `items`."""

    text: str = ""
    heading: str = ""
    items: Sequence[str] = ()
    style: Literal["plain", "caution", "paste"] = "plain"


@dataclass(frozen=True)
class Chart:
    name: str
    title: str
    caption: str
    svg: bytes


@dataclass(frozen=True)
class Picture:
    label: str
    jpeg: bytes
    size: tuple[int, int]
    note: str = ""
    colour: str = ""
    flag: str = ""


@dataclass(frozen=True)
class Plate:
    """Pictures in a grid. `key` has a colour per label."""

    name: str
    title: str
    caption: str
    pictures: Sequence[Picture]
    columns: int
    key: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Table:
    """`columns` are under their CSV names. The page has `page_rows` rows, behind a click when `folded`."""

    name: str
    title: str
    caption: str
    columns: pd.DataFrame | Mapping[str, Any]
    page_rows: int = 30_000
    folded: bool = False

    @cached_property
    def frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.columns)

    @property
    def rows(self) -> int:
        return len(self.frame)


@dataclass(frozen=True)
class Flow:
    """Stages with their head counts; before each but the first, who was left out."""

    stages: Sequence[tuple[Sequence[str], str]]


Block = Text | Chart | Plate | Table | Flow


@dataclass(frozen=True)
class Finding:
    """`significant` is None for a statement that is no test. All but a `headline` stays in its section."""

    claim: str
    evidence: str
    significant: bool | None = None
    headline: bool = True


@dataclass(frozen=True)
class Fact:
    """A result about one feature, such as "IMM2, r = 0.70" under "Genes", shown beside its codeword.

    Give the best first. A reader who names the codewords with outcomes hidden sees no facts.
    """

    feature: str
    topic: str
    text: str
    significant: bool = True


@dataclass
class Section:
    """Findings, cautions, footnote and cover go on the first screen; notes and exclusions under Patients."""

    anchor: str
    title: str
    blocks: list[Block] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)
    footnote: str = ""
    cover: Chart | Plate | None = None
    facts: list[Fact] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    exclusions: dict[str, Sequence[Exclusion]] = field(default_factory=dict)
    """By the analysis that made them, such as "survival analysis"."""
    methods: list[tuple[str, tuple[str, ...]]] = field(default_factory=list)

    def describe(self, sentence: str, *references: str) -> None:
        """Add to the methods text. The references are written in full, and numbered there."""
        self.methods.append((sentence, references))

    def add(self, *blocks: Block | None) -> None:
        """Empty blocks are passed over."""
        for block in blocks:
            match block:
                case None | Table(rows=0) | Plate(pictures=[]) | Text(text="", items=[]):
                    pass
                case _:
                    self.blocks.append(block)
