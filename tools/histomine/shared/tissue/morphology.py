"""Operations on boolean masks. The image's border is not an edge of the mask."""

import cv2
import numpy as np
from numpy.typing import NDArray

Mask = NDArray[np.bool_]


def _disc(radius: float) -> NDArray[np.uint8]:
    steps = np.arange(-int(radius), int(radius) + 1)
    return np.asarray(np.hypot(*np.meshgrid(steps, steps)) <= radius + 0.25, np.uint8)


def dilate(mask: Mask, radius: float) -> Mask:
    return cv2.dilate(mask.view(np.uint8), _disc(radius)).view(bool)


def erode(mask: Mask, radius: float) -> Mask:
    return cv2.erode(mask.view(np.uint8), _disc(radius)).view(bool)


def close(mask: Mask, radius: float) -> Mask:
    """As if empty space went on beyond the border."""
    margin = int(radius) + 1
    return erode(dilate(np.pad(mask, margin), radius), radius)[margin:-margin, margin:-margin]


def _smaller(mask: Mask, area: float, *, holes: bool) -> Mask:
    """What lies within the outlines, of pieces or of holes, that enclose under `area` pixels."""
    outlines, links = cv2.findContours(mask.view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    small = np.zeros(mask.shape, np.uint8)
    for at, outline in enumerate(outlines):
        if (links[0, at, 3] >= 0) == holes and cv2.contourArea(outline) < area:
            cv2.fillPoly(small, [outline], (1,))
    return small.view(bool)


def fill_holes(mask: Mask, area: float) -> Mask:
    return mask | _smaller(mask, area, holes=True)


def drop_small(mask: Mask, area: float) -> Mask:
    return mask & ~_smaller(mask, area, holes=False)
