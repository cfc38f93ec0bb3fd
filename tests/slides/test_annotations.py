import json

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from histomine.shared.annotations import Region, rasterize, read_regions
from histomine_schemas.errors import InputError

SQUARE = [[0, 0], [9, 0], [9, 9], [0, 9], [0, 0]]
POLYGON = {"type": "Polygon", "coordinates": [SQUARE]}
FEATURE = {"type": "Feature", "geometry": POLYGON, "properties": {"classification": {"name": "Tumör"}}}
POINT = {"type": "Feature", "geometry": {"type": "Point", "coordinates": [1, 2]}, "properties": None}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "content", [FEATURE, [POINT, FEATURE], {"type": "FeatureCollection", "features": [FEATURE]}]
)
def test_each_export_form_gives_the_polygon_and_its_class(tmp_path, content, encoding):
    (tmp_path / "roi.geojson").write_text(json.dumps(content, ensure_ascii=False), encoding)
    (region,) = read_regions(tmp_path / "roi.geojson")
    assert (region.class_name, region.rings[0].tolist()) == ("Tumör", SQUARE)


@pytest.mark.parametrize(
    "text",
    ["", "<xml/>", "[1]", "{}", "[" * 100_000, json.dumps(POINT), json.dumps(POLYGON).replace("9", "NaN")],
    ids=range(7),
)
def test_what_is_not_a_polygon_is_refused(tmp_path, text):
    (tmp_path / "roi.geojson").write_text(text)
    with pytest.raises(InputError, match="GeoJSON"):
        read_regions(tmp_path / "roi.geojson")


def test_a_zigzag_is_refused_before_it_is_drawn(tmp_path):
    zigzag = [[at / 20, at % 2 * 9000] for at in range(200_000)]
    (tmp_path / "roi.geojson").write_text(json.dumps({"type": "Polygon", "coordinates": [zigzag]}))
    with pytest.raises(InputError, match=r"roi\.geojson.*simplify"):
        rasterize(read_regions(tmp_path / "roi.geojson"), (10_000, 10_000), 1)


@given(st.integers(0, 1000))
def test_overlapping_regions_give_their_union(seed):
    regions = [Region([ring]) for ring in np.random.default_rng(seed).uniform(-9, 49, (6, 5, 2))]
    expected = np.any([rasterize([region], (30, 40), 1) for region in regions], axis=0)
    np.testing.assert_array_equal(rasterize(regions, (30, 40), 1), expected)


@given(st.integers(0, 1000))
def test_pixels_are_inside_when_their_centre_is(seed):
    rng = np.random.default_rng(seed)
    angles = np.linspace(0, 2 * np.pi, 12, endpoint=False)
    star = np.column_stack([np.cos(angles), np.sin(angles)]) * rng.uniform(20, 90, (12, 1))
    centre = rng.uniform(0, 120, 2)
    outline, hole = star + centre, star / 3 + centre
    y, x = (np.indices((30, 40)) + 0.5) * 3
    expected = shapely.contains_xy(shapely.Polygon(outline, [hole]), x + 5, y - 7)
    np.testing.assert_array_equal(rasterize([Region([outline, hole])], (30, 40), 3, (5, -7)), expected)
