"""Raster pictures of tissue: arrays in, images out."""

import io
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from histomine.shared.palette import Rgb
from histomine_schemas.label_map import LabelMap
from histomine_schemas.prep import PrepHeader

Pixels = NDArray[np.uint8]
GLASS = -1
_OUTLINE = (0, 40, 30)
_FADE = 0.3


class Frame(NamedTuple):
    """A rectangle in the units of a label map."""

    x: float
    y: float
    width: float
    height: float


def hex_colour(colour: Rgb) -> str:
    return "#{:02x}{:02x}{:02x}".format(*colour)


def jpeg(image: Image.Image, quality: int = 85) -> bytes:
    stream = io.BytesIO()
    image.convert("RGB").save(stream, "JPEG", quality=quality, optimize=True)
    return stream.getvalue()


def resized(image: Image.Image, size: tuple[int, int]) -> Image.Image:
    return image.resize(size, Image.Resampling.BICUBIC, reducing_gap=1.5)


def side_by_side(images: Sequence[Image.Image], columns: int = 0, gap: int = 4) -> Image.Image:
    columns = columns or len(images)
    width, height = (max(image.size[axis] for image in images) + gap for axis in (0, 1))
    sheet = Image.new("RGB", (columns * width - gap, -(-len(images) // columns) * height - gap), "white")
    for index, image in enumerate(images):
        sheet.paste(image, (index % columns * width, index // columns * height))
    return sheet


def fitted(width: float, height: float, side: float) -> tuple[int, int]:
    scale = side / max(width, height, 1e-9)
    return max(round(width * scale), 1), max(round(height * scale), 1)


def _borders(labels: NDArray[np.generic], reach: int = 1) -> NDArray[np.bool_]:
    """Pixels within `reach` of another label."""
    padded, (rows, columns) = np.pad(labels, reach, mode="edge"), labels.shape
    corners = [(0, reach), (2 * reach, reach), (reach, 0), (reach, 2 * reach)]
    return np.asarray(np.any([padded[y : y + rows, x : x + columns] != labels for y, x in corners], axis=0))


def outlined(thumbnail: Pixels, mask: NDArray[np.bool_], size: tuple[int, int]) -> Image.Image:
    small = resized(Image.fromarray(thumbnail), size)
    tissue = np.asarray(Image.fromarray(mask).resize(size, Image.Resampling.NEAREST)) > 0
    pixels = np.array(small.convert("RGB"))
    pixels[tissue & _borders(tissue, reach=1 + (max(size) > 300))] = _OUTLINE
    return Image.fromarray(pixels)


def slide_frame(maps: Sequence[LabelMap], prep: PrepHeader | None) -> Frame:
    if prep:
        return Frame(*prep.origin_level0, *prep.size_level0)
    near = np.min([cells.coords.min(axis=0) for cells in maps], axis=0)
    far = np.max([cells.coords.max(axis=0) + cells.header.cell_size for cells in maps], axis=0)
    return Frame(*near.tolist(), *(far - near).tolist())


def label_image(cells: LabelMap, frame: Frame, size: tuple[int, int]) -> NDArray[np.int16]:
    """The codeword under each pixel of `frame` when it is drawn at `size`."""
    scale = np.divide(size, frame[2:])
    near = (cells.coords - frame[:2]) * scale
    # Corners are rounded to whole units, which must not open gaps between cells.
    far = np.rint(near + np.ceil(cells.header.cell_size) * scale).astype(int)
    first = np.rint(near).astype(int)
    seen = (far > 0).all(axis=1) & (first < size).all(axis=1)
    first, last = first[seen].clip(0), np.maximum(far - 1, first)[seen].clip(0, np.subtract(size, 1))
    labels, image = cells.labels[seen], np.full(size[::-1], GLASS, np.int16)
    across = np.arange((last - first).max(initial=0) + 1)
    columns = np.minimum(first[:, :1] + across, last[:, :1])
    for down in across:
        image[np.minimum(first[:, 1:] + down, last[:, 1:]), columns] = labels[:, None]
    return image


def painted_map(cells: LabelMap, colours: Sequence[Rgb], frame: Frame, side: int) -> Image.Image:
    labels = label_image(cells, frame, fitted(frame.width, frame.height, side))
    return Image.fromarray(np.array([*colours, (255, 255, 255)], np.uint8)[labels])


def spotlight(rgb: Pixels, labels: NDArray[np.int16], colours: dict[int, Rgb]) -> Image.Image:
    """The codewords of `colours` as they are, edged in their colour, and the rest faded."""
    grey = np.asarray(Image.fromarray(rgb).convert("L"))[..., None]
    chosen = np.isin(labels, list(colours))
    pixels = np.where(chosen[..., None], rgb, 255 - (255 - grey) * _FADE).astype(np.uint8)
    border = _borders(labels, reach=3)
    for label, colour in colours.items():
        pixels[border & (labels == label)] = colour
    return Image.fromarray(pixels)


def densest(points: NDArray[np.float64], side: float) -> NDArray[np.float64]:
    """The middle of the points in a square of this side that holds about the most of them."""
    best = points[:0]
    for shift in ((0, 0), (0.5, 0), (0, 0.5), (0.5, 0.5)):
        squares = np.floor((points - points.min(axis=0)) / side + shift) @ (1, 1j)
        keys, counts = np.unique(squares, return_counts=True)
        best = max(best, points[squares == keys[counts.argmax()]], key=len)
    return np.asarray((best.min(axis=0) + best.max(axis=0)) / 2)
