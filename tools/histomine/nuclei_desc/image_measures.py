"""The measures of a whole tile, under CellProfiler's names."""

import cv2
import numpy as np
from mahotas.features import haralick
from numpy.typing import NDArray
from scipy import ndimage

from histomine.nuclei_desc.detector import Plane
from histomine.nuclei_desc.hulls import Floats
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
def _link_max_tree(falling: NDArray[np.intp], width: int, parents: NDArray[np.intp]) -> None:
    """Add pixels from the brightest down. Each is the parent of the 4-connected regions that it joins."""
    roots = np.full(len(falling), -1)
    for pixel in falling:
        parents[pixel] = roots[pixel] = pixel
        column = pixel % width
        left, right = pixel - 1 if column else -1, pixel + 1 if column < width - 1 else -1
        for near in (pixel - width, left, right, pixel + width):
            if 0 <= near < len(roots) and roots[near] >= 0:
                while roots[near] != near:
                    roots[near] = roots[roots[near]]
                    near = roots[near]
                parents[near] = roots[near] = pixel


@kernel
def _reconstruct(
    seeds: Floats, ceiling: Floats, falling: NDArray[np.intp], parents: NDArray[np.intp]
) -> None:
    """Dilate each column of `seeds` under `ceiling` until it is stable. One tree serves all columns."""
    for pixel in falling:
        for seed in range(seeds.shape[1]):
            seeds[parents[pixel], seed] = max(seeds[parents[pixel], seed], seeds[pixel, seed])
    for pixel in falling[::-1]:
        for seed in range(seeds.shape[1]):
            seeds[pixel, seed] = min(max(seeds[pixel, seed], seeds[parents[pixel], seed]), ceiling[pixel])


def granular_spectrum(image: Plane, steps: int) -> NDArray[np.float64]:
    """The percentage of the signal above background that each further erosion removes for good."""
    pixels = image[::_THINNING, ::_THINNING].astype(np.float64)
    background = cv2.morphologyEx(pixels[::_THINNING, ::_THINNING], cv2.MORPH_OPEN, _BACKGROUND_DISC)
    sides = np.array(image.shape) / _THINNING
    zoom = (sides / _THINNING - 1) / (sides - 1)
    background = ndimage.affine_transform(background, np.diag(zoom), 0, pixels.shape, order=1, mode="nearest")
    eroded = [np.maximum(pixels - background, 0)]
    for _ in range(steps):
        eroded.append(cv2.erode(eroded[-1], _CROSS))
    signal, seeds = eroded[0].ravel(), np.stack(eroded, axis=-1).reshape(-1, steps + 1)
    falling, parents = np.argsort(-signal), np.empty(len(signal), np.intp)
    _link_max_tree(falling, pixels.shape[1], parents)
    _reconstruct(seeds, signal, falling, parents)
    means = seeds.mean(axis=0)
    return np.asarray(-100 * np.diff(means) / max(means[0], np.finfo(float).eps))


def _quartiles(ordered: Plane) -> Floats:
    below, past = np.divmod(np.arange(1, 4) * (len(ordered) - 1), 4)
    return np.asarray(ordered[below] + past / 4 * (ordered[below + 1] - ordered[below]))


def measure_image(image: Plane, stain: str, options: MeasureOptions) -> dict[str, float]:
    """`image` runs from 0 to 1."""
    ordered = np.sort(image, axis=None)
    lower, median, upper = _quartiles(ordered)
    intensity = {
        "Total": ordered.sum(dtype=float),
        "Mean": ordered.mean(dtype=float),
        "Std": ordered.std(dtype=float),
        "MAD": _quartiles(np.sort(np.abs(ordered - np.float32(median))))[1],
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
