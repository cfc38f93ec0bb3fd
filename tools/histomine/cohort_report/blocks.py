"""What a page is made of. Every string here is plain text; the templates escape it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

import pandas as pd

from histomine.cohort_report.larger import LargerFile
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
    """A click opens its `slide` in the viewer."""

    label: str
    jpeg: bytes
    size: tuple[int, int]
    note: str = ""
    colour: str = ""
    flag: str = ""
    slide: str = ""
    link: str = ""
    """The anchor that a click leads to instead."""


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
        if isinstance(self.columns, pd.DataFrame):
            return self.columns
        # As objects, so that counts with gaps stay whole numbers.
        return pd.DataFrame(
            {name: pd.Series(list(cells), dtype=object) for name, cells in self.columns.items()}
        )

    @property
    def rows(self) -> int:
        return len(self.frame)


def records(models: Sequence[object], *fields: str, **renamed: str) -> pd.DataFrame:
    """Columns from these fields, each under its own name or the one given. An absent field is None."""
    names = {name: name for name in fields} | renamed
    columns = {column: [getattr(model, name, None) for model in models] for column, name in names.items()}
    return pd.DataFrame(columns, dtype=object)


@dataclass(frozen=True)
class Flow:
    """Stages with their head counts; before each but the first, who was left out."""

    stages: Sequence[tuple[Sequence[str], str]]


@dataclass(frozen=True)
class Ranking:
    """A bar for each patient, in this order, that opens their slide."""

    title: str
    caption: str
    patients: Sequence[str]
    values: Sequence[float]


class PageExample(NamedTuple):
    """`box` is its place in the viewer; `margin` is the surroundings' share of its side, on each side."""

    label: str
    slide: str
    box: str
    margin: float
    jpeg: bytes


@dataclass(frozen=True)
class Card:
    """A codeword's gallery, what is known of it, and the reader's choices for it."""

    book: int
    row: int
    number: str
    name: str
    merged_into: str
    is_dropped: bool
    colour: str
    summary: str
    facts: Mapping[str, str]
    spread: str
    site_shares: Sequence[tuple[str, float]]
    examples: Sequence[PageExample]
    larger: LargerFile | None


@dataclass(frozen=True)
class Cards:
    cards: Sequence[Card]


Block = Text | Chart | Plate | Table | Flow | Ranking | Cards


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
    patient_words: dict[str, str] = field(default_factory=dict)
    """By patient, a sentence for the viewer."""
    shows_outcome: bool = True
    methods: list[tuple[str, tuple[str, ...]]] = field(default_factory=list)

    def describe(self, sentence: str, *references: str) -> None:
        """Add to the methods text. The references are written in full, and numbered there."""
        self.methods.append((sentence, references))

    def add(self, *blocks: Block | None) -> None:
        """Empty blocks are passed over."""
        for block in blocks:
            match block:
                case (
                    None | Table(rows=0) | Plate(pictures=[]) | Ranking(patients=[]) | Text(text="", items=[])
                ):
                    pass
                case _:
                    self.blocks.append(block)
