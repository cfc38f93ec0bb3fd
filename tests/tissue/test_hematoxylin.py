import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from histomine.shared.tissue.clahe import equalize
from histomine.shared.tissue.hematoxylin import equalized_hematoxylin
from histomine.shared.tissue.options import H_AND_E
from histomine.shared.tissue.stains import unmix
from tests.slides.made import GLASS, disc, section

STAINS = np.reshape(H_AND_E, (2, 3))
MASK = disc(radius=185).view(np.uint8)


def mixed(amounts):
    return (GLASS * 10 ** -(amounts @ STAINS)).round().astype(np.uint8)


def hematoxylin_of(rgb, mask=MASK, clip=0.01):
    return equalized_hematoxylin(rgb, mask, H_AND_E, 128, clip, GLASS)


@given(st.floats(0, 0.6), st.floats(0, 0.5))
def test_unmixing_returns_the_amounts_mixed(hematoxylin, eosin):
    found = unmix(mixed(np.array([[[hematoxylin, eosin]]])), glass=GLASS)
    assert np.ravel(found) == pytest.approx([hematoxylin, eosin], abs=0.015)


def test_the_image_follows_pixelwise_unmixing():
    image = hematoxylin_of(section(), clip=0)
    assert np.corrcoef(image[MASK > 0], unmix(section())[0][MASK > 0])[0, 1] > 0.95
    assert not image[MASK == 0].any()


def test_stripes_of_eosin_leave_no_texture():
    amounts = np.zeros((128, 256, 2))
    amounts[::2, :128, 0] = amounts[::2, 128:, 1] = 0.5
    image = hematoxylin_of(mixed(amounts), np.ones((128, 256), np.uint8), clip=0)
    assert image[:, 140:].std() < 0.25 * image[:, :116].std()


def test_a_dark_speck_changes_nothing_away_from_it():
    specked = section()
    specked[250:256, 320:326] = 0
    difference = cv2.absdiff(hematoxylin_of(specked), hematoxylin_of(section()))
    assert difference[MASK > 0].mean() < 1.5


def test_surrounding_glass_changes_nothing():
    margins = (76, 300), (412, 8)
    wide = hematoxylin_of(np.pad(section(), (*margins, (0, 0)), "edge"), np.pad(MASK, margins))
    np.testing.assert_array_equal(wide, np.pad(hematoxylin_of(section()), margins))


def test_weak_and_strong_staining_give_nearly_one_image():
    weak, strong = hematoxylin_of(section(0.15, 0.1)), hematoxylin_of(section(0.45, 0.3))
    assert cv2.absdiff(weak, strong)[MASK > 0].mean() < 4


def test_without_a_mask_equalising_is_close_to_opencv():
    y, x = np.indices((512, 512))
    image = np.random.default_rng(0).normal(70 + x / 6 + y / 12, 20).clip(0, 255).astype(np.uint8)
    expected = cv2.createCLAHE(0.01 * 256, (4, 4)).apply(image)
    assert cv2.absdiff(image, expected).mean() > 25
    equalize(image, np.ones_like(image), 128, 0.01)
    assert cv2.absdiff(image, expected)[64:-64, 64:-64].mean() < 3
