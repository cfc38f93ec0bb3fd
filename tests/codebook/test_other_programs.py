import json
import re
import subprocess
import sys
import tracemalloc

import h5py
import numpy as np
import pytest
import shapely

from histomine_schemas.codebook import read_codebook
from histomine_schemas.kinds import validate
from histomine_schemas.slide_features import read_slide_features
from tests.codebook.files import (
    codebook_file,
    descriptor_file,
    feature_table,
    grid_coords,
    headerless_file,
    prep_file,
    windows_of,
)
from tests.conftest import ROOT

CENTERS = np.random.default_rng(0).normal(size=(3, 384)).astype(np.float32)
LABELS, PLACES = windows_of(["0011.2", "0.1100", "221001"], step=1)
FEATURES = CENTERS[LABELS]
TRIDENT = {"patch_size_level0": 512, "patch_size": 256, "target_magnification": 20, "overlap": 0}


@pytest.fixture
def recode(cli, tmp_path):
    codebook = codebook_file(tmp_path / "codebook.h5", CENTERS, "external")

    def run(source, *arguments, status=0):
        output = tmp_path / "out.parquet"
        finished = cli(
            "codebook-recode", source, "--codebook", codebook, "-o", output, *arguments, status=status
        )
        return finished.stderr if status else feature_table(output)

    return run


def stamp_file(path):
    coords = np.float32(PLACES * 255.3)
    return headerless_file(path, np.float16(FEATURES), coords, "feats", {"tile_size_um": 255.3})


def test_every_layout_gives_the_same_features(recode, tmp_path):
    expected = recode(descriptor_file(tmp_path / "a.h5", FEATURES, PLACES * 256, "external"))
    for source in (
        headerless_file(tmp_path / "trident.h5", FEATURES, PLACES * 512, **TRIDENT),
        headerless_file(tmp_path / "clam.h5", FEATURES[::-1], np.int32(PLACES[::-1] * 448 + 13)),
        stamp_file(tmp_path / "stamp.h5"),
    ):
        np.testing.assert_array_equal(recode(source), expected)


def test_each_clam_piece_has_its_own_grid(recode, tmp_path):
    coords = np.vstack([PLACES * 256 + shift for shift in [(0, 0), (1, 5000), (3333, 0), (3340, 2077)]])
    pieces = recode(headerless_file(tmp_path / "a.h5", np.tile(FEATURES, (4, 1)), coords))
    one = recode(headerless_file(tmp_path / "b.h5", FEATURES, PLACES * 256))
    np.testing.assert_allclose(pieces, one * [1, 1, 1, 1 / 4, 1, 1])


def test_overlapping_windows_stand_for_their_middles(recode, tmp_path):
    source = headerless_file(tmp_path / "a.h5", FEATURES, PLACES * 256, **TRIDENT | {"overlap": 128})
    table = recode(source, "--geojson", tmp_path / "a.geojson")
    apart = recode(headerless_file(tmp_path / "b.h5", FEATURES, PLACES * 512, **TRIDENT))
    np.testing.assert_allclose(table, apart * [1, 1 / 4, 1 / 4, 1, 1, 1])
    assert shapely.from_geojson((tmp_path / "a.geojson").read_text()).bounds == (128, 128, 1664, 896)


def test_stamp_positions_become_pixels_only_with_a_scale(recode, tmp_path):
    source, geojson = stamp_file(tmp_path / "a.b.desc.h5"), tmp_path / "a.geojson"
    assert "--mpp" in recode(source, "--geojson", geojson, status=65)
    recode(source, "--geojson", geojson, "--mpp", 0.5)
    assert shapely.from_geojson(geojson.read_text()).bounds == pytest.approx((0, 0, 3063.6, 1531.8))
    features = read_slide_features(tmp_path / "out.parquet")
    assert features.slide_id == "a.b"
    assert features.header.tissue_area_mm2 == pytest.approx(len(LABELS) * 0.2553**2)


SCATTERED = np.random.default_rng(1).integers(20_000, size=(400, 2))
THINNED = np.random.default_rng(1).permutation(grid_coords(10_000, 100))[:400]
MANY = np.tile(FEATURES, (25, 1))


