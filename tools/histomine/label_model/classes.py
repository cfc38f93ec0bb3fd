"""A clinical column as classes, and whether they can be validated."""

import re
import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from histomine.shared.phrases import listing
from histomine.shared.statistics.adjustment import Adjustment
from histomine.shared.statistics.arrays import NEGLIGIBLE, Flags, Floats, Indices
from histomine.shared.statistics.covariates import category_key
from histomine_schemas.errors import InputError

SMALLEST_CLASS = 10
_FEWEST_COMPARABLE, _MOST_CLASSES = 5, 20
_ABSENCE = re.compile(
    r"(0|no?|false|neg|negative|wt|wild.?type|absent|normal|mss|low)\b|non|not\b|un(?!d)|.*(-|neg\w*|wt)$"
)


class Untestable(InputError):
    """One label cannot be validated; others may."""


@dataclass(frozen=True)
class Label:
    column: str
    classes: list[str]
    scored_codes: list[int]
    """The classes that are set against the rest: of two, only the second."""
    codes: Indices
    """-1 for a patient in no class."""
    left_out: dict[str, int]

    @property
    def scored(self) -> list[str]:
        return [self.classes[code] for code in self.scored_codes]

    @property
    def members(self) -> Flags:
        """Scored classes x patients."""
        return np.asarray(self.codes == np.array(self.scored_codes)[:, None])

    @property
    def indicators(self) -> Floats:
        return self.members.astype(float)

    @property
    def sizes(self) -> dict[str, int]:
        return {name: int(np.sum(self.codes == code)) for code, name in enumerate(self.classes)}

    def among(self, kept: Flags) -> "Label":
        return replace(self, codes=self.codes[kept])


def as_classes(column: str, cells: Sequence[str], classes: list[str], leave_out: Sequence[str]) -> Label:
    omitted = set(map(category_key, leave_out))
    code_of = {key: code for code, key in enumerate(map(category_key, classes)) if key not in omitted}
    codes = np.array([code_of.get(category_key(cell), -1) for cell in cells], np.intp)
    left_out = Counter(sorted(cell.strip() for cell, code in zip(cells, codes, strict=True) if code < 0))
    return Label(column, classes, [1] if len(classes) == 2 else [*range(len(classes))], codes, dict(left_out))


def read_label(column: str, cells: Sequence[str], leave_out: Sequence[str], source: Path) -> Label:
    """Case, spacing and a trailing `.0` make no other class."""
    omitted = {"", *map(category_key, leave_out)}
    spelling = {
        key: cell.strip()
        for cell in sorted(cells, reverse=True)
        if (key := category_key(cell)) not in omitted
    }
    if len(spelling) < 2:
        held = f"only the class `{listing(spelling.values())}`" if spelling else "no values"
        cause = f"the label `{column}` has {held}"
        raise Untestable(source, cause, "name a column with two or more classes")
    if len(spelling) > _MOST_CLASSES:
        cause = f"the label `{column}` has {len(spelling)} different values, like a measurement or an id"
        raise Untestable(
            source, cause, f"group them into at most {_MOST_CLASSES} classes in the clinical table"
        )
    keys, sizes = sorted(spelling), Counter(map(category_key, cells))
    if len(keys) == 2:
        keys.sort(key=lambda key: (not _ABSENCE.match(key), -sizes[key]))
    return as_classes(column, cells, [spelling[key] for key in keys], leave_out)


def require_large_classes(label: Label, source: Path) -> None:
    if small := {name: size for name, size in label.sizes.items() if size < SMALLEST_CLASS}:
        sizes = listing(f"`{name}` has {size}" for name, size in small.items())
        cause = f"a class of `{label.column}` is too small to validate: {sizes}"
        cause += f" of the {SMALLEST_CLASS} patients needed"
        remedy = "add patients, or merge classes in the clinical table"
        if len(label.classes) - len(small) >= 2:
            remedy = f"merge classes in the clinical table, or give --leave-out {shlex.join(small)}"
        raise Untestable(source, cause, remedy)


def require_comparable(label: Label, adjustment: Adjustment, source: Path) -> None:
    """Each class must have patients who can be set against others of their site and covariates."""
    pooling = "add sites that have several classes; --site none pools them, but may then learn the site"
    for given, decider, remedy in (
        (adjustment.by_site, "the site decides", pooling),
        (adjustment, "the covariates decide", "leave out of --covariates whatever restates the label"),
    ):
        comparable = given.unit(label.indicators) ** 2 > NEGLIGIBLE
        for name, own, flags in zip(label.scored, label.members, comparable, strict=True):
            inside, outside = int(np.sum(flags & own)), int(np.sum(flags & ~own))
            if min(inside, outside) < _FEWEST_COMPARABLE:
                counts = f"only {inside} of class `{name}` can be compared, with {outside} other patients"
                raise Untestable(source, f"{decider} the label `{label.column}`: {counts}", remedy)
