"""CellProfiler's neighbour measures. cp-measure's take longer than all the others together."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from histomine.nuclei_desc.segmentation import Labels, outline_pixels
from histomine.shared.command.compiled import kernel


@kernel
def _count_contacts(
    padded: Labels, outline: Labels, steps: Labels, within: int, last_met: Labels, totals: Labels
) -> None:
    """All flat. `outline` is sorted by object, and the first `within` of `steps` reach a neighbour."""
    for pixel in outline:
        own, touching = padded[pixel], 0
        for at in range(len(steps)):
            other = padded[pixel + steps[at]]
            if other != 0 and other != own:
                touching = 1
                if at < within and last_met[other] != own:
                    last_met[other] = own
                    totals[0, own] += 1
        totals[1, own] += touching
        totals[2, own] += 1


def measure_neighbors(
    labels: Labels, centers: NDArray[np.float64], distance_px: int
) -> dict[str, NDArray[np.float64]]:
    """What needs a first or second neighbour is NaN without one."""
    padded = np.pad(labels, distance_px)
    outline = np.flatnonzero(np.pad(outline_pixels(labels), distance_px))
    outline = outline[np.argsort(padded.ravel()[outline])]
    down, across = np.mgrid[-distance_px : distance_px + 1, -distance_px : distance_px + 1]
    length, steps = np.hypot(down, across).ravel(), (down * padded.shape[1] + across).ravel()
    steps = steps[np.argsort(length)[: np.count_nonzero(length <= distance_px + 0.5)]]
    last_met, totals = np.zeros(len(centers) + 1, np.int64), np.zeros((3, len(centers) + 1), np.int64)
    _count_contacts(padded.ravel(), outline, steps, int(np.sum(length <= distance_px)), last_met, totals)
    count, touching, perimeter = totals[:, 1:].astype(float)

    _, closest = KDTree(centers).query(centers, k=[2, 3])
    points = np.append(centers @ (1, 1j), np.nan)
    first, second = points[np.transpose(closest)] - points[:-1]
    scale = "Adjacent" if distance_px == 1 else distance_px
    return {
        f"NumberOfNeighbors_{scale}": count,
        f"PercentTouching_{scale}": 100 * touching / perimeter,
        f"FirstClosestDistance_{scale}": np.abs(first),
        f"SecondClosestDistance_{scale}": np.abs(second),
        f"AngleBetweenNeighbors_{scale}": np.abs(np.angle(first * second.conj(), deg=True)),
    }
