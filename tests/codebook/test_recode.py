import json

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import ndimage, stats

from histomine.codebook_recode.geojson import annotations
from histomine.codebook_recode.regions import spatial_statistics
from histomine.shared.descriptors.grid import far_corners, neighbour_pairs
from histomine.shared.palette import codeword_colours
from histomine_schemas.codebook import read_codebook
from histomine_schemas.codewords import codeword_names
from histomine_schemas.label_map import read_label_map
from histomine_schemas.slide_features import read_slide_features
from tests.codebook.files import block, codebook_file, descriptor_file, feature_table, windows_of

CENTERS = np.eye(4)
label_images = arrays(np.int64, (9, 11), elements=st.integers(-1, 2), fill=st.nothing()).filter(
    lambda image: image.max() >= 0
)
steps = st.sampled_from([256, 506.53, 31.76])


@pytest.fixture
def recode(cli, tmp_path):
    def run(picture, *arguments, status=0, **fields):
        labels, coords = windows_of(picture)
        coords += fields.get("origin_level0", 0)
        source = descriptor_file(tmp_path / "S.desc.h5", CENTERS[labels], coords, **fields)
        codebook = codebook_file(tmp_path / "codebook.h5", CENTERS)
        output = tmp_path / "S.parquet"
        finished = cli(
            "codebook-recode", source, "--codebook", codebook, "-o", output, *arguments, status=status
        )
        return finished.stderr if status else output

    return run


@pytest.mark.parametrize(
    ("picture", "expected"),
    [
        (["1100", "1100", "0000"], [4, 4, 1, 0, 16]),
        (["1111", "0000", "0000"], [4, 4, 1, 0, 25]),
        (["1010", "0101", "0000"], [1, 1, 1 / 4, 0, 16]),
        (["1101", "0000", "1000"], [1, 2, 1 / 2, 2**-0.5, (18 + 16 + 16) / 3]),
    ],
)
def test_equal_frequencies_in_different_arrangements(recode, picture, expected):
    table = feature_table(recode(picture))
    np.testing.assert_allclose(table[1], [1 / 3, *np.multiply(expected, [1024, 1024, 1, 1, 1])])


def test_glass_parts_regions_holes_have_a_perimeter_and_absent_codewords_are_zero(recode):
    table = feature_table(recode(["000.1", "0.0..", "000.1"]))
    np.testing.assert_allclose(table[0], [0.8, 8192, 8192, 1, 0, 16**2 / 8])
    np.testing.assert_allclose(table[1], [0.2, 1024, 1024, 0.5, 0, 16])
    assert not table[2:].any()


@given(label_images, steps, st.randoms(use_true_random=False))
def test_spatial_statistics_equal_those_of_a_labelled_image(image, step, random):
    places = np.argwhere(image >= 0).tolist()
    random.shuffle(places)
    rows, columns = np.transpose(places)
    pairs = neighbour_pairs(np.rint(np.column_stack([columns, rows]) * step), step)
    found = spatial_statistics(image[rows, columns], pairs, 3, 1)
    for codeword in np.unique(image[rows, columns]):
        numbered, count = ndimage.label(np.pad(image == codeword, 1))
        regions = [numbered == number for number in range(1, count + 1)]
        areas = np.sum(regions, axis=(1, 2))
        edges = np.array(
            [np.diff(region, axis=0).sum() + np.diff(region, axis=1).sum() for region in regions]
        )
        skew = stats.skew(areas) if np.ptp(areas) else 0
        expected = [np.median(areas), areas.max(), areas.max() / areas.sum(), skew, np.mean(edges**2 / areas)]
        np.testing.assert_allclose(found[codeword], expected, atol=1e-12)


