"""Variables that restate the outcome or a clinical column, whatever their names.

Each test asks for far more agreement than biology gives, and more than chance gives among so many pairs.
"""

from bisect import bisect_left
from collections.abc import Collection, Iterator
from itertools import product

import numpy as np
import pandas as pd
from scipy import special

from histomine.shared.statistics.arrays import Floats, Indices, in_pieces

_RANK_CORRELATION = 0.95
_SEPARATION = 0.99
_CHANCE = 0.01
_FEW_VALUES = 10
_MOST_CODES = 500
_SCREENED_PATIENTS = 120


def _longest_rise(x: Floats, y: Floats) -> int:
    """The most patients in whom both rise strictly."""
    ends: list[float] = []
    for value in y[np.lexsort((-y, x))].tolist():
        at = bisect_left(ends, value)
        ends[at : at + 1] = [value]
    return len(ends)


def _correlation_p(r: float, count: int) -> float:
    return float(special.betainc(count / 2 - 1, 0.5, max(1 - r**2, 0)))


def _same_order(pair: pd.DataFrame, chance: float) -> bool:
    """In nearly all patients or, as progression-free and overall survival are, exactly in many of them."""
    count, levels = len(pair), pair.nunique()
    if count < 10 or levels.min() < 2:
        return False
    x, y = pair.rank().to_numpy().T
    rho = np.corrcoef(x, y)[0, 1]
    if levels.min() == 2:
        ranks, flags = (y, x > x.min()) if levels.iloc[0] == 2 else (x, y > y.min())
        area = 0.5 + abs(ranks[flags].mean() - ranks[~flags].mean()) / count
        return bool(area >= _SEPARATION and special.ndtr(-abs(rho) * np.sqrt(count - 1)) < chance)
    # A correlation of 0.95 gives a rise of about 5 √n patients; independence gives 2 √n.
    rise = _longest_rise(x, np.sign(rho) * y)
    return bool(
        (abs(rho) >= _RANK_CORRELATION and _correlation_p(rho, count) < chance) or rise >= 5 * np.sqrt(count)
    )


def _candidates(variables: pd.DataFrame, references: pd.DataFrame) -> Iterator[tuple[int, int]]:
    """Pairs whose ranks correlate in a sample of the patients, the closest first."""
    step = len(variables) // _SCREENED_PATIENTS + 1
    x, y = (frame[::step].rank() for frame in (variables, references))
    x, y = x - x.mean(), y - y.mean()
    a, b = np.nan_to_num(x.to_numpy()), np.nan_to_num(y.to_numpy())
    squares = ((a**2).T @ y.notna().to_numpy(float)) * (x.notna().to_numpy(float).T @ b**2)
    r = np.abs(a.T @ b) / np.sqrt(np.maximum(squares, 1e-9))
    pairs = np.argwhere(r > np.clip(3.5 / np.sqrt(len(x)), 0.4, 0.8))
    yield from pairs[np.argsort(-r[*pairs.T], kind="stable")].tolist()


def _decided_by(values: Floats, levels: Indices, chance: float) -> bool:
    """One value for each level, like `is_female` for `sex`."""
    known = ~np.isnan(values) & (levels >= 0)
    _, codes, counts = np.unique(values[known], return_inverse=True, return_counts=True)
    _, first, level = np.unique(levels[known], return_index=True, return_inverse=True)
    if (codes != codes[first][level]).any():
        return False
    return bool(np.prod(np.delete(counts[codes] / len(codes), first)) < chance)


def _implies_event(values: Floats, event: Floats, chance: float) -> bool:
    """All patients with one value had the event, like those who died of the disease."""
    known = ~np.isnan(values + event)
    codes = np.unique(values[known], return_inverse=True)[1]
    pure = np.bincount(codes)[np.bincount(codes, 1 - event[known]) == 0]
    return bool(pure.size and event[known].mean() ** pure.max() < chance**2)


def restatements(
    variables: pd.DataFrame, references: pd.DataFrame, times: Collection[str], events: Collection[str]
) -> dict[str, str]:
    """The reference that each such variable restates.

    Both tables have a row per patient. References hold numbers or text; `times` and `events` name those
    that belong to an endpoint.
    """
    found: dict[str, str] = {}
    if variables.empty or references.empty:
        return found
    values = variables.to_numpy(float)
    numbers = references.apply(pd.to_numeric, errors="coerce").astype(float)
    for at, other in _candidates(variables, numbers):
        if variables.columns[at] not in found:
            pair = pd.DataFrame({"x": values[:, at], "y": numbers.iloc[:, other].to_numpy()}).dropna()
            if _same_order(pair, _CHANCE / values.shape[1] / references.shape[1]):
                found[variables.columns[at]] = references.columns[other]
    steps = in_pieces(lambda at: (np.diff(np.sort(values.T[at])) > 0).sum(axis=1), values.shape[1])
    distinct = np.concatenate(steps) + 1
    coded = np.flatnonzero((distinct > 1) & (distinct <= min(_FEW_VALUES, len(values) / 2)))
    if len(coded) > _MOST_CODES:  # small counts, not codes
        coded = coded[:0]
    chance = _CHANCE / max(len(coded), 1) / references.shape[1]
    for name in references:
        levels, event = pd.factorize(references[name])[0], numbers[name].to_numpy()
        for at in coded.tolist():
            if _decided_by(values[:, at], levels, chance) or (
                name in events and _implies_event(values[:, at], event, chance)
            ):
                found.setdefault(variables.columns[at], str(name))
    # Where a table carries one outcome, its other statuses are likely those of further endpoints.
    if not set(found.values()).isdisjoint([*times, *events]):
        for name, at in product(events, coded[distinct[coded] <= 3].tolist()):
            pair = pd.DataFrame({"x": values[:, at], "y": numbers[name]}).dropna()
            if pair.nunique().min() > 1 and _correlation_p(pair.x.corr(pair.y), len(pair)) < _CHANCE:
                found.setdefault(variables.columns[at], name)
    return found
