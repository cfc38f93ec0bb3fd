"""Two groups of patients from a clinical column: T category, grade, stage, or any two values."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from histomine.shared.statistics.column_names import name_words
from histomine.shared.statistics.covariates import category_key
from histomine_schemas.assoc import Comparison

LEFT_OUT = -1
_NUMERALS = {"i": 1, "ii": 2, "iii": 3, "iv": 4, "1": 1, "2": 2, "3": 3, "4": 4}
# A range counts when it lies on one side of the split: "G3-4" does, "G2/3" does not.
_NUMERAL = r"(?P<level>iv|i{1,3}|[1-4])(?:\.0+|(?<=1)[-/–][tg]?2|(?<=3)[-/–][tg]?4|\s+of\s+[34])?"
_ASIDE = r"(?:\s*[(:,;]\s*[^\d\s].*|\s*\(\d\)|\s+-\s+\D+)?"  # "(m)", ": poorly differentiated"


@dataclass(frozen=True)
class Scale:
    """An ordinal scale of four levels, split between the second and the third."""

    letter: str
    column_name: str
    prefix: str
    suffix: str = ""
    words: dict[str, int] = field(default_factory=dict)

    def level(self, value: str, *, named: bool) -> int | None:
        """A bare "2" or "low" is read only in a column that is `named` for the scale."""
        prefix = rf"(?:(?:{self.prefix})[\s._-]*){'?' if named else ''}"
        if match := re.fullmatch(prefix + _NUMERAL + self.suffix + _ASIDE, value):
            return _NUMERALS[match["level"]]
        words = re.sub(r"[\s_-]*(grade|differentiated)$", "", value)
        return self.words.get(words) if named or value.endswith("differentiated") else None


_GRADE_WORDS = {"well": 1, "low": 1, "moderate": 2, "moderately": 2, "intermediate": 2}
_GRADE_WORDS |= {"poor": 3, "poorly": 3, "high": 3, "un": 4}
_SCALES = (
    Scale(
        "T",
        r"\b[ycp]{0,2}t(stage|category)?\b",
        r"[yra]?[cp]?t",
        r"(?:\s?(?:mic?|[a-d][12]?))?(?:[\s,]*[ycp]{0,2}n[\dx].*)?",
    ),
    Scale("G", r"^g$|grad(e|ing)\b|differentiation", r"g|grade?|grading", words=_GRADE_WORDS),
    Scale("Stage ", r"^(?!.*\b[ycp]{0,2}[nm]\b).*\b[cp]?stage\b", r"stage", r"(?:\s?[a-c][1-3]?)?"),
)


def _on_scale(name: str, values: set[str]) -> tuple[tuple[str, str], dict[str, int]] | None:
    words = " ".join(name_words(name))
    for scale in _SCALES:
        named = bool(re.search(scale.column_name, words))
        levels = {value: level for value in values if (level := scale.level(value, named=named))}
        # Gleason scores and grade groups run past 4, and counts from 0: they are other scales.
        unread_numbers = [value for value in values - levels.keys() if re.search(r"[5-9]|\d\d", value)]
        if not levels or len(levels) < len(values) / 3 or set(unread_numbers) - {"9", "99"}:
            continue
        sides = [
            sorted({level for level in levels.values() if (level > 2) == high}) for high in (False, True)
        ]
        if all(sides):
            first, second = (scale.letter + "-".join(map(str, side)) for side in sides)
            return (first, second), {value: int(level > 2) for value, level in levels.items()}
    return None


def two_groups(
    name: str, column: Sequence[str], *, scales_only: bool = False
) -> tuple[Comparison, NDArray[np.int_]] | None:
    """Each patient's group, 0, 1 or LEFT_OUT; None when the column makes no two groups."""
    keys = {value: category_key(value) for value in sorted(set(column), reverse=True)}
    spelling = {key: value.strip() for value, key in keys.items() if key}
    split = _on_scale(name, set(spelling))
    if not split and not scales_only and len(spelling) == 2:
        first, second = sorted(spelling)
        split = (spelling[first], spelling[second]), {first: 0, second: 1}
    if not split:
        return None
    labels, group_of = split
    group = np.array([group_of.get(keys[value], LEFT_OUT) for value in column])
    left_out = Counter(sorted(value for value in column if keys[value] not in group_of))
    sizes = int(np.sum(group == 0)), int(np.sum(group == 1))
    return Comparison(variable=name, labels=labels, sizes=sizes, left_out=left_out), group
