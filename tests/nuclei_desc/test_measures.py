import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import ndimage
from skimage.measure import label
from skimage.morphology import disk, erosion, reconstruction

from histomine.nuclei_desc.image_measures import granular_spectrum, measure_image
from histomine.nuclei_desc.neighbors import measure_neighbors
from histomine.nuclei_desc.object_measures import measure_objects
from histomine.nuclei_desc.options import MeasureOptions
from histomine.nuclei_desc.segmentation import areas, centroids, grow_cells, keep_objects
from histomine.nuclei_desc.shapes import measure_shapes

ROWS, COLUMNS = np.mgrid[-60:60, -60:60]
DISC = (np.hypot(ROWS, COLUMNS) <= 30).astype(np.int64)
# Any pixels at all: objects with holes, in several pieces, in one row, or on the image's edge.
scribbles = (
    arrays(np.int64, (9, 11), elements=st.integers(0, 3))
    .filter(np.any)
    .map(lambda labels: keep_objects(labels, areas(labels) > 0))
)


def blobs():
    noise = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(120, 150)), 3)
    nuclei = label(noise > 0.08).astype(np.int64)
    return nuclei, grow_cells(nuclei, 6)


def first(measures):
    return {name: values[0] for name, values in measures.items()}


def test_a_rectangle_has_its_known_sizes():
    found = first(measure_shapes(np.pad(np.ones((10, 30), np.int64), 3), 9))
    expected = {
        **dict.fromkeys(["Area", "ConvexArea", "BoundingBoxArea"], 300),
        **dict.fromkeys(["Extent", "Solidity"], 1),
        "Perimeter": 2 * (9 + 29),
        "MajorAxisLength": 4 * np.sqrt((30**2 - 1) / 12),
        "MinorAxisLength": 4 * np.sqrt((10**2 - 1) / 12),
        "MaximumRadius": 5,
        "MinFeretDiameter": 9,
        "MaxFeretDiameter": np.hypot(9, 29),
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected)


def test_a_disc_has_only_its_first_zernike_moment():
    found = first(measure_shapes(DISC, 9))
    assert found["Eccentricity"] == pytest.approx(0, abs=1e-6)
    assert found.pop("Zernike_0_0") == pytest.approx(1, abs=0.01)
    assert max(value for name, value in found.items() if name.startswith("Zernike")) < 0.01


def assert_shapes_equal_cp_measure(labels):
    from cp_measure.core.measureobjectsizeshape import get_feret, get_sizeshape, get_zernike

    with np.errstate(all="ignore"):
        reference = get_sizeshape(labels, None) | get_zernike(labels, None) | get_feret(labels, None)
    found = measure_shapes(labels, 9)
    for name in found:
        expected = np.where(np.isinf(reference[name]), np.nan, reference[name])
        np.testing.assert_allclose(found[name], expected, atol=1e-6, err_msg=name)


@given(scribbles)
def test_shapes_of_scribbles_equal_cp_measure(labels):
    assert_shapes_equal_cp_measure(labels)


def test_shapes_of_cells_and_their_rings_equal_cp_measure():
    nuclei, cells = blobs()
    for labels in (nuclei, cells, cells - nuclei):
        assert_shapes_equal_cp_measure(labels)


@pytest.mark.parametrize(("distance", "method"), [(1, "Adjacent"), (5, "Within a specified distance")])
def test_neighbors_equal_cp_measure(distance, method):
    from cp_measure.multimask.measureobjectneighbors import measureobjectneighbors

    for labels in blobs():
        reference = measureobjectneighbors(labels, labels, method, distance)
        for name, values in measure_neighbors(labels, centroids(labels), distance).items():
            np.testing.assert_allclose(values, reference[f"Neighbors_{name}"], atol=1e-5, err_msg=name)


def test_a_lone_object_has_no_closest_distance():
    found = first(measure_neighbors(DISC, centroids(DISC), 5))
    assert found["NumberOfNeighbors_5"] == 0
    assert np.isnan(found["FirstClosestDistance_5"])


