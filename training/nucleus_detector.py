"""Fit the detector's weights: `python -m training.nucleus_detector FOLDER`.

FOLDER holds images/NAME.jpg at 0.5 µm/px, and dots/NAME.txt with a row and a column for each nucleus.
"""

import sys
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from histomine.nuclei_desc import detector
from histomine.nuclei_desc.detector import CHANNELS, DILATIONS, Layers, Plane
from histomine.shared.tissue.stains import unmix

_HELD_OUT_EVERY = 4
_STEPS, _CROPS, _CROP_PX, _VARIANT_PX = 20_000, 6, 44, 420
_DOT_SIGMA_PX, _RATE, _DECAY = 1.8, 0.01, 0.02


@dataclass(frozen=True)
class Example:
    image: Path
    dots_xy: NDArray[np.float64]
    held_out: bool


def read_examples(folder: Path) -> list[Example]:
    return [
        Example(image, np.loadtxt(folder / "dots" / f"{image.stem}.txt")[:, 1::-1], at % _HELD_OUT_EVERY == 1)
        for at, image in enumerate(sorted((folder / "images").glob("*.jpg")))
    ]


def _simulated(rng: np.random.Generator) -> tuple[Plane, NDArray[np.float64]]:
    """Ellipses on mottled ground, for what the examples lack: crowds, giant nuclei and bare stroma."""
    radius = np.exp(rng.uniform(np.log(4), np.log(20)))
    spacing = radius * (2.4 + rng.exponential(3))
    dots = np.mgrid[0:500:spacing, 0:500:spacing].reshape(2, -1).T
    dots += rng.uniform(-0.5, 0.5, dots.shape) * (spacing - 2.2 * radius)
    mottle = rng.normal(0, rng.uniform(0, (0.03, 0.08)), (*rng.integers(20, 100, 2), 2))
    ground = cv2.resize(mottle, (500, 500), interpolation=cv2.INTER_CUBIC) + rng.uniform(0, (0.15, 0.3))
    stains = ground.astype(np.float32)
    for x, y in dots.tolist():
        axes = 2 * radius * rng.uniform(0.9, 1.2), 2 * radius * rng.uniform(0.6, 1.1)
        cv2.ellipse(
            stains, ((x, y), axes, rng.uniform(0, 180)), rng.uniform((0.4, 0), (0.9, 0.2)).tolist(), -1
        )
    return stains + rng.normal(0, rng.uniform(0, 0.04), stains.shape).astype(np.float32), dots


def _with_glass(example: Example, rng: np.random.Generator) -> tuple[Plane, NDArray[np.float64]]:
    """Some tissue is cut away, because the examples show few of its edges."""
    stains = np.dstack(unmix(np.asarray(cv2.imread(str(example.image), cv2.IMREAD_COLOR_RGB))))
    field = cv2.resize(rng.normal(size=(8, 8)), stains.shape[1::-1], interpolation=cv2.INTER_CUBIC)
    glass = field > rng.uniform(0, 4)
    stains[glass] = rng.normal(0.02, 0.005, (np.count_nonzero(glass), 2))
    columns, rows = example.dots_xy.astype(int).clip(0, min(glass.shape) - 1).T
    return stains, example.dots_xy[~glass[rows, columns]]


