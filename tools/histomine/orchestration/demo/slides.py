"""Simulated H&E slides with known tissue classes."""

import io
from collections.abc import Mapping
from pathlib import Path

import cv2
import numpy as np
import tifffile
from numpy.typing import NDArray

from histomine.orchestration.demo.textures import GLASS_RGB, MPP, SIDE_PX, Tissue, smooth_noise, texture
from histomine_schemas.atomic import write_bytes

LAYOUT_MPP = 4.0
_ZOOM = round(LAYOUT_MPP / MPP)
_TILE_PX = 256


def random_layout(
    shares: Mapping[Tissue, float], side_px: int, rng: np.random.Generator
) -> NDArray[np.uint8]:
    """A rounded piece of tissue on glass, as a Tissue per pixel at 4 µm/px. `shares` sum to one."""
    y, x = np.ogrid[-1 : 1 : side_px * 1j, -1 : 1 : side_px * 1j]
    edge = (np.abs(x) ** 3 + np.abs(y) ** 3) ** (1 / 3) + 0.04 * smooth_noise(rng, side_px, side_px / 5)
    layout = np.zeros((side_px, side_px), np.uint8)
    free = np.flatnonzero(edge < rng.uniform(0.8, 0.9))
    total = len(free)
    for tissue, share in shares.items():
        field = smooth_noise(rng, side_px, 170) + 0.12 * smooth_noise(rng, side_px, 25)
        free = free[np.argsort(field.ravel()[free])]
        layout.ravel()[free] = tissue  # the classes that follow paint over all but this one's share
        free = free[round(share * total) :]
    return layout


def draw_slide(layout: NDArray[np.uint8], rng: np.random.Generator) -> NDArray[np.uint8]:
    """RGB at 0.5 µm/px from a Tissue per pixel at 4 µm/px."""
    image = np.empty((layout.shape[0] * _ZOOM, layout.shape[1] * _ZOOM, 3), np.uint8)
    glass = np.full((_TILE_PX, _TILE_PX, 3), GLASS_RGB, np.uint8)
    shifts = rng.integers(2 * SIDE_PX, size=(len(Tissue), 2))
    for top in range(0, image.shape[0], _TILE_PX):
        for left in range(0, image.shape[1], _TILE_PX):
            tile = image[top : top + _TILE_PX, left : left + _TILE_PX]
            rows, columns = tile.shape[:2]
            classes = layout[top // _ZOOM : (top + rows) // _ZOOM, left // _ZOOM : (left + columns) // _ZOOM]
            for tissue in map(Tissue, np.unique(classes)):
                y, x = (shifts[tissue] + (top, left)) % (2 * SIDE_PX)
                source = glass if tissue is Tissue.GLASS else texture(tissue)[y:, x:]
                where = cv2.resize(
                    (classes == tissue).view(np.uint8), (columns, rows), interpolation=cv2.INTER_NEAREST
                )
                cv2.copyTo(source[:rows, :columns], where, tile)
    return image


def write_slide(path: Path, layout: NDArray[np.uint8], rng: np.random.Generator) -> None:
    """A tiled JPEG TIFF with levels at 0.5, 4 and 16 µm/px."""
    content = io.BytesIO()
    image = draw_slide(layout, rng)
    mpp = MPP
    with tifffile.TiffWriter(content) as tiff:
        for shrink in (1, _ZOOM, 4):
            if shrink > 1:
                smaller = cv2.resize(image, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA)
                image, mpp = np.asarray(smaller, np.uint8), mpp * shrink
            tiff.write(
                image,
                tile=(_TILE_PX, _TILE_PX),
                compression="jpeg",
                compressionargs={"level": 75 if shrink == 1 else 90},
                photometric="rgb",
                resolution=(1e4 / mpp, 1e4 / mpp),
                resolutionunit="centimeter",
                subfiletype=int(shrink > 1),
                description="Simulated slide",
                metadata=None,
                maxworkers=1,
            )
    write_bytes(path, content.getbuffer(), vouched_for=True)
