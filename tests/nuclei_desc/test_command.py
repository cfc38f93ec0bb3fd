import shutil

import cv2
import numpy as np
import pytest

from histomine.orchestration.demo.slides import write_slide
from histomine.orchestration.demo.textures import Tissue
from histomine_schemas.kinds import validate
from histomine_schemas.nuclei_qc import read_nuclei_qc
from tests.conftest import call
from tests.nuclei_desc.drawing import GLASS, box, describe, draw, lattice, save, save_geojson

SMALL_TILES = "--tile-px", 200


@pytest.fixture(scope="module")
def slide(tmp_path_factory):
    """1.2 mm square, with glass left of x = 800 and tissue to the right."""
    layout = np.full((300, 300), Tissue.STROMA, np.uint8)
    layout[:, :100] = Tissue.GLASS
    path = tmp_path_factory.mktemp("slide") / "S.1.tif"
    write_slide(path, layout, np.random.default_rng(0))
    return path


@pytest.fixture(scope="module")
def prep(slide):
    assert call("wsi-prep", slide, "-o", slide.with_suffix(".h5"), "--slide-id", "007") == 0
    return slide.with_suffix(".h5")


@pytest.fixture
def tile(tmp_path):
    return save(tmp_path / "tile.png", draw(200, 200, lattice(200, 200)))


def sample(slide, *options):
    return describe(slide, *SMALL_TILES, "--tiles", 3, *options, mpp=None)


def test_a_slide_gives_valid_files_of_at_least_772_features(slide, tmp_path):
    features, objects = sample(slide, "--qc", tmp_path / "qc.h5")
    assert features.slide_id == "S.1"
    assert len(features.values) >= 772
    assert np.isfinite(list(features.values.values())).all()
    assert validate(slide.with_suffix(".objects.parquet")).kind == "nuclei_objects"
    qc = read_nuclei_qc(tmp_path / "qc.h5")
    assert qc.coords.tolist() == [[x, y] for x, y, _, _ in features.header.tiles_level0]
    assert qc.counts.tolist() == np.bincount(objects["tile"]).tolist()
    offsets = np.column_stack([objects["x"], objects["y"]]) - qc.coords[objects["tile"]]
    assert ((offsets >= 0) & (offsets < 200)).all()
    assert cv2.imdecode(np.frombuffer(qc.outlines_jpeg, np.uint8), cv2.IMREAD_COLOR).shape == (200, 608, 3)


def test_only_the_seed_changes_the_result_and_not_the_threads(slide):
    one, two, other = (
        sample(slide, *options)[0] for options in (["--threads", 1], ["--threads", 2], ["--seed", 1])
    )
    assert one == two
    assert one.header.tiles_level0 != other.header.tiles_level0
    assert one.header.family_id == other.header.family_id


@pytest.mark.parametrize(
    "setting",
    [("--texture-px", 2), ("--min-tissue", 0.9), ("--stain-vectors", 0.6, 0.75, 0.3, 0.1, 0.9, 0.35)],
)
def test_other_settings_make_another_family(tile, setting):
    assert describe(tile)[0].header.family_id != describe(tile, *setting)[0].header.family_id


def test_no_tile_is_mostly_glass(slide):
    features, _ = describe(slide, "--tile-px", 100, "--tiles", 12, mpp=None)
    assert min(x for x, *_ in features.header.tiles_level0) >= 750


def test_a_prep_file_gives_the_id_and_the_same_features(slide, prep):
    with_prep, _ = sample(slide, "--prep", prep)
    assert with_prep.slide_id == "007"
    assert with_prep.values == sample(slide)[0].values


def test_a_prep_file_gives_the_scale_and_the_stains(cli, tile, tmp_path):
    stains = "--stain-vectors", 0.6, 0.75, 0.3, 0.1, 0.9, 0.35
    cli("wsi-prep", tile, "-o", tmp_path / "p.h5", "--mpp", 0.45, *stains)
    with_prep, _ = describe(tile, "--prep", tmp_path / "p.h5", mpp=None)
    assert (
        with_prep.values == describe(tile, *stains, mpp=0.45)[0].values != describe(tile, mpp=0.45)[0].values
    )


def test_a_prep_file_of_another_slide_or_scale_is_refused(refusal, slide, prep, tmp_path):
    other = shutil.copy(slide, tmp_path)
    with open(other, "ab") as stream:  # noqa: PTH123
        stream.write(b"\0")
    assert "another slide" in refusal("nuclei-desc", other, "--prep", prep, "-o", tmp_path / "o")
    assert "--mpp" in refusal("nuclei-desc", slide, "--prep", prep, "--mpp", 0.4, "-o", tmp_path / "o")


def test_an_roi_bounds_the_nuclei_however_it_is_given(cli, slide, prep, tmp_path):
    roi = save_geojson(tmp_path / "roi.txt", box(1240, 1000, 1560, 1160))
    cli("wsi-prep", slide, "-o", tmp_path / "p.h5", "--roi", roi)
    ways = ["--roi", roi], ["--prep", prep, "--roi", roi], ["--prep", tmp_path / "p.h5"]
    (features, objects), *others = (sample(slide, *way) for way in ways)
    assert 1240 <= objects["x"].min() < objects["x"].max() < 1560
    assert 1000 <= objects["y"].min() < objects["y"].max() < 1160
    assert all(other.values == features.values for other, _ in others)


