import cv2
import numpy as np
import openslide
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from histomine.shared.slides.reader import open_slide
from histomine.shared.slides.resample import shrink
from tests.slides.made import enlarged, resolution, section, write_leica, write_pyramid

OME_SCALE = {
    "PhysicalSizeX": 4000,
    "PhysicalSizeY": 4000,
    "PhysicalSizeXUnit": "nm",
    "PhysicalSizeYUnit": "nm",
}


def read(path, mpp=None):
    with open_slide(path, mpp) as slide:
        return slide.read_whole(4)


def mean_error(image, truth):
    assert image.shape == truth.shape
    return cv2.absdiff(image, truth).mean()


def test_fast_reader_equals_openslide_on_every_tiled_sample(data):
    odd = ["fat-necrosis.tif", "tcga-cr-7395-01a-01-ts1.svs", "boxes.tiff"]
    paths = [*data.glob("slides/*"), *data.glob("crops/*"), *(data / "odd-slides" / name for name in odd)]
    assert len(paths) == 16
    for path in paths:
        with open_slide(path, 1) as ours, openslide.OpenSlide(path) as theirs:
            width, height = theirs.dimensions
            assert ours.size_level0 == (width, height)
            for x, y in (width // 2 - 99, height // 2 - 77), (width - 200, height - 150):
                expected = theirs.read_region((x, y), 0, (200, 150)).convert("RGB")
                np.testing.assert_array_equal(ours.read(x, y, 200, 150, 1), expected, path.name)
            size = [min(side - 1, 600) for side in theirs.level_dimensions[-1]]
            coarsest = ours.read(0, 0, *size, round(theirs.level_downsamples[-1]))
            expected = theirs.read_region((0, 0), theirs.level_count - 1, size).convert("RGB")
            np.testing.assert_array_equal(coarsest, expected, path.name)


def test_shrinking_while_decoding_aperio_tiles_equals_averaging(data):
    path = data / "crops" / "CMU-1-Small-Region.svs"
    with open_slide(path, 0.5) as slide:
        full = slide.read_whole(0.5)
        for factor in 2, 4, 8, 16:
            assert mean_error(slide.read_whole(0.5 * factor), shrink(full, factor)) < 0.7


@pytest.mark.parametrize(
    "write",
    [
        lambda path, rgb: tifffile.imwrite(path, rgb, rowsperstrip=37, compression="lzw", **resolution(4)),
        lambda path, rgb: tifffile.imwrite(path, rgb, byteorder=">", bigtiff=True, **resolution(4)),
        lambda path, rgb: tifffile.imwrite(path, rgb * np.uint16(257), photometric="rgb", **resolution(4)),
        lambda path, rgb: tifffile.imwrite(
            path, rgb, imagej=True, resolution=(0.25, 0.25), metadata={"unit": "um"}
        ),
        lambda path, rgb: tifffile.imwrite(path, rgb, ome=True, metadata=OME_SCALE, tile=(128, 64)),
        lambda path, rgb: tifffile.imwrite(
            path,
            np.moveaxis(rgb, 2, 0),
            ome=True,
            metadata=OME_SCALE,
            photometric="rgb",
            planarconfig="separate",
        ),
        lambda path, rgb: tifffile.imwrite(
            path,
            np.moveaxis(rgb, 2, 0),
            ome=True,
            metadata=OME_SCALE | {"axes": "CYX"},
            photometric="minisblack",
        ),
        lambda path, rgb: write_pyramid(path, rgb, 4, compression="jpeg2000"),
    ],
    ids=["strips", "big-endian", "16-bit", "imagej", "ome", "ome-planes", "ome-channels", "jpeg-2000"],
)
def test_each_tiff_layout_gives_its_pixels_and_scale(tmp_path, write):
    write(tmp_path / "slide.tif", section())
    np.testing.assert_array_equal(read(tmp_path / "slide.tif"), section())


def test_jpeg_in_strips_is_shrunk_while_decoding(tmp_path):
    image = enlarged(section()[:501], 2)
    tifffile.imwrite(tmp_path / "slide.tif", image, compression="jpeg", rowsperstrip=16, **resolution(2))
    assert mean_error(read(tmp_path / "slide.tif"), section()[:501]) < 2


def test_aperio_jpeg_2000_in_ycbcr_has_true_colours(tmp_path):
    ycbcr = cv2.cvtColor(section(), cv2.COLOR_RGB2YCrCb)[..., [0, 2, 1]]
    path = write_pyramid(
        tmp_path / "slide.svs", ycbcr, None, compression=33003, description="Aperio x|MPP = 4"
    )
    assert mean_error(read(path), section()) < 1


def test_ome_levels_in_subifds_are_used(tmp_path):
    scale = {"PhysicalSizeX": 1, "PhysicalSizeY": 1}
    with tifffile.TiffWriter(tmp_path / "slide.ome.tif") as tiff:
        tiff.write(enlarged(section(), 4), subifds=1, tile=(256, 256), metadata=scale)
        tiff.write(section(), subfiletype=1, tile=(256, 256))
    np.testing.assert_array_equal(read(tmp_path / "slide.ome.tif"), section())


@pytest.mark.parametrize(
    ("mpp", "levels", "index"),
    [(1, (1, 4, 16), 1), (1, (1, 2, 8), 1), (1.05, (1, 2, 4), 2), (1.1, (1, 2, 4), 1), (0.5, (1, 8), 1)],
)
def test_the_coarsest_level_that_is_fine_enough_is_read(tmp_path, mpp, levels, index):
    with open_slide(write_pyramid(tmp_path / "slide.tif", section()[:509, :637], mpp, levels)) as slide:
        level = slide.level_for(4)
    assert level.index == index
    assert level.downsample == round(level.downsample)


@pytest.mark.parametrize("mpp", [0.5, 0.91, 1.05, 1.37, 2.3, 4.2])
def test_any_scale_keeps_positions_and_contrast(tmp_path, mpp):
    def waves(side, mpp):
        x = (np.arange(side) + 0.5) * mpp
        return np.repeat((128 + 100 * np.outer(np.sin(x / 9), np.sin(x / 7)))[..., None], 3, 2).round()

    image = waves(round(400 / mpp), mpp).astype(np.uint8)
    result = read(write_pyramid(tmp_path / "slide.tif", image, mpp, compression=None))
    assert len(result) in (99, 100)
    assert np.abs(result - waves(len(result), 4))[2:-2, 2:-2].max() < 9


def test_detail_finer_than_a_pixel_does_not_alias(tmp_path):
    stripes = np.zeros((600, 600, 3), np.uint8)
    stripes[:, ::3] = 255
    assert (
        read(write_pyramid(tmp_path / "slide.tif", stripes, 0.6, compression=None)).std() < stripes.std() / 7
    )


def test_any_region_is_cut_from_the_image_with_white_around_it(tmp_path):
    around = np.pad(section(), ((1000, 1000), (1000, 1000), (0, 0)), constant_values=255)
    with open_slide(
        write_pyramid(tmp_path / "slide.tif", section(), 4, compression=None, tile=(48, 80))
    ) as slide:

        @given(st.integers(-400, 800), st.integers(-400, 700), st.integers(1, 500), st.integers(1, 500))
        def check(x, y, width, height):
            expected = around[1000 + y :, 1000 + x :][:height, :width]
            np.testing.assert_array_equal(slide.read(x, y, width, height, 4), expected)

        check()


@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_transparent_pixels_are_white(tmp_path, suffix):
    rgba = np.dstack([section(), np.full((512, 640), 255, np.uint8)])
    rgba[:, :100] = 0
    Image.fromarray(rgba).save(tmp_path / f"slide.{suffix}")
    result = read(tmp_path / f"slide.{suffix}", 4)
    assert (result[:, :100] == 255).all()
    np.testing.assert_array_equal(result[:, 100:], section()[:, 100:])


def test_tiles_that_were_not_scanned_are_white(tmp_path):
    tiles = iter([section()[:256, :256], None])
    tifffile.imwrite(tmp_path / "slide.tif", tiles, shape=(256, 512, 3), dtype="uint8", tile=(256, 256))
    result = read(tmp_path / "slide.tif", 4)
    assert (result[:, 256:] == 255).all()
    np.testing.assert_array_equal(result[:, :256], section()[:256, :256])


def test_only_the_bounds_are_read(tmp_path):
    with open_slide(write_leica(tmp_path / "slide.scn", section(), 4, [(1500, 700), (2500, 1000)])) as slide:
        assert (slide.origin_level0, slide.size_level0) == ((1500, 700), (1640, 812))
        result = slide.read_whole(4)
    np.testing.assert_array_equal(result[:512, :640], section())
    assert (result[:, 640:1000] == 255).all()