def test_nuclei_are_measured_on_haematoxylin_and_cytoplasm_on_eosin():
    stripes = np.where(COLUMNS % 6 < 3, 51, 102) / np.float32(255)
    stains = {"Hematoxylin": stripes.astype(np.float32), "Eosin": np.full(DISC.shape, 0.6, np.float32)}
    found = first(measure_objects(DISC, grow_cells(DISC, 10), stains, MeasureOptions()))
    assert found["Cytoplasm_AreaShape_Area"] == pytest.approx(np.pi * (40**2 - 30**2), rel=0.02)
    assert found["Cytoplasm_Intensity_MeanIntensity_Eosin"] == pytest.approx(0.6)
    assert found["Cytoplasm_RadialDistribution_MeanFrac_Eosin_4of4"] == pytest.approx(1)
    assert found["Nuclei_Intensity_MeanIntensity_Hematoxylin"] == pytest.approx(0.3, abs=0.005)
    assert found["Nuclei_Texture_Contrast_Hematoxylin_3_00_256"] == pytest.approx(51**2)
    assert found["Nuclei_Texture_Contrast_Hematoxylin_3_02_256"] == 0


def test_a_hemmed_in_nucleus_has_no_cytoplasm_and_shifts_no_other_row():
    nuclei = np.where(np.hypot(ROWS, COLUMNS) <= 10, 1, 2 * DISC)
    stains = dict.fromkeys(["Hematoxylin", "Eosin"], np.full(DISC.shape, 0.5, np.float32))
    cells = grow_cells(nuclei, 5)
    inner, outer = measure_objects(nuclei, cells, stains, MeasureOptions())["Cytoplasm_AreaShape_Area"]
    assert np.isnan(inner)
    assert outer == np.count_nonzero(cells - nuclei)


def test_granularity_peaks_at_the_radius_of_the_grains():
    rows, columns = np.mgrid[:480, :480] % 120 - 60
    spectrum = granular_spectrum((np.abs(rows) + np.abs(columns) <= 4 * 5).astype(np.float32), 16)
    assert spectrum == pytest.approx(100 * (np.arange(1, 17) == 6))


def test_granularity_equals_scikit_image_where_there_is_no_background():
    image = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(200, 200)), 6).clip(0)
    eroded = signal = image.astype(np.float32)[::4, ::4].astype(float)
    means = [signal.mean()]
    for _ in range(6):
        eroded = erosion(eroded, disk(1))
        means.append(reconstruction(eroded, signal, footprint=disk(1)).mean())
    assert granular_spectrum(image.astype(np.float32), 6) == pytest.approx(-100 * np.diff(means) / means[0])


def test_granularity_of_noise_with_plateaus_equals_scikit_image():
    eroded = signal = np.pad(np.random.default_rng(0).integers(0, 5, (30, 41)).clip(0, 3) / 4, 1)
    signal[::8] = 0  # so that there is no background
    image, means = np.kron(signal, np.ones((4, 4))).astype(np.float32), [signal.mean()]
    for _ in range(3):
        eroded = erosion(eroded, disk(1))
        means.append(reconstruction(eroded, signal, footprint=disk(1)).mean())
    assert granular_spectrum(image, 3) == pytest.approx(-100 * np.diff(means) / means[0])


def test_tile_intensities_equal_numpys():
    image = np.random.default_rng(0).random((31, 34), np.float32)
    found = measure_image(image, "Eosin", MeasureOptions())
    expected = [*np.percentile(image, [25, 50, 75]), np.median(abs(image - np.median(image)))]
    names = "LowerQuartile", "Median", "UpperQuartile", "MAD"
    assert [found[f"Intensity_{name}Intensity_Eosin"] for name in names] == pytest.approx(expected)


def test_an_unstained_tile_has_finite_measures():
    found = measure_image(np.zeros((100, 100), np.float32), "Eosin", MeasureOptions())
    assert np.isfinite(list(found.values())).all()