@pytest.mark.parametrize(
    ("features", "coords", "attributes", "cause"),
    [
        (CENTERS[0], PLACES, {}, "whole slide"),
        (CENTERS[:1], PLACES, {}, "whole slide"),
        (np.empty(0), np.empty(0), {}, "no windows"),
        (np.empty((0, 384)), np.empty((0, 2)), TRIDENT, "no windows"),
        (FEATURES, PLACES[1:], {}, "/coords must hold"),
        (FEATURES[:, :100], PLACES, {}, "width = 100"),
        (np.where(FEATURES > 2, np.nan, FEATURES), PLACES, {}, "NaN"),
        (np.float64(FEATURES) * 1e200, PLACES, {}, "e+200, and the limit"),
        (FEATURES, PLACES * 0, {}, "one position"),
        (FEATURES, PLACES, {"patch_size_level0": "large"}, "not a positive number"),
        (CENTERS[:1], PLACES[:1], {}, "--step"),
        (MANY, SCATTERED, {}, "not a whole grid"),
        (MANY, SCATTERED, TRIDENT, "not a whole grid"),
        (MANY, THINNED * 2, TRIDENT, "not a whole grid"),
    ],
)
def test_unfit_files_are_refused(recode, tmp_path, features, coords, attributes, cause):
    assert cause in recode(headerless_file(tmp_path / "a.h5", features, coords, **attributes), status=65)
    assert not (tmp_path / "out.parquet").exists()


def test_a_claim_of_enormous_size_is_refused_unread(recode, tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("features", (10**9, 384), "f4", chunks=True)
        file.create_dataset("coords", (10**9, 2), "i8", chunks=True)
    assert "the limits are" in recode(tmp_path / "a.h5", status=65)


def test_two_encoders_of_one_width_are_not_mixed(refusal, tmp_path):
    roots = {"a": {}, "b": {"extractor": "uni"}, "c": {"extractor": "conch"}}
    files = [headerless_file(tmp_path / f"{n}.h5", FEATURES, PLACES, root=root) for n, root in roots.items()]
    assert "extractor = conch" in refusal("codebook-fit", *files, "-k", 2, "-o", tmp_path / "out.h5")


def test_wide_files_are_never_held_whole(cli, tmp_path):
    features = np.tile(CENTERS.astype(np.float16), (20_000, 1))
    source = headerless_file(tmp_path / "a.h5", features, grid_coords(60_000, 300))
    empty = headerless_file(tmp_path / "empty.h5", np.empty((0, 384)), np.empty((0, 2)))
    codebook = tmp_path / "codebook.h5"
    tracemalloc.start()
    cli("codebook-fit", source, empty, "-k", 3, "--memory-mb", 1, "-o", codebook, "--threads", 1)
    cli("codebook-recode", source, "--codebook", codebook, "-o", tmp_path / "a.parquet", "--threads", 1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * features.nbytes * 0.75
    assert read_codebook(codebook).header.windows == 2**20 // (4 * 384)
    np.testing.assert_allclose(feature_table(tmp_path / "a.parquet")[:, 0], 1 / 3)


def test_the_manuals_program_replaces_gabor_desc(cli, tmp_path):
    manual = (ROOT / "docs" / "swapping-a-stage.md").read_text()
    program = re.search(r"<<'EOF'\n(.*?)\nEOF", manual, re.DOTALL)[1]
    assert set(re.findall(r"^(?:import|from) (\w+)", program, re.MULTILINE)) == {
        "h5py",
        "json",
        "numpy",
        "sys",
    }
    image = np.full((128, 256), 40, np.uint8)
    image[:, 192:] = 200
    prep = prep_file(tmp_path / "S.prep.h5", image, origin_level0=(100, 0))
    source, codebook = tmp_path / "S.desc.h5", tmp_path / "codebook.h5"
    subprocess.run([sys.executable, "-c", program, prep, source], check=True)
    assert validate(source).kind == "descriptors"
    cli("codebook-fit", source, "-k", 2, "-o", codebook)
    outputs = ["-o", tmp_path / "S.parquet", "--geojson", tmp_path / "S.geojson"]
    cli("codebook-recode", source, "--codebook", codebook, *outputs)
    table = feature_table(tmp_path / "S.parquet")
    assert sorted(table[:, :3].tolist()) == [[0.25, 128 * 64, 128 * 64], [0.75, 128 * 192, 128 * 192]]
    features = json.loads((tmp_path / "S.geojson").read_text())["features"]
    bounds = {shapely.geometry.shape(feature["geometry"]).bounds for feature in features}
    assert bounds == {(0, 0, 1536, 1024), (1536, 0, 2048, 1024)}


def test_the_wrong_file_of_another_program_is_named_for_what_it_is(recode, tmp_path):
    with h5py.File(tmp_path / "a_patches.h5", "w") as file:
        file["coords"] = PLACES
    assert "features_ENCODER" in recode(tmp_path / "a_patches.h5", status=65)
    (tmp_path / "a.pt").write_bytes(b"PK")
    assert "h5_files" in recode(tmp_path / "a.pt", status=65)
    assert "not a matrix" in recode(
        headerless_file(tmp_path / "b.h5", FEATURES[None], PLACES[None]), status=65
    )
