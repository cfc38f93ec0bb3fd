import math

import numpy as np
import pytest

from histomine_schemas.label_map import read_label_map
from tests.codebook.files import feature_table, headerless_file, prep_file, windows_of

CENTERS = np.float16(np.random.default_rng(0).normal(size=(2, 16)))
LABELS, PLACES = windows_of(
    ["0000000000.1", "0001111100.1", "0001111100..", "0000000000.1", "0011........"], 1
)
IN_UM = {"unit": "um", "tile_size_um": 256.0, "tile_size_px": 224}


@pytest.fixture
def recode(cli, tmp_path):
    def stamp_file(name, coords, root):
        return headerless_file(tmp_path / name, CENTERS[LABELS], coords, "feats", root)

    def run(coords, root, *arguments, fitted_on=None, status=0):
        codebook, output, label_map = tmp_path / "codebook.h5", tmp_path / "S.parquet", tmp_path / "map.h5"
        training = stamp_file("training.h5", PLACES * 256, fitted_on or IN_UM | {"extractor": "uni"})
        cli("codebook-fit", training, "-k", 2, "--refits", 0, "-o", codebook)
        outputs = ["--codebook", codebook, "-o", output, "--map", label_map]
        finished = cli(
            "codebook-recode", stamp_file("S.h5", coords, root), *outputs, *arguments, status=status
        )
        return finished.stderr if status else (feature_table(output), read_label_map(label_map))

    return run


@pytest.mark.parametrize(
    ("step", "root"),
    [
        (224, {"extractor": "STAMP-extract-1.1.1_uni"}),
        (224, {"extractor": "STAMP-extract-001_01-10-2023_mahmood-uni-56ef09b4"}),
        (224, {}),
        (256, {"extractor": "mahmood-uni-56ef09b4-1a2b3c4d", "unit": "um", "tile_size": 256.0}),
        (256, IN_UM | {"extractor": "uni-1a2b3c4d"}),
    ],
)
def test_every_version_gives_one_map(recode, step, root):
    _, label_map = recode(PLACES * step, root, "--mpp", 0.25)
    np.testing.assert_allclose(label_map.coords, PLACES * 1024)
    assert label_map.header.cell_size == 1024


@pytest.mark.parametrize(
    "root", [{"extractor": "uni2-1a2b3c4d"}, {"extractor": "uni", "tile_size_px": 448}, {"tile_size_um": 128}]
)
def test_another_model_or_scale_is_still_refused(recode, root):
    assert "same settings" in recode(PLACES * 256, IN_UM | root, status=65)


@pytest.mark.parametrize(
    ("size", "mpp"), [(112, 0.2527), (112, 0.5015), (64, 0.4942), (256, 0.2456), (128, 1.01)]
)
def test_seams_between_groups_of_windows_part_no_region(recode, size, mpp):
    root, group = IN_UM | {"tile_size_um": size}, max(int(1024 * mpp // size), 1)
    seamed = PLACES // group * group * math.ceil(size / mpp) * mpp + PLACES % group * size
    expected, _ = recode(PLACES * size, root, fitted_on=root)
    np.testing.assert_array_equal(recode(np.float32(seamed), root, fitted_on=root)[0], expected)


@pytest.mark.parametrize("order", [1, -1])
def test_the_slide_shows_whether_version_1_wrote_x_or_y_first(recode, tmp_path, order):
    mask = np.zeros((12, 12), np.uint8)
    mask[PLACES[:, 1], PLACES[:, 0]] = 1
    mask = mask.repeat(64, axis=0).repeat(64, axis=1)
    prep = prep_file(tmp_path / "S.prep.h5", mask, mask)
    _, label_map = recode(PLACES[:, ::order] * 224, {"extractor": "STAMP-extract-1.1.1_uni"}, "--prep", prep)
    np.testing.assert_allclose(label_map.coords, PLACES * 512)


@pytest.mark.parametrize("extra", [[], ["--skip-damaged"]])
@pytest.mark.parametrize(("shape", "root"), [(16, {}), ((1, 16), {}), ((1, 16), {"feat_type": "slide"})])
def test_one_embedding_per_slide_is_sent_to_cohort_build(refusal, tmp_path, shape, root, extra):
    files = [headerless_file(tmp_path / f"{n}.h5", np.full(shape, n), None, "feats", root) for n in range(3)]
    assert "cohort-build --features" in refusal("codebook-fit", *files, "-k", 2, "-o", tmp_path / "c", *extra)
