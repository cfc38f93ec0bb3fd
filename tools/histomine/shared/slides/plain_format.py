"""PNG and JPEG. The resolution that they state is a printer's, so they have no scale."""

from pathlib import Path

import numpy as np
from PIL import JpegImagePlugin, PngImagePlugin

from histomine.shared.slides.pyramid import (
    Level,
    Pyramid,
    Rgb,
    damaged,
    not_color,
    over_white,
    paste,
    require_size,
)

# Opened by class, since Image.open has a size limit that is below a slide's and can only be set globally.
PLAIN_FORMATS = {b"\x89PN": PngImagePlugin.PngImageFile, b"\xff\xd8\xff": JpegImagePlugin.JpegImageFile}


def open_plain(path: Path, signature: bytes) -> Pyramid:
    try:
        with PLAIN_FORMATS[signature](path) as image:
            require_size(path, *image.size, "in one piece")
            if image.mode[0] in "1LIF":
                raise not_color(path, "greyscale")
            if image.has_transparency_data:
                pixels = over_white(np.asarray(image.convert("RGBA")))
            else:
                pixels = np.asarray(image.convert("RGB"))
    except (OSError, SyntaxError, ValueError) as error:
        raise damaged(path, error) from error

    def read_into(out: Rgb, x: int, y: int) -> None:
        out[:] = 255
        paste(out, pixels, -x, -y)

    return Pyramid([Level(0, 1, (1, 1), read_into)], image.size, None)
