"""From a slide to the content of its descriptor file."""

from dataclasses import asdict

import numpy as np
from numpy.typing import NDArray
from pydantic import JsonValue

from histomine.neural_desc import normalization
from histomine.neural_desc.hub import find_model
from histomine.neural_desc.options import NeuralOptions
from histomine.neural_desc.source import Source
from histomine.shared.command.messages import progress
from histomine.shared.command.provenance import provenance
from histomine.shared.command.threads import thread_map
from histomine.shared.descriptors.windows import grid_windows
from histomine.shared.slides.reader import Slide
from histomine_schemas.descriptors import DescriptorsHeader, Recipe
from histomine_schemas.errors import InputError

_COARSER_ALLOWED = 1.25
_BLOCK_PX = 2048
_MAX_WINDOWS = 1_000_000
_STAIN_WINDOWS, _STAIN_PX, _STAIN_MPP = 400, 64, 1.0


def _read_windows(slide: Slide, corners_um: NDArray[np.floating], side: int, mpp: float) -> NDArray[np.uint8]:
    """Neighbours are cut from one region, so that the tiles they share are decoded once."""
    origin = corners_um.min(axis=0)
    offsets = np.rint((corners_um - origin) / mpp).astype(int)
    width, height = (offsets.max(axis=0) + side).tolist()
    if width * height > 8 * len(offsets) * side**2:
        return np.stack([slide.read(x, y, side, side, mpp) for x, y in corners_um / slide.mpp_level0])
    x, y = origin / slide.mpp_level0
    region = slide.read(x, y, width, height, mpp)
    return np.stack([region[top : top + side, left : left + side] for left, top in offsets])


def _blocks(corners: NDArray[np.int64], block_side: int) -> list[NDArray[np.intp]]:
    """The numbers of the windows in each square of the slide."""
    _, block, counts = np.unique(corners // block_side, axis=0, return_inverse=True, return_counts=True)
    return np.split(np.argsort(block, kind="stable"), counts.cumsum()[:-1])


def _stain_sample(slide: Slide, centres_um: NDArray[np.float64], mpp: float) -> NDArray[np.uint8]:
    """Squares from all over the tissue. They ignore the seed and the cap on windows."""
    chosen = np.random.default_rng(0).permutation(centres_um)[:_STAIN_WINDOWS]
    corners = (chosen - _STAIN_PX * mpp / 2).clip(0) / slide.mpp_level0
    return np.stack([*thread_map(lambda at: slide.read(at[0], at[1], _STAIN_PX, _STAIN_PX, mpp), corners)])


def _no_window_error(source: Source, window: int, mpp: float) -> InputError:
    room = min(source.mask.shape) * source.mask_mpp
    if room < window * mpp:
        cause = f"is smaller than a window of {window * mpp:g} µm"
        remedy = f"check its scale (--mpp), or give --window {room // mpp:g} or less for all slides"
    else:
        cause = f"has no piece of tissue that fills a window of {window * mpp:g} µm"
        remedy = "check its scale and mask, or give a lower --min-tissue or --window for all slides"
    return InputError(source.slide.path, cause, remedy)


def describe_slide(
    source: Source, model: str, device: str, options: NeuralOptions, seed: int
) -> tuple[DescriptorsHeader, NDArray[np.float32], NDArray[np.int64]]:
    """The header, /features and /coords."""
    slide, files = source.slide, find_model(model)
    from histomine.neural_desc.network import Network  # seconds, which a refused input is spared

    network = Network(files, device, options)
    if slide.mpp_level0 > _COARSER_ALLOWED * network.mpp:
        cause = f"is too coarse for the model: {slide.mpp_level0:.3g} µm/px, and it sees {network.mpp:g}"
        raise InputError(slide.path, cause, "give a finer scan, or a coarser --model-mpp for all slides")
    window_um = network.window * network.mpp
    step = max(round(window_um / source.mask_mpp), 1)
    corners = grid_windows(source.mask, step, options.min_tissue)
    if not len(corners):
        raise _no_window_error(source, network.window, network.mpp)
    stains = None
    if not options.no_stain_normalization:
        sample = _stain_sample(slide, (corners + step / 2) * source.mask_mpp, max(network.mpp, _STAIN_MPP))
        stains = normalization.fit(sample, source.glass_rgb)
    if options.max_windows:
        corners = corners[
            np.sort(np.random.default_rng(seed).permutation(len(corners))[: options.max_windows])
        ]
    if len(corners) > _MAX_WINDOWS:
        cause = f"has {len(corners):,} windows, and the limit is {_MAX_WINDOWS:,}"
        raise InputError(slide.path, cause, "give --max-windows, or a larger --window")

    def describe(block: NDArray[np.intp]) -> NDArray[np.float32]:
        windows = _read_windows(slide, corners[block] * source.mask_mpp, network.window, network.mpp)
        return network.describe(windows if stains is None else normalization.apply(stains, windows))

    blocks = _blocks(corners, _BLOCK_PX // network.window * step)
    features = np.empty((len(corners), network.width), np.float32)
    for block, values in zip(
        blocks, progress(thread_map(describe, blocks), "Describing", len(blocks)), strict=True
    ):
        features[block] = values
    settings: dict[str, JsonValue] = {
        **network.settings,
        "min_tissue": options.min_tissue,
        "stain_normalization": "none" if stains is None else normalization.METHOD,
    }
    scale = source.mask_mpp / slide.mpp_level0
    header = DescriptorsHeader(
        **provenance("neural-desc", asdict(options) | {"device": device, "seed": seed}, source.inputs),
        slide_id=source.slide_id,
        recipe=Recipe(method="neural", window_um=window_um, settings=settings),
        layout="sample" if options.max_windows else "grid",
        window_level0=step * scale,
        mpp_level0=slide.mpp_level0,
        origin_level0=slide.origin_level0,
        tissue_area_mm2=np.count_nonzero(source.mask) * source.mask_mpp**2 / 1e6,
    )
    return header, features, np.rint(corners * scale).astype(np.int64) + slide.origin_level0
