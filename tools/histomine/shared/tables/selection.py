"""Whether leaving patients out has chosen them by outcome."""

from collections.abc import Collection, Mapping

import numpy as np
from numpy.typing import NDArray

from histomine.shared.phrases import counted

CLEAR_P = 0.005
"""For each of the two tests, so that one innocent exclusion in a hundred is named."""
_DRAWS = 1999


def _permutation_p(scores: NDArray[np.float64], group: NDArray[np.bool_]) -> float:
    """Two-sided, for the group's sum. The group may be a single patient, so no approximation will do."""
    size = int(min(group.sum(), (~group).sum()))
    if not size:
        return 1.0
    centred, random = np.sort(scores - scores.mean()), np.random.default_rng(0)
    sums = np.array([random.choice(centred, size, replace=False, shuffle=False).sum() for _ in range(_DRAWS)])
    observed = abs((scores - scores.mean())[group].sum())
    return float(1 + (np.abs(sums) >= observed - 1e-9).sum()) / (1 + _DRAWS)


def _expected_events(time: NDArray[np.float64], event: NDArray[np.float64]) -> NDArray[np.float64]:
    """The Nelson-Aalen hazard at each patient's time. The event less this is the log-rank score."""
    _, position, leaving = np.unique(time, return_inverse=True, return_counts=True)
    return np.asarray(np.cumsum(np.bincount(position, event) / leaving[::-1].cumsum()[::-1])[position])


def outcome_difference(
    known: Mapping[str, tuple[float, bool]], group: Collection[str], others: Collection[str]
) -> str | None:
    """How `group` differs from `others`, if it clearly does. A time is NaN where only the status is known."""
    own, rest = ([known[patient] for patient in side if patient in known] for side in (group, others))
    if not (own and rest):
        return None
    time, event = np.array(own + rest, float).T
    inside, timed = np.arange(len(time)) < len(own), ~np.isnan(time)
    if _permutation_p(event, inside) <= CLEAR_P:
        return (
            f"{event[inside].sum():,.0f} of {len(own):,} had the event ({event[inside].mean():.0%}), "
            f"against {event[~inside].mean():.0%} of the others"
        )
    event, inside = event[timed], inside[timed]
    expected = _expected_events(time[timed], event)
    if _permutation_p(event - expected, inside) <= CLEAR_P:
        events = counted(int(event[inside].sum()), "event")
        return f"{inside.sum():,} had {events} where their follow-up would give {expected[inside].sum():.1f}"
    return None


def selection_cautions(
    known: Mapping[str, tuple[float, bool]],
    left_out: Mapping[str, Collection[str]],
    kept: Collection[str],
    endpoint: str,
) -> list[str]:
    """A sentence for each reason whose patients differ from those kept, or else for all reasons together."""

    def tested(groups: Mapping[str, Collection[str]]) -> list[str]:
        return [
            f"The patients left out ({reason}) differ in {endpoint} from those kept: "
            f"{difference}. The cohort is selected by outcome, which can bias every result."
            for reason, ids in groups.items()
            if (difference := outcome_difference(known, ids, kept))
        ]

    everyone = {patient for ids in left_out.values() for patient in ids}
    return tested(left_out) or tested(
        {"for all reasons together": sorted(everyone)} if len(left_out) > 1 else {}
    )
