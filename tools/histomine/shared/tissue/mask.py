"""The tissue mask of an RGB overview at about 16 µm/px."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from histomine.shared.tissue.artefacts import find_artefacts
from histomine.shared.tissue.glass import (
    USUAL_GLASS,
    find_flat,
    find_padding,
    glass_color,
    levels_between,
    sample,
    white_balance,
)
from histomine.shared.tissue.morphology import Mask, close, dilate, drop_small, erode, fill_holes
from histomine.shared.tissue.options import H_AND_E, TissueOptions
from histomine.shared.tissue.restoring import restored
from histomine.shared.tissue.stains import optical_density, unlike_stains
from histomine.shared.tissue.translucent import find_thin_ink

OVERVIEW_SHRINK = 4
_ARTEFACT_MARGIN_PX = 2
_RIM_PX = 41
_OWN_STAINS = "leave it out, or give --stain-vectors for all the slides of a study"


class UnfitImageError(Exception):
    """The arguments are the cause and the remedy."""


@dataclass(frozen=True)
class Segmentation:
    tissue: Mask
    artefacts: Mask
    glass_rgb: NDArray[np.float64]


def _require_bright_background(rgb: NDArray[np.uint8], padding: Mask) -> None:
    """A dark background around a stained section is only padding."""
    if levels_between(rgb, 0, 50).mean() > 0.2:
        colors = sample(rgb, ~padding & ~levels_between(rgb, 254, 255))
        if not len(colors) or np.median(colors.min(axis=1)) < 35:
            cause = "is not H&E: it has a dark background, like a fluorescence image"
            raise UnfitImageError(cause, "give a brightfield scan of an H&E slide")


def _require_no_colored_background(rgb: NDArray[np.uint8], flat: Mask, options: TissueOptions) -> None:
    """In an image without glass, a wide flat area is stained colloid, or glass in the wrong colours."""
    if flat.mean() > 0.25:
        color = np.median(sample(rgb, flat), axis=0).astype(np.uint8)
        density = optical_density(color[None, None])[0] - np.log10(255 / np.array(USUAL_GLASS, np.float32))
        if unlike_stains(density, options.stain_vectors).item():
            cause = f"its colours are not H&E: the background is RGB {color.tolist()}, which is not glass"
            raise UnfitImageError(cause, "export the slide again with its true colours")


def _require_tissue(tissue: Mask, stained: Mask, artefacts: Mask) -> None:
    """A little tissue that hugs much ink is the ink's own rim. A small biopsy circled with a pen is not."""
    area = int(np.count_nonzero(tissue))
    if np.count_nonzero(artefacts) > max(2 * area, 0.005 * tissue.size):
        near_ink = cv2.dilate(artefacts.view(np.uint8), np.ones((_RIM_PX, _RIM_PX), np.uint8))
        if np.count_nonzero(near_ink[tissue]) >= 0.8 * area:
            raise UnfitImageError("has no tissue, only ink, shadows or colours that are not H&E", _OWN_STAINS)
    if not area and erode(stained, 1).any():
        remedy = "check its scale (--mpp), or run wsi-prep with --erosion-um 0 --min-piece-mm2 0"
        raise UnfitImageError("has no tissue but pieces too small or thin for the mask", remedy)
    if not area:
        raise UnfitImageError(
            "has no tissue: it is blank, or its stain is too faint to see", "check the scan"
        )


def _require_h_and_e(colors: NDArray[np.uint8]) -> None:
    """Faint pixels have no dependable hue, so they have no say."""
    density = optical_density(colors[None])[0]
    density = density[density.sum(axis=1) > 0.3]
    if len(density) < 0.02 * len(colors):
        return
    red, green, blue = density.T
    foreign = unlike_stains(density, H_AND_E).mean()
    eosin = np.mean((green > 1.5 * red) & (green > 1.1 * blue))
    if (foreign > 0.6 and eosin < 0.1) or (foreign > 0.15 and eosin < 0.01):
        cause = f"its colours are not H&E: {foreign:.0%} of the stained area matches neither stain"
        raise UnfitImageError(cause, _OWN_STAINS)


def _find_stained(balanced: NDArray[np.uint8], flat: Mask, options: TissueOptions) -> Mask:
    """Darker than glass, and coloured: shadows and bubbles are grey, and glare is pale and flat."""
    red, green, blue = cv2.split(cv2.blur(balanced, (3, 3)))
    chroma = cv2.subtract(cv2.max(cv2.max(red, green), blue), cv2.min(cv2.min(red, green), blue))
    purple = cv2.addWeighted(cv2.addWeighted(red, 0.5, blue, 0.5, 0), 1, green, -1, 0)
    needed = np.minimum(1 + 0.07 * np.arange(256)[::-1], 6).astype(np.uint8)
    colored = (purple if options.stain_vectors == H_AND_E else chroma) > cv2.LUT(green, needed)
    darker = cv2.extractChannel(balanced, 1) < 255 - options.glass_margin
    haze = close(flat, 3) & (green > 225)  # closing takes in the specks of dust
    return np.asarray(darker & (colored | (chroma > 20)) & ~haze)


def _tidy(stained: Mask, excluded: Mask, mpp: float, options: TissueOptions) -> Mask:
    """Close and fill before eroding: the other order erases fat and loose stroma."""
    pixel_mm2 = (mpp / 1000) ** 2
    filled = fill_holes(close(stained, options.closing_um / mpp), options.max_hole_mm2 / pixel_mm2)
    eroded = erode(filled & ~excluded, options.erosion_um / mpp)
    return drop_small(eroded, min(options.min_piece_mm2 / pixel_mm2, eroded.size / 10))


def segment(rgb: NDArray[np.uint8], mpp: float, options: TissueOptions) -> Segmentation:
    """Raises UnfitImageError for an image that is blank, dark or not H&E."""
    padding = find_padding(rgb)
    flat = find_flat(rgb) & ~padding
    whitened = np.asarray(cv2.max(rgb, cv2.cvtColor(padding * np.uint8(255), cv2.COLOR_GRAY2RGB)), np.uint8)
    glass = glass_color(whitened, flat)
    if glass is None or glass.min() == 255:  # white may be where nothing was scanned
        _require_bright_background(rgb, padding)
    if glass is None:
        _require_no_colored_background(rgb, flat, options)
        glass = np.array(USUAL_GLASS)
    balanced = white_balance(whitened, flat, glass)
    if options.stain_vectors == H_AND_E and (usual := restored(balanced, flat)) is not None:
        balanced, flat = usual, find_flat(usual) & ~padding
    artefacts = find_artefacts(balanced, options.stain_vectors)
    stained = _find_stained(balanced, flat, options)
    unmarked = stained & ~artefacts
    artefacts |= find_thin_ink(balanced, unmarked, artefacts)
    excluded = dilate(artefacts, _ARTEFACT_MARGIN_PX) & (not options.keep_artefacts)
    if not unmarked.any() and artefacts.any() and not np.ptp(rgb, axis=2).any():
        raise UnfitImageError("is not H&E: it is greyscale, saved as RGB", "export the slide in colour")
    tissue = _tidy((stained | artefacts) & ~excluded, excluded | padding, mpp, options)
    _require_tissue(tissue, unmarked, artefacts)
    if options.stain_vectors == H_AND_E:
        _require_h_and_e(sample(balanced, tissue))
    return Segmentation(tissue, artefacts, glass)
