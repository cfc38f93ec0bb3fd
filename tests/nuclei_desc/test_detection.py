import cv2
import numpy as np
import pytest
from scipy.spatial.distance import cdist

from calibration.nuclei import detection_f1, scale_differences
from histomine.nuclei_desc import detector
from tests.nuclei_desc.drawing import PURPLE, describe, draw, lattice, save
from training import nucleus_detector as training


@pytest.mark.parametrize(("radius", "step"), [(5, 13), (8, 50), (16, 50)])
def test_discs_are_found_once_with_their_radii(tmp_path, radius, step):
    centers = lattice(4 * step, 4 * step, step) + 24
    _, objects = describe(save(tmp_path / "tile.png", draw(250, 250, centers, radius)))
    distances = cdist(np.column_stack([objects["x"], objects["y"]]), centers)
    assert sorted(distances.argmin(axis=1)) == list(range(16))
    assert distances.min(axis=1).max() < 0.6
    assert objects["Nuclei_AreaShape_EquivalentDiameter"].mean() / 2 == pytest.approx(radius, abs=0.3)


@pytest.mark.parametrize(("long", "short", "error"), [(12, 7, 0.1), (14, 4, 0.16)])
def test_ellipses_keep_their_axes(tmp_path, long, short, error):
    rgb = draw(200, 200, [], zoom=4)
    for turn, (x, y) in enumerate(4 * lattice(200, 200)):
        cv2.ellipse(rgb, ((x, y), (8 * long, 8 * short), 11 * turn), PURPLE, -1)
    found = describe(save(tmp_path / "tile.png", rgb), mpp=0.125)[0].values
    assert found["Count_Nuclei"] == 16
    assert found["Mean_Nuclei_AreaShape_MajorAxisLength"] == pytest.approx(2 * long, rel=error)
    assert found["Mean_Nuclei_AreaShape_MinorAxisLength"] == pytest.approx(2 * short, rel=error)


def test_positions_are_in_level0_pixels_and_sizes_in_tile_pixels(tmp_path):
    centers = lattice(200, 150)
    _, objects = describe(save(tmp_path / "40x.png", draw(200, 150, centers, zoom=2)), mpp=0.25)
    assert cdist(np.column_stack([objects["x"], objects["y"]]), 2 * centers).min(axis=0).max() < 1
    assert objects["Nuclei_AreaShape_Area"].mean() == pytest.approx(np.pi * 8**2, rel=0.06)


def test_tiles_at_a_finer_scale_find_the_same_nuclei(tmp_path):
    image = save(tmp_path / "40x.png", draw(200, 150, lattice(200, 150), zoom=2))
    features, _ = describe(image, "--tile-mpp", 0.25, mpp=0.25)
    assert features.values["Count_Nuclei"] == 12
    assert features.values["Mean_Nuclei_AreaShape_Area"] == pytest.approx(np.pi * 16**2, rel=0.06)


def test_held_out_real_tiles_reach_the_stated_f1(data, tmp_path):
    held_out = [example for example in training.read_examples(data / "nuclei") if example.held_out]
    assert detection_f1(held_out, tmp_path) > 0.8


def test_real_tissue_at_20x_and_40x_gives_closely_the_same_features(data, tmp_path):
    differences = scale_differences(
        data / "crops" / "ICE1-WDNET-duodenum.tif", tmp_path / "20x.jpg", side_px=1000
    )
    assert np.median(list(differences.values())) < 0.03
    assert differences["Count_Nuclei"] < 0.03


def test_training_gradients_equal_finite_differences():
    rng = np.random.default_rng(0)
    layers = [rng.normal(0, 0.05, layer.shape) for layer in detector.fitted_layers()]
    planes, target, weight = rng.normal(size=(detector.CHANNELS, 12, 10)), *rng.random((2, 12, 10))
    direction = [rng.normal(size=layer.shape) for layer in layers]

    def loss(step):
        moved = [layer + step * change for layer, change in zip(layers, direction, strict=True)]
        odds = detector.log_odds(moved, detector.activations(moved, planes)[-1])
        return np.sum(weight * (np.logaddexp(0, odds) - target * odds))

    slopes = training.gradients(layers, planes, target, weight)
    along = sum(np.sum(slope * change) for slope, change in zip(slopes, direction, strict=True))
    assert along == pytest.approx((loss(1e-8) - loss(-1e-8)) / 2e-8, rel=1e-4)
