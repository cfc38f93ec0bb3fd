"""k-means that does its searching on small weighted samples, and only its last steps on all the points.

Points are float32 with their mean removed, so that distances by dot product keep their precision.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from histomine.shared.descriptors.nearest import nearest_centers

Points = NDArray[np.float32]
Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]

_BLOCK = 2048
_TASK_VALUES = 1 << 20
_SEARCH_POINTS_PER_CENTER = 200
_GROWTH = 3
_OVERSHOOT = 1.8
_TOLERANCE = 1e-4
_MAX_STEPS = 100


def _norms(points: Points) -> Points:
    return np.einsum("ij,ij->i", points, points)  # type: ignore[no-any-return]


def _scores(points: Points, centers: Points) -> Points:
    """Squared distances, each less its point's squared norm."""
    scores = points @ np.ascontiguousarray(-2 * centers.T)
    scores += _norms(centers)
    return scores


def assign(points: Points, centers: Points, mapper: Mapper = map) -> NDArray[np.intp]:
    size = _BLOCK * max(_TASK_VALUES // (_BLOCK * points.shape[1]), 1)

    def task(start: int) -> NDArray[np.intp]:
        starts = range(start, min(start + size, len(points)), _BLOCK)
        return np.concatenate([_scores(points[at : at + _BLOCK], centers).argmin(axis=1) for at in starts])

    return np.concatenate(list(mapper(task, range(0, len(points), size))))


class _Sample:
    """Points that each stand for `weights` of the whole."""

    def __init__(self, points: Points, weights: NDArray[np.float64], mapper: Mapper) -> None:
        self.points, self.weights, self.mapper, self.norms = points, weights, mapper, _norms(points)
        self.total = float(weights @ self.norms)

    def thinned(self, size: int, rng: np.random.Generator) -> "_Sample":
        """Far points are drawn more often and weigh less, so that rare patterns survive."""
        importance = self.weights * (1 / self.weights.sum() + self.norms / (self.total or 1))
        chance = np.minimum(size * importance / importance.sum(), 1)
        kept = rng.random(len(chance)) < chance
        return _Sample(self.points[kept], self.weights[kept] / chance[kept], self.mapper)

    def _sums(self, rows: NDArray[np.intp], labels: NDArray[np.intp], k: int) -> NDArray[np.float64]:
        sums = np.zeros((k, self.points.shape[1]))
        for start in range(0, len(rows), _BLOCK):
            block = rows[start : start + _BLOCK]
            membership = np.zeros((k, len(block)), np.float32)
            membership[labels[block], np.arange(len(block))] = self.weights[block]
            sums += membership @ self.points[block]
        return sums

    def lloyd(self, centers: Points, tolerance: float) -> tuple[Points, float]:
        """Centres and inertia, once a step gains less than `tolerance` of the inertia.

        Each centre moves past its cluster's mean, which still lowers the inertia and saves steps.
        """
        k, before = len(centers), np.inf
        labels = assign(self.points, centers, self.mapper)
        sums = self._sums(np.arange(len(labels)), labels, k)
        for step in range(_MAX_STEPS):
            sizes = np.bincount(labels, self.weights, minlength=k)[:, None]
            means = np.where(sizes, sums / np.maximum(sizes, 1e-9), centers)
            inertia = max(self.total - float((sizes * means**2).sum()), 0)
            if before - inertia <= tolerance * inertia:
                break
            centers = (centers + (_OVERSHOOT if step else 1) * (means - centers)).astype(np.float32)
            before, previous, labels = inertia, labels, assign(self.points, centers, self.mapper)
            moved = np.flatnonzero(labels != previous)
            sums += self._sums(moved, labels, k) - self._sums(moved, previous, k)
        return means.astype(np.float32), inertia

    def add_centers(self, centers: Points, count: int, rng: np.random.Generator) -> Points:
        """Greedy k-means++: of a few points drawn by squared distance, keep the one that helps most."""
        closest, chosen = nearest_centers(self.points, centers)[1].astype(np.float32), []
        for _ in range(count):
            running = np.cumsum(closest * self.weights)
            drawn = np.searchsorted(running, rng.random(8) * running[-1])
            squared = np.ascontiguousarray(_scores(self.points, self.points[drawn]).T) + self.norms
            outcomes = np.minimum(squared, closest).clip(0)
            best = (outcomes @ self.weights).argmin()
            closest = outcomes[best]
            chosen.append(drawn[best])
        return np.vstack([centers, self.points[chosen]])

    def drop_centers(self, centers: Points, count: int) -> Points:
        """Remove the least useful centres, sparing the neighbour that takes over from each."""
        utility = np.zeros(len(centers))
        for start in range(0, len(self.points), _BLOCK):
            scores = _scores(self.points[start : start + _BLOCK], centers)
            labels, best = scores.argmin(axis=1), scores.min(axis=1)
            scores[np.arange(len(labels)), labels] = np.inf
            np.add.at(utility, labels, (scores.min(axis=1) - best) * self.weights[start : start + _BLOCK])
        neighbour = (_scores(centers, centers) + np.diag(np.full(len(centers), np.inf))).argmin(axis=1)
        dropped: list[int] = []
        for center in np.argsort(utility, kind="stable"):
            if len(dropped) < count and center not in neighbour[dropped]:
                dropped.append(center)
        return np.delete(centers, dropped, axis=0)


def _search(sample: _Sample, k: int, rng: np.random.Generator) -> Points:
    """Leave poor local minima by adding centres and removing as many (Fritzke's breathing k-means)."""
    rough = 10 * _TOLERANCE
    first = sample.points[rng.integers(len(sample.points), size=1)]
    centers, inertia = sample.lloyd(sample.add_centers(first, k - 1, rng), rough)
    count = min(k, 5)
    while count and inertia:
        more, _ = sample.lloyd(sample.add_centers(centers, count, rng), 3 * rough)
        trial, trial_inertia = sample.lloyd(sample.drop_centers(more, count), rough)
        if trial_inertia >= inertia * (1 - rough):
            count //= 2
        if trial_inertia < inertia:
            centers, inertia = trial, trial_inertia
    return centers


def kmeans(points: Points, k: int, rng: np.random.Generator, mapper: Mapper = map) -> tuple[Points, float]:
    """Centres, and the points' total squared distance to them."""
    samples = [_Sample(points, np.ones(len(points)), mapper)]
    smallest = _SEARCH_POINTS_PER_CENTER * max(k, 10)
    while (count := len(samples[-1].points)) > 1.5 * smallest:
        samples.append(samples[-1].thinned(max(count // _GROWTH, smallest), rng))
    centers = _search(samples[-1], k, rng)
    for sample in reversed(samples):  # steps are cheaper on a sample, so it gets more of them
        centers, inertia = sample.lloyd(centers, _TOLERANCE if sample is samples[0] else _TOLERANCE / 3)
    used = np.bincount(assign(points, centers, mapper), minlength=k) > 0
    if not used.all():  # the samples held fewer than k distinct points
        return sample.lloyd(sample.add_centers(centers[used], k - used.sum(), rng), _TOLERANCE)
    return centers, inertia
