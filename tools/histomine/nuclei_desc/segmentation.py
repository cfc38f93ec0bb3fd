"""From centres to nuclei and cells. A nucleus is the smooth closed curve round its centre along which the
stain falls off most: a radius on each of a fan of rays, found by dynamic programming."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from histomine.nuclei_desc.detector import Plane
from histomine.shared.command.compiled import kernel

Labels = NDArray[np.int64]
"""0 is background, and objects are numbered from 1 without gaps."""

_RAYS = 32
_STEP_UM = 0.5
_RADII = 28  # in steps
_SMOOTHING_UM = 0.5
_BEND = 0.15
_USUAL_RADII = 7, 9  # in steps; others count for less, so that neither a nucleolus nor a clump wins
_LEAST_AREA_UM2 = 4


def _edge_scores(stain: Plane, centers: NDArray[np.float64], step_px: float) -> tuple[Plane, Plane]:
    """Nuclei x rays x radii: how well each point would do as the edge, and how the stain falls there."""
    angles = np.arange(_RAYS) * 2 * np.pi / _RAYS
    reach = np.arange(-1, _RADII + 1, dtype=np.float32) * np.float32(step_px)
    x, y = (
        (middle[:, None, None] + np.outer(wave(angles), reach).astype(np.float32)).reshape(len(centers), -1)
        for middle, wave in zip(centers.T.astype(np.float32), (np.cos, np.sin), strict=True)
    )
    elsewhere = np.ones(stain.shape, np.uint8)
    elsewhere[tuple(centers.round().astype(int).T[::-1])] = 0
    profile, clearance = (
        cv2.remap(plane, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE).reshape(
            -1, _RAYS, _RADII + 2
        )
        for plane in (stain, cv2.distanceTransform(elsewhere, cv2.DIST_L2, 5))
    )
    fall = profile[..., :-2] - profile[..., 2:]
    inside = profile[..., 1:-1].cumsum(axis=2) / np.arange(1, _RADII + 1, dtype=np.float32)
    gap_crossed = np.maximum.accumulate(np.maximum(inside - profile[..., :-2], 0), axis=2)
    scores = fall + 0.25 * (inside - profile[..., 2:]) - 0.3 * gap_crossed
    opposite = np.roll(np.maximum(scores, 0), _RAYS // 2, axis=1)  # a nucleus is about symmetric
    scores += 1.5 * ndimage.uniform_filter1d(opposite, 5, axis=2)
    radii = np.arange(_RADII, dtype=np.float32).clip(1)
    scores *= np.minimum(radii / _USUAL_RADII[0], 1) * np.sqrt(np.minimum(_USUAL_RADII[1] / radii, 1))
    in_neighbor = np.logical_or.accumulate(clearance[..., 1:-1] < 0.45 * reach[1:-1] - 1, axis=2)
    scores[in_neighbor] = scores[..., :2] = -1
    return np.asarray(scores, np.float32), np.asarray(fall, np.float32)


@kernel
def _best_loops(scores: Plane, stiffness: Plane, radii: NDArray[np.int64]) -> None:
    """Fill `radii` with the path of highest score less bending. Going round twice makes its ends meet."""
    totals, bends = np.full((2 * _RAYS + 1, _RADII + 6), -np.inf), np.empty(_RADII)
    totals[0, 3:-3] = 0
    for nucleus in range(len(scores)):
        for radius in range(_RADII):
            bends[radius] = stiffness[nucleus] * 4 / (radius + 1)
        for turn in range(2 * _RAYS):
            before, after, own = totals[turn], totals[turn + 1], scores[nucleus, turn % _RAYS]
            for radius in range(_RADII):
                best = before[radius + 3]
                for jump in range(1, 4):
                    beside = max(before[radius + 3 - jump], before[radius + 3 + jump])
                    best = max(best, beside - bends[radius] * (jump * jump))
                after[radius + 3] = best + own[radius]
        radius = totals[-1].argmax() - 3
        for turn in range(2 * _RAYS - 1, _RAYS // 2 - 1, -1):
            radii[nucleus, turn % _RAYS] = radius
            best, taken = -np.inf, 0
            for jump in range(-3, 4):
                total = totals[turn, radius + 3 + jump] - bends[radius] * (jump * jump)
                if total > best:
                    best, taken = total, jump
            radius += taken


def _settle(steps: NDArray[np.int64], fall: Plane) -> NDArray[np.float64]:
    """Move each radius to the middle of the fall near it, which undoes the scores' preferences and their
    rounding. A ray with little fall for its nucleus stays."""
    nearby = (steps[..., None] + np.arange(-2, 3)).clip(1, _RADII - 1)
    weights = np.take_along_axis(fall, nearby, axis=2).clip(0) ** 2
    weights[..., 2] += 0.2 * weights.mean(axis=(1, 2))[:, None] + 1e-9
    return np.asarray(np.average(nearby, axis=2, weights=weights))


@kernel
def _paint(centers: NDArray[np.float64], radii: NDArray[np.float64], depth: Plane, labels: Labels) -> None:
    """Where outlines overlap, a pixel goes to the nucleus that it lies deepest in."""
    for nucleus in range(len(centers)):
        x, y = centers[nucleus, 0], centers[nucleus, 1]
        longest = 0.0
        for ray in range(_RAYS):
            longest = max(longest, radii[nucleus, ray])
        for row in range(max(int(y - longest), 0), min(int(y + longest) + 1, labels.shape[0])):
            for column in range(max(int(x - longest), 0), min(int(x + longest) + 1, labels.shape[1])):
                turn = (math.atan2(row - y, column - x) / (2 * math.pi) + 1) * _RAYS
                ray, past = int(turn), turn % 1
                edge = (1 - past) * radii[nucleus, ray % _RAYS] + past * radii[nucleus, (ray + 1) % _RAYS]
                inward = 1 - math.sqrt((row - y) ** 2 + (column - x) ** 2) / edge
                if inward > depth[row, column]:
                    depth[row, column], labels[row, column] = inward, nucleus + 1


def areas(labels: Labels, count: int = 0) -> NDArray[np.int64]:
    """Pixels per object, for at least `count` objects."""
    return np.bincount(labels.ravel(), minlength=count + 1)[1:]


def keep_objects(labels: Labels, kept: NDArray[np.bool_]) -> Labels:
    """Renumber the objects flagged in `kept`, and clear the others."""
    return np.append(0, kept.cumsum() * kept).take(labels)


def outline_nuclei(stain: Plane, centers: NDArray[np.float64], mpp: float, least_stain: float) -> Labels:
    """`stain` is haematoxylin, bright where it is dense. Outlines with a lower mean than `least_stain` go."""
    labels = np.zeros(stain.shape, np.int64)
    if not len(centers):
        return labels
    smooth = np.asarray(cv2.GaussianBlur(stain, (0, 0), _SMOOTHING_UM / mpp), np.float32)
    scores, fall = _edge_scores(smooth, centers, _STEP_UM / mpp)
    steps = np.empty((len(centers), _RAYS), np.int64)
    _best_loops(scores, _BEND * scores.max(axis=2).mean(axis=1).clip(1e-3), steps)
    radii = ndimage.convolve1d(_settle(steps, fall) * _STEP_UM / mpp, [0.25, 0.5, 0.25], mode="wrap")
    _paint(centers, radii, np.zeros(stain.shape, np.float32), labels)
    sizes, totals = areas(labels), np.bincount(labels.ravel(), stain.ravel())[1:]
    return keep_objects(labels, (sizes >= _LEAST_AREA_UM2 / mpp**2) & (totals >= least_stain * sizes))


def grow_cells(nuclei: Labels, reach_px: float) -> Labels:
    """Each pixel within reach goes to the nearest nucleus."""
    rows, columns = ndimage.distance_transform_edt(nuclei == 0, return_distances=False, return_indices=True)
    down, across = np.arange(len(nuclei), dtype=np.int32)[:, None], np.arange(nuclei.shape[1], dtype=np.int32)
    within = (rows - down) ** 2 + (columns - across) ** 2 <= int(reach_px**2)
    return np.asarray(nuclei.take(rows * nuclei.shape[1] + columns) * within)


@kernel
def _add_positions(labels: Labels, sums: Labels) -> None:
    for row in range(labels.shape[0]):
        for column in range(labels.shape[1]):
            owner = labels[row, column] - 1
            if owner >= 0:
                sums[owner, 0] += column
                sums[owner, 1] += row
                sums[owner, 2] += 1


def centroids(labels: Labels) -> NDArray[np.float64]:
    """Column and row of each object."""
    sums = np.zeros((labels.max(), 3), np.int64)
    _add_positions(labels, sums)
    return np.asarray(sums[:, :2] / sums[:, 2:])


def outline_pixels(labels: Labels) -> NDArray[np.bool_]:
    """Those of an object that touch anything else, or the image's edge, even at a corner."""
    values = labels.astype(np.float32)
    spread = cv2.morphologyEx(
        values,
        cv2.MORPH_GRADIENT,
        np.ones((3, 3), np.uint8),
        borderType=cv2.BORDER_CONSTANT,
        borderValue=(0,),
    )
    return np.asarray((spread > 0) & (values > 0))
