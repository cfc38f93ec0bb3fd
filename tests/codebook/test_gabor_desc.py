from dataclasses import fields
from itertools import product

import numpy as np
import pytest
from scipy import ndimage
from skimage.filters import gabor_kernel

from histomine.shared.descriptors.recipes import PREP_SETTINGS
from histomine.shared.tissue.options import TissueOptions
from histomine.wsi_prep.options import ImageOptions
from histomine_schemas.descriptors import read_descriptors
from tests.codebook.files import prep_file

RNG = np.random.default_rng(0)
NOISE = RNG.integers(256, size=(200, 260), dtype=np.uint8)


def convolved(window, frequencies=(3 / 4, 3 / 8, 3 / 16), sigmas=(1, 8**0.5), orientations=4):
    responses = []
    for frequency, sigma, turn in product(frequencies, sigmas, range(orientations)):
        kernel = gabor_kernel(frequency, turn * np.pi / orientations, sigma_x=sigma, sigma_y=sigma).real
        responses.append(ndimage.convolve(window / 255, kernel / np.linalg.norm(kernel), mode="wrap"))
    return np.concatenate([np.mean(responses, axis=(1, 2)), np.std(responses, axis=(1, 2))])


@pytest.fixture
def describe(cli, tmp_path):
    def run(image, *arguments, mask=None, **header):
        prep = prep_file(tmp_path / "S.prep.h5", image, mask, **header)
        cli("gabor-desc", prep, "-o", tmp_path / "S.desc.h5", *arguments)
        return read_descriptors(tmp_path / "S.desc.h5")

    return run


@pytest.mark.parametrize(
    ("arguments", "side", "bank"),
    [
        ([], 32, {}),
        (["--sample", 12], 32, {}),
        (
            ["--window", 15, "--frequencies", 0.1, 0.5, "--sigmas", 4, "--orientations", 3],
            15,
            {"frequencies": (0.1, 0.5), "sigmas": (4,), "orientations": 3},
        ),
    ],
)
def test_descriptors_equal_direct_convolution(describe, arguments, side, bank):
    image = NOISE[:64, :96].copy()
    image[:32, :32], image[32:, :32], image[:32, 32:64] = 255, np.arange(32) % 2 * 255, np.arange(32) * 8
    _, features, coords = describe(image, *arguments)
    expected = [convolved(image[y : y + side, x : x + side], **bank) for x, y in coords // 8]
    assert len(expected) >= 6
    np.testing.assert_allclose(features, expected, atol=1e-5, rtol=0)


@pytest.mark.parametrize("mask", [np.full_like(NOISE, 255), np.tri(*NOISE.shape, 30, np.uint8)])
def test_glass_around_the_tissue_moves_no_window(describe, mask):
    _, features, coords = describe(np.pad(NOISE, 8), mask=np.pad(mask, 8))
    margins = ((53, 9), (25, 70))
    _, padded, moved = describe(np.pad(NOISE, margins), mask=np.pad(mask, margins))
    np.testing.assert_array_equal(padded, features)
    np.testing.assert_array_equal(moved, coords + np.array([17, 45]) * 8)


def test_positions_are_level0_pixels_x_first_and_include_the_origin(describe):
    header, _, coords = describe(NOISE[:32, :64], mpp_level0=0.2527, origin_level0=(1000, 50))
    assert coords.tolist() == [[1000, 50], [1507, 50]]
    assert header.window_level0 == pytest.approx(128 / 0.2527)


def test_sampled_windows_are_distinct_seeded_and_on_tissue(describe):
    mask = np.zeros_like(NOISE)
    mask[20:150, 100:] = 1
    header, _, coords = describe(NOISE, "--sample", 300, mask=mask)
    assert header.layout == "sample"
    assert len(np.unique(coords, axis=0)) == 300
    assert min(mask[y : y + 32, x : x + 32].mean() for x, y in coords // 8) >= 0.9
    assert (describe(NOISE, "--sample", 300, mask=mask)[2] == coords).all()
    assert (describe(NOISE, "--sample", 300, "--seed", 1, mask=mask)[2] != coords).any()


def test_a_scrap_of_tissue_gives_all_the_positions_that_it_has(describe):
    assert len(describe(NOISE[:33, :34], "--sample", 3000)[1]) == 2 * 3


def test_no_option_of_wsi_prep_is_missing_from_the_recipe():
    options = {field.name for kind in (TissueOptions, ImageOptions) for field in fields(kind)}
    assert options ^ set(PREP_SETTINGS) == {"roi_class", "roi_origin", "no_color"}


def test_threads_change_nothing(describe):
    image = np.tile(NOISE, (4, 4))
    np.testing.assert_array_equal(describe(image, "--threads", 3)[1], describe(image, "--threads", 1)[1])


@pytest.mark.parametrize("arguments", [[], ["--sample", 10]])
@pytest.mark.parametrize(
    "mask", [np.zeros_like(NOISE), np.ones((20, 300), np.uint8), np.eye(64, dtype=np.uint8)]
)
def test_too_little_tissue_is_refused(refusal, tmp_path, mask, arguments):
    prep = prep_file(tmp_path / "S.prep.h5", mask, mask)
    assert "fills a window" in refusal("gabor-desc", prep, "-o", tmp_path / "out.h5", *arguments)
    assert not (tmp_path / "out.h5").exists()