@given(label_images, steps)
def test_polygons_are_valid_and_cover_exactly_their_windows(image, step):
    places = np.argwhere(image >= 0)[:, ::-1]
    labels, corners = image[image >= 0], np.rint(places * step)
    cells = np.hstack([corners, far_corners(corners, step)])
    np.testing.assert_allclose(cells[:, 2:], (places + 1) * step, atol=1)
    features = json.loads(annotations(cells, labels, codeword_names(3), [(0, 0, 0)] * 3))["features"]
    shapes = [shapely.geometry.shape(feature["geometry"]) for feature in features]
    for codeword, shape in zip(np.unique(labels), shapes, strict=True):
        assert shape.is_valid
        assert len(shapely.get_parts(shape)) == ndimage.label(image == codeword)[1]
        assert (shapely.contains_xy(shape, *(places.T + 0.5) * step) == (labels == codeword)).all()
        assert shape.area == pytest.approx(
            shapely.area(shapely.box(*cells[labels == codeword].round(2).T)).sum()
        )


def test_geojson_starts_at_the_bounds_and_has_the_shared_colours(recode, tmp_path):
    recode([".2", "02"], "--geojson", tmp_path / "S.geojson", origin_level0=(7000, 300))
    first, second = json.loads((tmp_path / "S.geojson").read_text())["features"]
    colours = codeword_colours(read_codebook(tmp_path / "codebook.h5").group)
    assert first["properties"]["classification"] == {"name": "C01", "color": list(colours[0])}
    assert second["properties"]["classification"] == {"name": "C03", "color": list(colours[2])}
    assert shapely.geometry.shape(second["geometry"]).equals(shapely.box(256, 0, 512, 512))


def test_outputs_name_the_slide_and_the_codebook(recode, tmp_path):
    output = recode(["01", ".3"], "--map", tmp_path / "map.h5", "--slide-id", "007", tissue_area_mm2=2.5)
    features, label_map = read_slide_features(output), read_label_map(tmp_path / "map.h5")
    codebook_id = read_codebook(tmp_path / "codebook.h5").header.codebook_id
    assert features.slide_id == label_map.header.slide_id == "007"
    assert features.header.family_id == label_map.header.codebook_id == codebook_id
    assert features.header.tissue_area_mm2 == label_map.header.tissue_area_mm2 == 2.5
    statistics = ["freq", "median_area", "max_area", "max_area_ratio", "area_skew", "compactness"]
    assert list(features.values)[:7] == [*(f"C01_{name}" for name in statistics), "C02_freq"]
    assert label_map.labels.tolist() == [0, 1, 3]
    assert label_map.coords.tolist() == [[0, 0], [256, 0], [256, 256]]


def test_a_sample_of_the_grid_gives_a_map_and_no_spatial_features(recode, tmp_path):
    output = recode(["00.1", "...1"], "--map", tmp_path / "map.h5", layout="sample", mpp_level0=0.5)
    assert block(output, "codewords").tolist() == [0.5, 0.5, 0, 0]
    assert read_slide_features(output).header.tissue_area_mm2 is None
    assert read_label_map(tmp_path / "map.h5").labels.tolist() == [0, 0, 1, 1]


def test_windows_at_random_positions_give_frequencies_only_and_only_when_asked(recode):
    overlapping = {"layout": "sample", "window_level0": 1000}
    assert "--frequencies-only" in recode(["0011"], **overlapping, status=65)
    output = recode(["0011"], "--frequencies-only", **overlapping)
    assert block(output, "codewords").tolist() == block(output, "pooled").tolist() == [0.5, 0.5, 0, 0]


def test_an_output_never_replaces_an_input_or_another_output(recode, tmp_path):
    assert "given twice" in recode(["01"], "--map", tmp_path / "codebook.h5", status=2)
    assert "given twice" in recode(["01"], "--geojson", tmp_path / "S.parquet", status=2)


def test_names_keep_their_row_in_a_large_codebook():
    assert codeword_names(120)[:70] == codeword_names(70)
    assert codeword_names(120)[98:100] == ["C99", "C100"]


def test_every_codeword_has_its_own_colour():
    assert len(set(codeword_colours([0] * 60 + [1] * 30 + [2] * 10))) == 100