def test_what_lies_outside_the_roi_changes_no_tile_measure(tmp_path):
    roi = save_geojson(tmp_path / "roi.geojson", box(0, 0, 200, 300))
    found = [
        describe(save(tmp_path / "tile.png", draw(300, 300, lattice(width, 300))), "--roi", roi)[0].values
        for width in (200, 300)
    ]
    for name in ("Count_Nuclei", "Intensity_MeanIntensity_Hematoxylin", "Granularity_2_Hematoxylin"):
        assert found[0][name] == found[1][name]


def test_an_roi_too_small_for_a_tile_is_refused(refusal, slide, tmp_path):
    roi = save_geojson(tmp_path / "roi.geojson", box(1200, 1200, 1300, 1300))
    assert "--min-tissue" in refusal("nuclei-desc", slide, "--roi", roi, "-o", tmp_path / "o")


def test_an_empty_tile_is_counted_and_leaves_the_means_alone(tmp_path):
    features, objects = describe(save(tmp_path / "half.png", draw(400, 200, lattice(200, 200))), *SMALL_TILES)
    assert features.header.quality == {"tiles": 2, "empty_tiles": 1, "nuclei": 16}
    assert features.values["Count_Nuclei"] == 8
    sizes = objects["Nuclei_AreaShape_Area"]
    assert features.values["Mean_Nuclei_AreaShape_Area"] == pytest.approx(sizes.mean())
    assert features.values["StDev_Nuclei_AreaShape_Area"] == pytest.approx(sizes.std())


def test_a_nucleus_between_two_tiles_is_whole_and_counted_once(tmp_path):
    centers = [(198, 50), (203, 100), (100, 150)]
    _, objects = describe(save(tmp_path / "two.png", draw(400, 200, centers)), *SMALL_TILES)
    assert objects["Nuclei_AreaShape_Area"] == pytest.approx([np.pi * 8**2] * 3, rel=0.08)


def test_a_nucleus_cut_by_the_edge_is_counted_but_not_averaged(tmp_path):
    features, objects = describe(save(tmp_path / "edge.png", draw(200, 200, [(4, 50), (100, 150)])))
    assert objects["cut"].tolist() == [True, False]
    assert features.values["Count_Nuclei"] == 2
    assert features.values["Mean_Nuclei_AreaShape_Area"] == objects["Nuclei_AreaShape_Area"][1]
    assert np.isnan(features.values["StDev_Nuclei_AreaShape_Area"])


def test_all_of_an_image_between_one_tile_and_two_is_searched(tmp_path):
    _, objects = describe(save(tmp_path / "odd.png", draw(350, 250, lattice(350, 250))), *SMALL_TILES)
    assert len(objects["x"]) == 35


def test_given_outlines_replace_ours(tmp_path):
    image = save(tmp_path / "40x.png", draw(200, 200, lattice(200, 200), zoom=2))
    qupath_cell = {"geometry": box(180, 180, 260, 260), "nucleusGeometry": box(200, 200, 240, 220)}
    annotation, off_the_image = box(0, 0, 402, 402), box(500, 500, 520, 520)
    outlines = save_geojson(
        tmp_path / "n.geojson", annotation, box(20, 40, 40, 60), qupath_cell, off_the_image
    )
    features, objects = describe(image, "--outlines", outlines, mpp=0.25)
    assert objects["Nuclei_AreaShape_Area"].tolist() == [100, 200]
    assert (objects["x"].tolist(), objects["y"].tolist()) == ([30, 220], [50, 210])
    assert features.header.family_id != describe(image, mpp=0.25)[0].header.family_id


def test_tiles_are_drawn_where_the_given_outlines_are(slide, tmp_path):
    features, _ = sample(slide, "--outlines", save_geojson(tmp_path / "n.geojson", box(1450, 650, 1470, 670)))
    assert features.header.tiles_level0 == [(1400, 600, 200, 200)]


@pytest.mark.parametrize(
    ("polygon", "cause"), [(box(900, 900, 920, 920), "no outline on"), (box(0, 0, 900, 900), "no nucleus")]
)
def test_outlines_that_cannot_be_this_slides_nuclei_are_refused(refusal, tile, tmp_path, polygon, cause):
    outlines = save_geojson(tmp_path / "n.geojson", polygon)
    assert cause in refusal("nuclei-desc", tile, "--mpp", 0.5, "--outlines", outlines, "-o", tmp_path / "o")


@pytest.mark.parametrize(
    ("rgb", "options", "cause"),
    [
        (draw(200, 200, lattice(200, 200)), ["--mpp", 4], "too coarse"),
        (draw(200, 200, lattice(200, 200)), [], "--mpp"),
        (draw(200, 200, []), ["--mpp", 0.5], "no nucleus"),
        (np.full((200, 200, 3), GLASS, np.uint8), ["--mpp", 0.5], "no tissue"),
    ],
)
def test_unfit_images_are_refused_and_leave_nothing(refusal, tmp_path, rgb, options, cause):
    image = save(tmp_path / "image.png", rgb)
    assert cause in refusal("nuclei-desc", image, *options, "-o", tmp_path / "o", "--qc", tmp_path / "q")
    assert list(tmp_path.iterdir()) == [image]


def test_an_output_may_not_overwrite_an_input(cli, tile):
    assert "written over" in cli("nuclei-desc", tile, "-o", tile, status=2).stderr
