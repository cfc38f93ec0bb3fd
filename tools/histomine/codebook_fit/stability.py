"""How much of a codebook would come back from another draw of slides."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from histomine.codebook_fit.kmeans import Points, kmeans, search_axes
from histomine.shared.command.threads import thread_map
from histomine.shared.descriptors.nearest import nearest_centers
from histomine_schemas.codebook import Stability

_POINTS_PER_CENTER, _FEWEST_POINTS, _MOST_POINTS = 100, 5000, 20_000


def _resample(slides: NDArray[np.intp], size: int, rng: np.random.Generator) -> NDArray[np.int64]:
    """Rows from slides drawn with replacement; from the rows of a lone slide, likewise."""
    count = int(slides[-1]) + 1
    if count == 1:
        return rng.integers(len(slides), size=min(size, len(slides)))
    times_drawn = np.bincount(rng.integers(count, size=count), minlength=count)
    rows = np.repeat(np.arange(len(slides)), times_drawn[slides])
    return rng.choice(rows, min(size, len(rows)), replace=False)


def stability(
    points: Points,
    slides: NDArray[np.intp],
    centers: Points,
    labels: NDArray[np.intp],
    refits: int,
    seed: int,
) -> Stability:
    """`slides` numbers each point's slide, in rising order from 0."""
    if (axes := search_axes(points)) is not None:
        points, centers = points @ axes.T, centers @ axes.T
        labels, _ = nearest_centers(points, centers)
    k, slide_sizes = len(centers), np.bincount(slides)
    spacing = np.sort(cdist(centers, centers))[:, 1]

    def counts_by_slide(labels: NDArray[np.intp]) -> NDArray[np.intp]:
        return np.bincount(slides * k + labels, minlength=len(slide_sizes) * k).reshape(-1, k)

    counts, size = counts_by_slide(labels), min(max(_POINTS_PER_CENTER * k, _FEWEST_POINTS), _MOST_POINTS)

    def refit(number: int) -> NDArray[np.float64]:
        rng = np.random.default_rng([seed, number])
        others, _ = kmeans(points[_resample(slides, size, rng)], k, rng)
        distances = cdist(centers, others)
        rows, matches = linear_sum_assignment(distances**2)
        other_labels, _ = nearest_centers(points, others[matches])
        other_counts = counts_by_slide(other_labels)
        kept = np.bincount(labels[labels == other_labels], minlength=k)
        return np.array(
            [
                distances[rows, matches].sum() / spacing.sum(),
                np.mean(np.minimum(counts, other_counts).sum(axis=1) / slide_sizes),
                kept.sum() / len(labels),
                *kept / np.maximum((counts + other_counts).sum(axis=0) - kept, 1),
            ]
        )

    shift, frequencies, windows, *jaccard = np.mean(list(thread_map(refit, range(refits))), axis=0).tolist()
    return Stability(
        refits=refits,
        resampled="slides" if len(slide_sizes) > 1 else "windows",
        center_shift=shift,
        frequency_agreement=frequencies,
        window_agreement=windows,
        codeword_jaccard=jaccard,
    )
