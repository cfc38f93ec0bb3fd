"""Choosing the number of codewords."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from histomine.codebook_fit.kmeans import Points, kmeans
from histomine.shared.command.messages import progress
from histomine.shared.command.threads import thread_map
from histomine.shared.descriptors.nearest import nearest_centers
from histomine_schemas.codebook import KCurve

_GAP_POINTS = 5000
_GAP_POINTS_PER_CENTER = 50


def _log_inertia(inertia: Sequence[float], points: Points) -> NDArray[np.float64]:
    """Floored at rounding error, which is all that a perfect fit leaves."""
    return np.log(np.maximum(inertia, 1e-6 * float(np.vdot(points, points))))


def total_jaccard(used: NDArray[np.bool_], categories: Sequence[str]) -> float:
    """J: over pairs of examples from different categories. `used` is examples x codewords."""
    flags, names = used.astype(np.float64), np.unique(categories, return_inverse=True)[1]
    sizes, total = flags.sum(axis=1), 0.0
    for category in range(1, names.max() + 1):
        own, earlier = names == category, names < category
        shared = flags[own] @ flags[earlier].T
        total += (shared / (sizes[own, None] + sizes[earlier] - shared)).sum()
    return total


def by_psi(
    points: Points, examples: list[tuple[str, Points]], ks: list[int], k_penalty: float, seed: int
) -> tuple[int, KCurve]:
    """`examples` pairs a category with the descriptors of one region or image."""
    categories = [category for category, _ in examples]

    def measure(k: int) -> tuple[float, float]:
        centers, inertia = kmeans(points, k, np.random.default_rng(seed))
        used = [np.isin(range(k), nearest_centers(example, centers)[0]) for _, example in examples]
        return total_jaccard(np.array(used), categories), inertia

    # One K at a time, since each fit copies the points.
    jaccard, inertia = zip(*progress(map(measure, ks), "Choosing K", len(ks)), strict=True)
    count = len(set(categories))
    # J = 0 counts as half the least overlap that any K could show. Once the categories are apart, tighter
    # clusters earn nothing, so the smallest such K comes first.
    overlap, apart = np.maximum(jaccard, 0.5 / max(ks)), np.equal(jaccard, 0)
    spread = _log_inertia(inertia, points) / 2
    spread[apart] = spread[apart.argmax()]
    psi = np.log(count * (count - 1) / 2 / overlap) - spread - k_penalty * np.log(ks)
    return ks[psi.argmax()], KCurve(
        criterion="psi",
        k=ks,
        score=psi.tolist(),
        jaccard=list(jaccard),
        inertia=list(inertia),
        categories=dict(sorted(Counter(categories).items())),
    )


def gap_choice(gap: NDArray[np.float64], error: NDArray[np.float64]) -> int:
    """The first place within a standard error of the peak; on a curve that never falls, the first plateau."""
    near_peak = gap >= gap.max() - error[gap.argmax()]
    plateau = np.append(gap[:-1] >= gap[1:] - error[1:], True)
    return int(np.argmax(plateau if near_peak[-1] else near_peak))


def by_gap(points: Points, ks: list[int], references: int, seed: int) -> tuple[int, KCurve]:
    """Against uniform points in the box of the principal axes, on a sample."""
    rng = np.random.default_rng(seed)
    size = min(max(_GAP_POINTS, _GAP_POINTS_PER_CENTER * max(ks)), len(points))
    sample = points[rng.choice(len(points), size, replace=False)]
    extent = np.ptp(sample @ np.linalg.svd(sample, full_matrices=False)[2].T, axis=0)

    def measure(k: int) -> tuple[float, float, float]:
        rng = np.random.default_rng(seed)
        _, squared = nearest_centers(sample, kmeans(sample, k, rng)[0])
        boxes = ((rng.random((size, len(extent)), np.float32) - 0.5) * extent for _ in range(references))
        own, *expected = _log_inertia([squared.sum(), *(kmeans(box, k, rng)[1] for box in boxes)], sample)
        # The references' spread alone would understate the error: real distances have a long tail.
        variance = np.var(expected) * (1 + 1 / references) + size * squared.var() / np.exp(2 * own)
        return np.mean(expected) - own, np.sqrt(variance), squared.sum()

    gap, error, inertia = np.transpose(list(progress(thread_map(measure, ks), "Choosing K", len(ks))))
    curve = KCurve(
        criterion="gap", k=ks, score=gap.tolist(), standard_error=error.tolist(), inertia=inertia.tolist()
    )
    return ks[gap_choice(gap, error)], curve