def _variant(example: Example, rng: np.random.Generator) -> Plane:
    """The example as another laboratory, scanner or organ might give it: input, target and weight planes."""
    stains, dots_xy = _simulated(rng) if rng.random() < 0.13 else _with_glass(example, rng)
    size, middle = (_VARIANT_PX, _VARIANT_PX), len(stains) / 2
    angle, zoom = rng.uniform(0, 360), np.exp(rng.uniform(-0.3, 0.3))
    move = np.asarray(cv2.getRotationMatrix2D((middle, middle), angle, zoom), np.float64)
    move[:, 2] += _VARIANT_PX / 2 - middle
    labelled = cv2.warpAffine(np.ones(stains.shape[:2], np.float32), move, size)[::2, ::2]
    moved = cv2.warpAffine(stains, move, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
    mixing = np.diag(np.exp(rng.uniform(-0.35, 0.35, 2))) + rng.normal(0, 0.12, (2, 2))
    mixed = np.asarray(cv2.transform(moved, mixing * np.exp(rng.uniform(-1.1, 0.3))), np.float32)
    softening = rng.uniform(-0.5, 1)
    mixed = np.asarray(softening * cv2.GaussianBlur(mixed, (0, 0), 1.2) + (1 - softening) * mixed, np.float32)
    dots = np.round((dots_xy @ move[:, :2].T + move[:, 2] - 0.5) / 2).astype(int)
    elsewhere = np.ones(labelled.shape, np.uint8)
    elsewhere[tuple(dots[((dots >= 0) & (dots < len(labelled))).all(axis=1)].T[::-1])] = 0
    distance = cv2.distanceTransform(elsewhere, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    target = np.exp(-0.5 * (distance / _DOT_SIGMA_PX) ** 2)
    return np.array([*detector.detector_input(mixed[..., 0], mixed[..., 1]), target, labelled])


def _neighbours(planes: Plane, dilation: int) -> Plane:
    """A view, channels x 3 x 3 x rows x columns, of the neighbours of each pixel. Outside is zero."""
    padded = np.pad(planes, ((0, 0), (dilation, dilation), (dilation, dilation)))
    shifted = np.lib.stride_tricks.sliding_window_view(padded, planes.shape)[0]
    return np.asarray(shifted[::dilation, ::dilation].transpose(2, 0, 1, 3, 4))


def gradients(layers: Layers, planes: Plane, target: Plane, weight: Plane) -> Layers:
    """Of the weighted cross-entropy, summed over pixels."""
    states = detector.activations(layers, planes)
    error = ((0.5 + 0.5 * np.tanh(detector.log_odds(layers, states[-1]) / 2) - target) * weight).ravel()
    found = [np.append(states[-1].reshape(CHANNELS, -1) @ error, error.sum())[None]]
    back = np.outer(layers[-1][0, :-1], error)
    for at in reversed(range(len(DILATIONS))):
        active = back * (states[at + 1] > states[at]).reshape(CHANNELS, -1)
        inputs = _neighbours(states[at], DILATIONS[at]).reshape(9 * CHANNELS, -1)
        found.insert(0, np.column_stack([active @ inputs.T, active.sum(axis=1)]))
        mirrored = layers[at][:, :-1].reshape(CHANNELS, CHANNELS, 9)[..., ::-1].transpose(1, 0, 2)
        around = _neighbours(active.reshape(planes.shape), DILATIONS[at])
        back += mirrored.reshape(CHANNELS, -1) @ around.reshape(9 * CHANNELS, -1)
    return found


def fit(examples: list[Example], rng: np.random.Generator, steps: int = _STEPS) -> Layers:
    """Adam with weight decay, on crops from a pool of variants that is renewed as it goes."""
    shapes = [(CHANNELS, 9 * CHANNELS + 1)] * len(DILATIONS) + [(1, CHANNELS + 1)]
    layers = [rng.normal(0, 0.06, shape).astype(np.float32) for shape in shapes]
    means, squares = ([np.zeros_like(layer) for layer in layers] for _ in range(2))
    pool = [_variant(example, rng) for example in 2 * examples]
    last_corner = _VARIANT_PX // 2 - _CROP_PX
    for step in range(1, steps + 1):
        if step % 6 == 0:
            pool = [*pool[1:], _variant(examples[step // 6 % len(examples)], rng)]
        corners = rng.integers((len(pool), last_corner, last_corner), size=(_CROPS, 3))
        batch = np.dstack([pool[at][:, y : y + _CROP_PX, x : x + _CROP_PX] for at, y, x in corners])
        rate = _RATE * min(step / 50, 1 - step / steps)
        slopes = gradients(layers, batch[:CHANNELS], batch[-2], batch[-1])
        for layer, slope, mean, square in zip(layers, slopes, means, squares, strict=True):
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope**2 - square)
            layer -= rate * (mean / np.sqrt(square / (1 - 0.99**step) + 1e-12) + _DECAY * layer)
    return layers


if __name__ == "__main__":
    chosen = [example for example in read_examples(Path(sys.argv[1])) if not example.held_out]
    np.savez(detector.WEIGHTS, *fit(chosen, np.random.default_rng(0)))
