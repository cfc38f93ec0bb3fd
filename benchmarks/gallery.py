"""gallery-cut on a large slide, against an OpenSlide and Pillow loop that cuts the same pictures."""

import sys
import tempfile
from pathlib import Path

from benchmarks.big_slide import big_slide
from benchmarks.harness import measure, show_cost, show_figure
from histomine_schemas.gallery import read_gallery

PLAIN_LOOP = """
import io, json, sys, h5py, openslide
from PIL import Image
slide, header = openslide.OpenSlide(sys.argv[1]), json.loads(h5py.File(sys.argv[2]).attrs["histomine"])
scale = header["mpp"] / float(slide.properties["openslide.mpp-x"])
side, margin = header["window_px"] + 2 * header["margin_px"], header["margin_px"] * scale
for example in header["examples"]:
    corner = round(example["x_level0"] - margin), round(example["y_level0"] - margin)
    picture = slide.read_region(corner, 0, (round(side * scale),) * 2).convert("RGB")
    picture.resize((side, side), Image.Resampling.BOX).save(io.BytesIO(), "JPEG", quality=80)
"""


def main():
    slide = big_slide()
    with tempfile.TemporaryDirectory() as folder:
        names = "prep.h5", "desc.h5", "codebook.h5", "features.parquet", "map.h5", "gallery.h5"
        prep, descriptors, codebook, features, label_map, gallery = (Path(folder, name) for name in names)
        shared = "--codebook", codebook, "--map", label_map
        for command in (
            ("wsi-prep", slide, "-o", prep),
            ("gabor-desc", prep, "-o", descriptors),
            ("codebook-fit", descriptors, "--refits", 0, "-o", codebook),
            ("codebook-recode", descriptors, *shared, "-o", features),
        ):
            measure(*command, "--quiet", repeats=1)
        for size in 1000, 100, 10:
            options = "--prep", prep, "--study-size", size, "--threads", 1, "--quiet"
            ours = measure("gallery-cut", slide, *shared, "-o", gallery, *options, repeats=2)
            show_cost(
                f"gallery-cut, one of {size:,} slides: {len(read_gallery(gallery).jpegs)} pictures", ours
            )
            show_figure("  its file (MB)", gallery.stat().st_size / 1e6)
        plain = measure(sys.executable, "-c", PLAIN_LOOP, slide, gallery, repeats=1)
    show_cost("OpenSlide and Pillow, the last of those", plain)
    show_figure("times faster", plain.wall_s / ours.wall_s, at_least=2)


if __name__ == "__main__":
    main()
