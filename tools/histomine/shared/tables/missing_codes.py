"""Numbers such as 999 that stand for "unknown"."""

import math
import re
from collections import Counter
from collections.abc import Iterable

from histomine.shared.tables.cells import number_text

_CODE = re.compile(r"-?9|-?(99+[78]?|888+|777+)(\.9+)?")


def missing_codes(
    values: Iterable[float], impossible: float = math.inf, *, is_time: bool = False
) -> set[float]:
    """The values that look like a code and don't fit among the others, so that 999 days can be real."""
    counts = Counter(value for value in values if math.isfinite(value))
    suspects = {value for value in counts if _CODE.fullmatch(number_text(value))}
    others = {value: count for value, count in counts.items() if value not in suspects}
    low, high = min(others, default=-math.inf), max(others, default=math.inf)
    commonest = max((count for value, count in others.items() if value), default=math.inf)

    def is_code(value: float) -> bool:
        if value < 0:
            return value < 2 * min(low, 0)
        if value == 9:  # beside a registry's grades or answers
            return not is_time and counts[9] > 2 and others.keys() <= {0, 1, 2, 3, 4} and len(others) > 1
        stands_out = counts[value] > commonest + 1 or value > max(high, 100)
        apart = value > 2 * high and (value > 100 or counts[value] > 1 or counts.total() > 10)
        return value > impossible or apart or (is_time and stands_out)

    return set(filter(is_code, suspects))
