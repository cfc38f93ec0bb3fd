import json
import shutil

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image

from histomine.shared.descriptors.gabor import describe
from histomine.shared.descriptors.gabor_options import GaborOptions
from histomine.shared.descriptors.windows import grid_windows
from histomine.shared.slides.color_tiles import read_color
from histomine_schemas.kinds import validate
from histomine_schemas.prep import read_prep
from tests.slides.made import DISC_MM2, enlarged, section, write_leica, write_pyramid


@pytest.fixture
def prep(cli, tmp_path):
    def run(slide, *options):
        cli("wsi-prep", slide, "-o", tmp_path / "prep.h5", *options)
        return read_prep(tmp_path / "prep.h5")

    return run


def write_boxes(path, **boxes):
    features = [
        {
            "type": "Feature",
            "geometry": {
                "type": "Polygon",
                "coordinates": [[[x0, y0], [x1, y0], [x1, y1], [x0, y1], [x0, y0]]],
            },
            "properties": {"classification": {"name": name}},
        }
        for name, (x0, y0, x1, y1) in boxes.items()
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return path


def test_the_file_records_what_was_read(prep, tmp_path):
    result = prep(write_pyramid(tmp_path / "case 1.2 [é].tif", enlarged(section(), 4), 1, (1, 4, 16)))
    header = validate(tmp_path / "prep.h5")
    assert (header.slide_id, header.level, header.size_level0) == ("case 1.2 [é]", 1, (2560, 2048))
    assert (header.mpp, header.mpp_level0, header.mpp_overridden) == (4, 1, False)
    assert header.tissue_area_mm2 == pytest.approx(DISC_MM2, rel=0.04)
    assert header.tissue_area_mm2 == pytest.approx(np.count_nonzero(result.mask) * 16e-6)
    assert result.hematoxylin.shape == result.thumbnail.shape[:2] == (512, 640)
    assert result.hematoxylin[result.mask > 0].std() > 30
    assert not result.hematoxylin[result.mask == 0].any()


def test_a_given_scale_wins_and_is_recorded(prep, tmp_path):
    header = prep(write_pyramid(tmp_path / "a.tif", section(), 1), "--mpp", 4, "--slide-id", "007").header
    assert (header.slide_id, header.mpp_level0, header.mpp_overridden) == ("007", 4, True)
    assert header.tissue_area_mm2 == pytest.approx(DISC_MM2, rel=0.04)


@pytest.mark.parametrize(("stated", "used"), [(2, 2), (None, 4), (353, 4)])
def test_a_default_scale_only_fills_in(prep, tmp_path, stated, used):
    header = prep(write_pyramid(tmp_path / "a.tif", section(), stated), "--default-mpp", 4).header
    assert (header.mpp_level0, header.mpp_overridden) == (used, used != stated)


@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
def test_any_depth_in_a_16_bit_file_gives_the_same_image(prep, tmp_path, bits):
    expected = prep(write_pyramid(tmp_path / "a.tif", section(), 4, compression=None))
    deep = write_pyramid(tmp_path / "b.tif", section().astype(np.uint16) << (bits - 8), 4, compression=None)
    np.testing.assert_array_equal(prep(deep).hematoxylin, expected.hematoxylin)


def empty_tiles(path, page, tiles):
    with tifffile.TiffFile(path, mode="r+") as tiff:
        tag = tiff.pages[page].tags["TileByteCounts"]
        tag.overwrite([0 if at in tiles else count for at, count in enumerate(tag.value)])


@pytest.mark.parametrize("description", ["Aperio Image Library|MPP = 2", ""])
def test_tiles_missing_from_a_reduced_level_lose_no_tissue(prep, tmp_path, description):
    slide = write_pyramid(tmp_path / "a.svs", enlarged(section(), 2), 2, (1, 2), description=description)
    whole = prep(slide).header.tissue_area_mm2
    empty_tiles(slide, 1, [1, 4])
    assert prep(slide).header.tissue_area_mm2 == pytest.approx(whole, rel=0.02)


def test_a_roi_on_a_sparse_tiff_lands_from_either_origin_or_is_refused(prep, refusal, tmp_path):
    image = np.pad(section()[:, 64:576], ((128, 0), (128, 0), (0, 0)), "edge")
    slide = write_pyramid(tmp_path / "a.tif", image, 4, tile=(128, 128))
    empty_tiles(slide, 0, [0, 1, 2, 3, 4, 5, 10, 15, 20])
    whole = prep(slide).mask
    for shift in 0, 128:
        roi = write_boxes(tmp_path / "roi.json", Tumor=[edge - shift for edge in (180, 180, 590, 590)])
        np.testing.assert_array_equal(prep(slide, "--roi", roi).mask, whole)
    roi = write_boxes(tmp_path / "roi.json", Tumor=(300, 300, 340, 340))
    assert "--roi-origin" in refusal("wsi-prep", slide, "-o", tmp_path / "prep.h5", "--roi", roi)
    assert prep(slide, "--roi", roi, "--roi-origin", "image").mask[300:340, 300:340].all()
    assert prep(slide, "--roi", roi, "--roi-origin", "tiles").mask[428:468, 428:468].all()


def test_derived_and_starred_classes_mean_what_they_do_in_qupath(prep, tmp_path):
    slide = write_pyramid(tmp_path / "a.tif", section(), 4)
    boxes = {
        "Tumor": (200, 200, 300, 300),
        "Tumor: Invasive": (300, 200, 350, 300),
        "Tumor bed": (200, 300, 300, 310),
        "Artifact*": (200, 200, 210, 210),
        "Region*": (250, 250, 300, 300),
    }
    roi = write_boxes(tmp_path / "roi.geojson", **boxes)
    for name, pixels in ("Tumor", 14_900), ("tumor:invasive", 5_000), ("Artifact*", 100), ("Region*", 2_500):
        assert prep(slide, "--roi", roi, "--roi-class", name).mask.sum() == pixels
    assert prep(slide, "--roi", roi).mask.sum() == 15_900
    write_boxes(roi, **{"Fold*": boxes["Tumor"]})
    assert prep(slide, "--roi", roi).mask.sum() == prep(slide).mask.sum() - 10_000


@pytest.mark.parametrize("suffix", ["png", "jpg"])
def test_plain_images_need_a_scale(prep, refusal, tmp_path, suffix):
    Image.fromarray(section()).save(path := tmp_path / f"a.{suffix}", dpi=(6350, 6350))
    assert "--mpp" in refusal("wsi-prep", path, "-o", tmp_path / "prep.h5")
    assert prep(path, "--mpp", 4).header.tissue_area_mm2 == pytest.approx(DISC_MM2, rel=0.04)


def test_real_files_of_other_kinds_are_read(prep, data, tmp_path):
    ome = prep(data / "odd-slides" / "OS-1-detail.ome.tif")
    assert ome.header.mpp_level0 == pytest.approx(0.2271, abs=1e-4)
    assert ome.mask.all()
    on_white_padding = prep(data / "odd-slides" / "tcga-cr-7395-01a-01-ts1.svs", "--mpp", 1)
    assert on_white_padding.mask.mean() == pytest.approx(0.61, abs=0.03)


def test_the_thread_count_changes_no_byte(prep, tmp_path):
    slide = write_pyramid(tmp_path / "a.tif", np.tile(section(), (3, 2, 1)), 3.7)
    prep(slide, "--threads", 3)
    shutil.copy(tmp_path / "prep.h5", tmp_path / "first.h5")
    prep(slide, "--threads", 1)
    assert (tmp_path / "prep.h5").read_bytes() == (tmp_path / "first.h5").read_bytes()


def test_colour_is_kept_for_tissue_and_glass_takes_no_space(prep, tmp_path):
    image = np.pad(section(), ((0, 1500), (0, 1500), (0, 0)), "edge")
    slide = write_pyramid(tmp_path / "a.tif", image, 4, compression="zlib")
    result = prep(slide)
    assert (tmp_path / "prep.h5").stat().st_size < result.thumbnail.nbytes + result.mask.nbytes / 5
    patch = read_color(tmp_path / "prep.h5", 230, 190, 100, 120)
    assert cv2.absdiff(patch, image[190:310, 230:330]).mean() < 4
    for x, y in (1500, 1500), (-40, -40), (9000, 0):
        np.testing.assert_array_equal(
            read_color(tmp_path / "prep.h5", x, y, 30, 20), np.full((20, 30, 3), 255)
        )
    prep(slide, "--no-color")
    assert read_color(tmp_path / "prep.h5", 230, 190, 100, 120) is None


def test_a_roi_is_measured_from_the_corner_of_the_bounds(prep, tmp_path):
    slide = write_leica(tmp_path / "a.scn", enlarged(section(), 2), 2, [(1500, 700)])
    result = prep(slide, "--roi", write_boxes(tmp_path / "roi.geojson", Tumor=(500, 400, 700, 560)))
    assert result.header.origin_level0 == (1500, 700)
    assert result.mask.sum() == result.mask[200:280, 250:350].sum() == 8000
    assert not result.hematoxylin[result.mask == 0].any()
    assert "roi.geojson" in [part.name for part in result.header.inputs]


def test_roi_classes_can_be_chosen_and_ignored_regions_are_cut_out(prep, refusal, tmp_path):
    slide = write_pyramid(tmp_path / "a.tif", section(), 4)
    boxes = {"Tumor": (200, 200, 300, 300), "Stroma": (300, 200, 350, 300), "Ignore*": (200, 200, 210, 210)}
    roi = write_boxes(tmp_path / "roi.geojson", **boxes, Glass=(0, 0, 50, 50))
    assert prep(slide, "--roi", roi).mask.sum() == 14_900
    assert prep(slide, "--roi", roi, "--roi-class", "tumor").mask.sum() == 9_900
    command = "wsi-prep", slide, "-o", tmp_path / "prep.h5", "--roi", roi, "--roi-class"
    assert "Stroma, Tumor" in refusal(*command, "Tumour")
    assert "covers none of the tissue" in refusal(*command, "Glass")


def test_real_tissue_has_one_texture_at_any_scale_and_layout(prep, data, tmp_path):
    source = cv2.imread(data / "crops" / "PDAC-adrenal-invasion.tif", cv2.IMREAD_COLOR_RGB)[:3072, :3072]

    def texture(mpp, levels):
        image = cv2.resize(source, None, fx=0.5 / mpp, fy=0.5 / mpp, interpolation=cv2.INTER_AREA)
        result = prep(write_pyramid(tmp_path / "a.tif", image, mpp, levels))
        return describe(result.hematoxylin, grid_windows(result.mask, 32, 0.9), GaborOptions()).mean(axis=0)

    reference = texture(1, (1, 4))
    for mpp, levels in (1, (1,)), (1, (1, 2, 8)), (0.91, (1, 4)), (1.05, (1, 4)), (1.37, (1, 2)):
        error = np.linalg.norm((texture(mpp, levels) - reference)[24:]) / np.linalg.norm(reference[24:])
        assert error < 0.03, (mpp, levels)


def test_an_image_of_little_more_than_a_window_has_one():
    mask = np.ones((37, 37), np.uint8)
    mask[:3, :3] = 0
    assert grid_windows(mask, 32, 0.9).tolist() == [[2, 2]]
