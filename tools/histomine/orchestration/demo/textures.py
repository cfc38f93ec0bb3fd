"""Simulated H&E textures at 0.5 µm/px, drawn as amounts of stain and then turned into colour."""

from collections.abc import Callable
from enum import IntEnum
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

MPP = 0.5
SIDE_PX = 1536
GLASS_RGB = (244, 243, 245)
# Absorbance of red, green and blue per unit of haematoxylin and of eosin.
_ABSORBANCE = np.array([[0.66, 0.74, 0.30], [0.10, 0.90, 0.32]], dtype=np.float32)

Plane = NDArray[np.float32]


class Tissue(IntEnum):
    GLASS = 0
    TUMOUR = 1
    STROMA = 2
    FAT = 3
    IMMUNE = 4


def smooth_noise(rng: np.random.Generator, side_px: int, grain_px: float, stretch: float = 1) -> Plane:
    """Noise of about unit variance with blobs `grain_px` high and `stretch` times as wide."""
    coarse = rng.standard_normal(
        (int(side_px / grain_px) + 2, int(side_px / grain_px / stretch) + 2), dtype=np.float32
    )
    return np.asarray(cv2.resize(coarse, (side_px, side_px), interpolation=cv2.INTER_CUBIC), np.float32)


def _scatter(rng: np.random.Generator, spacing_px: float, jitter: float) -> NDArray[np.int64]:
    """Points on a shaken honeycomb, as x, y."""
    rows, columns = np.mgrid[: int(SIDE_PX / spacing_px / 0.87) + 1, : int(SIDE_PX / spacing_px) + 1]
    points = np.stack([columns + rows % 2 / 2, rows * 0.87], axis=-1).reshape(-1, 2)
    shaken = (points + rng.uniform(-jitter, jitter, points.shape)) * spacing_px
    return np.asarray(shaken.clip(0, SIDE_PX - 1), np.int64)


def _nuclei(
    rng: np.random.Generator,
    centres: NDArray[np.int64],
    radii_px: tuple[float, float],
    stain: float,
    turn: float = 90,
) -> Plane:
    plane = np.zeros((SIDE_PX, SIDE_PX), np.float32)
    for x, y in centres.tolist():
        long, short = (2 * radius * rng.uniform(0.8, 1.2) for radius in radii_px)
        cv2.ellipse(
            plane, ((x, y), (long, short), rng.uniform(-turn, turn)), stain * rng.uniform(0.8, 1.2), -1
        )
    return plane * (1 + 0.16 * smooth_noise(rng, SIDE_PX, 2.5))


def _tumour(rng: np.random.Generator) -> tuple[Plane, Plane]:
    """Nests of large nuclei between thin septa."""
    nests = np.clip(4 * np.abs(smooth_noise(rng, SIDE_PX, 120)) - 0.6, 0, 1)
    centres = _scatter(rng, 25, 0.22)
    centres = centres[nests[centres[:, 1], centres[:, 0]] > 0.7]
    eosin = 0.36 + 0.14 * nests + 0.05 * smooth_noise(rng, SIDE_PX, 5)
    return 0.04 + 0.24 * nests + _nuclei(rng, centres, (9.5, 7.5), 0.95), eosin


def _stroma(rng: np.random.Generator) -> tuple[Plane, Plane]:
    """Collagen fibres with a few spindle cells along them."""
    fibres = 0.55 + 0.17 * smooth_noise(rng, SIDE_PX, 6, 9) + 0.1 * smooth_noise(rng, SIDE_PX, 30, 4)
    return 0.06 + _nuclei(rng, _scatter(rng, 62, 0.5), (11, 3.5), 1.1, turn=15), fibres


def _fat(rng: np.random.Generator) -> tuple[Plane, Plane]:
    """Empty cells: the walls of a Voronoi diagram."""
    seeds = np.ones((SIDE_PX, SIDE_PX), np.uint8)
    seeds[tuple(_scatter(rng, 95, 0.36).T)] = 0
    _, cells = cv2.distanceTransformWithLabels(seeds, cv2.DIST_L2, 5)
    walls = cv2.morphologyEx(cells.astype(np.float32), cv2.MORPH_GRADIENT, np.ones((6, 6), np.uint8)) > 0
    on_walls = np.argwhere(walls)[:, ::-1]
    nuclei = _nuclei(rng, rng.choice(on_walls, 200), (7, 4), 1.1)
    return (0.015 + 0.16 * walls + nuclei).astype(np.float32), (0.04 + 0.6 * walls).astype(np.float32)


def _immune(rng: np.random.Generator) -> tuple[Plane, Plane]:
    """Crowded small dark lymphocytes."""
    nuclei = _nuclei(rng, _scatter(rng, 15.5, 0.2), (5.6, 5.2), 1.55)
    return 0.2 + nuclei, 0.3 + 0.05 * smooth_noise(rng, SIDE_PX, 5)


_PAINTERS: dict[Tissue, Callable[[np.random.Generator], tuple[Plane, Plane]]] = {
    Tissue.TUMOUR: _tumour,
    Tissue.STROMA: _stroma,
    Tissue.FAT: _fat,
    Tissue.IMMUNE: _immune,
}


@cache
def texture(tissue: Tissue) -> NDArray[np.uint8]:
    """RGB, mirrored so that it repeats without a seam every 2 x SIDE_PX. Shared: don't write to it."""
    stains = np.dstack(_PAINTERS[tissue](np.random.default_rng(tissue.value))).clip(0)
    rgb = np.exp(-cv2.GaussianBlur(stains, (0, 0), 0.9) @ _ABSORBANCE) * np.array(GLASS_RGB, np.float32)
    mirrored = cv2.copyMakeBorder(
        rgb.astype(np.uint8), 0, SIDE_PX + 512, 0, SIDE_PX + 512, cv2.BORDER_REFLECT
    )
    return np.asarray(mirrored, np.uint8)
