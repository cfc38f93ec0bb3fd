"""The measures of a whole tile, under CellProfiler's names."""

import cv2
import numpy as np
from mahotas.features import haralick
from numpy.typing import NDArray
from scipy import ndimage

from histomine.nuclei_desc.detector import Plane
from histomine.nuclei_desc.options import MeasureOptions
from histomine.shared.command.compiled import kernel

_HARALICK = (
    *("AngularSecondMoment", "Contrast", "Correlation", "Variance", "InverseDifferenceMoment"),
    *("SumAverage", "SumVariance", "SumEntropy", "Entropy", "DifferenceVariance", "DifferenceEntropy"),
    *("InfoMeas1", "InfoMeas2"),
)
_THINNING = 4
_BACKGROUND_DISC = (np.hypot(*np.mgrid[-10:11, -10:11]) <= 10).view(np.uint8)
_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


@kernel
def _reconstruct(grown: NDArray[np.float64], ceiling: NDArray[np.float64], width: int) -> None:
    """Dilate `grown` under `ceiling` until it is stable (Vincent's two scans and a queue).

    Both are flat images of `width` columns, with a frame of zeros.
    """
    queue, waiting = np.empty(len(grown), np.int64), np.zeros(len(grown), np.bool_)
    first = count = 0
    for at in range(width, len(grown) - width):
        grown[at] = min(max(grown[at], grown[at - width], grown[at - 1]), ceiling[at])
    for at in range(len(grown) - width - 1, width - 1, -1):
        grown[at] = value = min(max(grown[at], grown[at + width], grown[at + 1]), ceiling[at])
        if grown[at + 1] < min(value, ceiling[at + 1]) or grown[at + width] < min(value, ceiling[at + width]):
            queue[count], waiting[at] = at, True
            count += 1
    while count:
        at = queue[first]
        first, count, waiting[at] = (first + 1) % len(queue), count - 1, False
        for near in (at - width, at - 1, at + 1, at + width):
            value = min(grown[at], ceiling[near])
            if grown[near] < value:
                grown[near] = value
                if not waiting[near]:
                    queue[(first + count) % len(queue)], waiting[near] = near, True
                    count += 1


def granular_spectrum(image: Plane, steps: int) -> NDArray[np.float64]:
    """The percentage of the signal above background that each further erosion removes for good."""
    pixels = image[::_THINNING, ::_THINNING].astype(np.float64)
    background = cv2.morphologyEx(pixels[::_THINNING, ::_THINNING], cv2.MORPH_OPEN, _BACKGROUND_DISC)
    sides = np.array(image.shape) / _THINNING
    zoom = (sides / _THINNING - 1) / (sides - 1)
    background = ndimage.affine_transform(background, np.diag(zoom), 0, pixels.shape, order=1, mode="nearest")
    eroded = signal = np.maximum(pixels - background, 0)
    means, ceiling = [signal.mean()], np.pad(signal, 1)
    for _ in range(steps):
        eroded = cv2.erode(eroded, _CROSS)
        grown = np.pad(np.asarray(eroded, np.float64), 1)
        _reconstruct(grown.ravel(), ceiling.ravel(), ceiling.shape[1])
        means.append(grown[1:-1, 1:-1].mean())
    return np.asarray(-100 * np.diff(means) / max(means[0], np.finfo(float).eps))


def measure_image(image: Plane, stain: str, options: MeasureOptions) -> dict[str, float]:
    """`image` runs from 0 to 1."""
    ordered = np.sort(image, axis=None)
    lower, median, upper = np.percentile(ordered, [25, 50, 75])
    intensity = {
        "Total": ordered.sum(dtype=float),
        "Mean": ordered.mean(dtype=float),
        "Std": ordered.std(dtype=float),
        "MAD": np.median(np.abs(ordered - np.float32(median))),
        "Min": ordered[0],
        "LowerQuartile": lower,
        "Median": median,
        "UpperQuartile": upper,
        "Max": ordered[-1],
    }
    found = {f"Intensity_{name}Intensity_{stain}": value for name, value in intensity.items()}
    textures = haralick(np.rint(image * 255).astype(np.uint8), distance=options.texture_px)
    for direction, values in enumerate(textures):
        for name, value in zip(_HARALICK, values, strict=True):
            found[f"Texture_{name}_{stain}_{options.texture_px}_{direction:02}_256"] = value
    for step, value in enumerate(granular_spectrum(image, options.granularity_steps), 1):
        found[f"Granularity_{step}_{stain}"] = value
    return found
