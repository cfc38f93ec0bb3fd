import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import cophenet, leaves_list, linkage
from scipy.spatial.distance import cdist

from histomine.codebook_fit.kmeans import kmeans
from histomine.codebook_fit.tree import ward_tree
from histomine_schemas.codebook import read_codebook
from histomine_schemas.descriptors import read_descriptors
from histomine_schemas.kinds import validate
from histomine_schemas.slide_features import read_slide_features
from tests.codebook.files import descriptor_file, grid_coords, prep_file

CLASS_MEANS = np.random.default_rng(0).normal(100, 4, size=(6, 12))


def slides(folder, count=4, windows=500, means=CLASS_MEANS, seed=0):
    rng = np.random.default_rng(seed)
    return [
        descriptor_file(
            folder / f"S{seed}{number}.h5", rng.normal(rng.choice(means, windows)), grid_coords(windows)
        )
        for number in range(count)
    ]


@pytest.fixture
def fit(cli, tmp_path):
    def run(*arguments):
        cli("codebook-fit", *arguments, "-o", tmp_path / "codebook.h5")
        return read_codebook(tmp_path / "codebook.h5")

    return run


@pytest.mark.parametrize("seed", range(3))
def test_a_rare_pattern_gets_a_codeword(seed):
    rng = np.random.default_rng(seed)
    points = np.float32(rng.normal(size=(30_000, 12)))
    points[:60] += 8
    centers, inertia = kmeans(points, 20, rng)
    assert inertia == pytest.approx(cdist(points, centers, "sqeuclidean").min(axis=1).sum(), rel=1e-3)
    assert cdist(centers, [[8] * 12]).min() < 2


def test_wide_descriptors_are_searched_on_their_axes_and_finished_in_full(fit, tmp_path):
    means = np.random.default_rng(0).normal(size=(6, 400))
    files = slides(tmp_path, count=2, means=means)
    codebook, points = fit(*files, "-k", 6, "--refits", 1), np.vstack([read_descriptors(f)[1] for f in files])
    labels = cdist(points, codebook.centers).argmin(axis=1)
    np.testing.assert_allclose(
        codebook.centers, [points[labels == c].mean(axis=0) for c in range(6)], atol=1e-4
    )
    assert cdist(means, codebook.centers).min(axis=1).max() < 2.5


def test_every_codeword_is_used_when_most_descriptors_are_the_same():
    points = np.zeros((50_000, 3), np.float32)
    points[:10], points[10:20] = np.arange(30).reshape(10, 3) / 100, (1000, 0, 0)
    centers, _ = kmeans(points, 8, np.random.default_rng(0))
    assert len(np.unique(cdist(points, centers).argmin(axis=1))) == 8


def test_known_classes_are_found_in_descriptor_units(fit, tmp_path):
    codebook = fit(*slides(tmp_path), "-k", 6)
    assert cdist(CLASS_MEANS, codebook.centers).min(axis=1).max() < 0.4
    np.testing.assert_allclose(codebook.share, 1 / 6, atol=0.03)
    assert validate(tmp_path / "codebook.h5").slide_ids == ["S00", "S01", "S02", "S03"]


def test_threads_and_file_order_change_no_byte(fit, tmp_path):
    files = slides(tmp_path, count=7, windows=3100)
    assert fit(*files, "-k", 9, "--threads", 1).header.windows == 7 * 3000
    first = (tmp_path / "codebook.h5").read_bytes()
    fit(*files[::-1], "-k", 9, "--threads", 3)
    assert (tmp_path / "codebook.h5").read_bytes() == first
    assert fit(*files, "-k", 9, "--seed", 1).header.codebook_id.encode() not in first


@given(st.integers(2, 30), st.integers(0, 100))
def test_the_order_is_canonical_and_follows_the_ward_tree(count, seed):
    rng = np.random.default_rng(seed)
    centers = rng.random((count, 5), np.float32)
    order, tree, groups = ward_tree(centers, 3)
    shuffled = rng.permutation(centers)
    np.testing.assert_array_equal(shuffled[ward_tree(shuffled, 3)[0]], centers[order])
    np.testing.assert_allclose(cophenet(tree), cophenet(linkage(centers[order], "ward")))
    assert leaves_list(tree).tolist() == list(range(count))
    assert set(groups) == set(range(min(count, 3)))


def test_exemplars_are_real_windows_the_nearest_first(fit, tmp_path):
    files = slides(tmp_path)
    codebook = fit(*files, "-k", 6)
    windows = {
        (header.slide_id, *place): row
        for header, features, coords in map(read_descriptors, files)
        for row, place in zip(features, coords.tolist(), strict=True)
    }
    for center, exemplars in zip(codebook.centers, codebook.header.exemplars, strict=True):
        distances = cdist([center], [windows[one.slide_id, one.x, one.y] for one in exemplars])[0]
        assert distances[0] == cdist([center], list(windows.values())).min()
        assert (np.diff(distances) > 0).all()
        assert (len(exemplars), len({one.slide_id for one in exemplars})) == (8, 4)


@pytest.mark.parametrize("count", [1, 4])
def test_stability_is_high_for_real_classes_and_low_for_a_split_of_noise(fit, tmp_path, count):
    files = slides(tmp_path, count)
    real, split = (fit(*files, "-k", k).header.stability for k in (6, 24))
    assert real.center_shift < 0.1 < 0.5 < split.center_shift
    assert min(real.frequency_agreement, real.window_agreement, *real.codeword_jaccard) > 0.99
    assert split.window_agreement < 0.6
    assert split.frequency_agreement < 0.92


def test_stability_marks_a_codeword_that_rests_on_one_slide(fit, tmp_path):
    files = [*slides(tmp_path, means=CLASS_MEANS[:5]), *slides(tmp_path, 1, means=CLASS_MEANS[5:], seed=1)]
    codebook = fit(*files, "-k", 6, "--refits", 20)
    lone = cdist(CLASS_MEANS[5:], codebook.centers).argmin()
    jaccard = codebook.header.stability.codeword_jaccard
    assert jaccard[lone] < 0.9 < np.median(jaccard)


def test_quality_marks_a_slide_unlike_the_training_slides(cli, fit, tmp_path):
    fit(*slides(tmp_path), "-k", 6)

    def quality(means):
        (source,), output = slides(tmp_path, 1, means=means, seed=1), tmp_path / "S.parquet"
        cli("codebook-recode", source, "--codebook", tmp_path / "codebook.h5", "-o", output)
        return read_slide_features(output).header.quality

    alike, shifted = quality(CLASS_MEANS), quality(CLASS_MEANS + 2)
    assert alike["distance_ratio"] == pytest.approx(1, abs=0.05)
    assert alike["outlier_share"] < 0.03
    assert shifted["distance_ratio"] > 2
    assert shifted["outlier_share"] > 0.9


def test_edited_centres_get_another_id(fit, tmp_path):
    before = fit(*slides(tmp_path), "-k", 3).header.codebook_id
    with h5py.File(tmp_path / "codebook.h5", "r+") as file:
        file["centers"][0, 0] += 1
    assert read_codebook(tmp_path / "codebook.h5").header.codebook_id != before


@pytest.mark.parametrize(
    ("fields", "arguments", "cause"),
    [
        ({}, ["--sigmas", 1, 2], "sigmas = [1.0, 2.0]"),
        ({"mpp": 2}, [], "window_um = 64"),
        ({"parameters": {"clahe_clip": 0.5}}, [], "clahe_clip = 0.5"),
        ({"parameters": {"stain_vectors": [1, 1, 0, 0, 1, 1]}}, [], "stain_vectors = [1, 1, 0, 0, 1, 1]"),
        ({"parameters": {"erosion_um": 0}}, [], "erosion_um = 0"),
        ({"mpp": 4.05, "parameters": {"working_mpp": 4.05}}, [], "working_mpp = 4.05"),
    ],
)
def test_descriptors_made_with_other_settings_are_refused(
    cli, fit, refusal, tmp_path, fields, arguments, cause
):
    image = np.random.default_rng(0).integers(256, size=(96, 96), dtype=np.uint8)
    usual, other, output = tmp_path / "a.h5", tmp_path / "b.h5", tmp_path / "out"
    prep = prep_file(tmp_path / "p.h5", image, parameters={"clahe_clip": 0.01, "working_mpp": 4})
    cli("gabor-desc", prep, "-o", usual)
    cli("gabor-desc", prep_file(prep, image, slide_id="T", **fields), "-o", other, *arguments)
    fit(usual, "-k", 2)
    assert cause in refusal("codebook-fit", usual, other, "-k", 2, "-o", output)
    assert cause in refusal("codebook-recode", other, "--codebook", tmp_path / "codebook.h5", "-o", output)


def test_unfit_sets_of_files_are_refused(refusal, tmp_path):
    first, output = slides(tmp_path, 1, windows=50)[0], tmp_path / "out.h5"
    flat = descriptor_file(tmp_path / "flat.h5", np.ones((200, 3)), grid_coords(200))
    assert "give each slide once" in refusal("codebook-fit", first, first, "-o", output)
    assert "50 distinct descriptors, too few for 70" in refusal("codebook-fit", first, "-o", output)
    assert "differ by no more than 0" in refusal("codebook-fit", flat, "-k", 2, "-o", output)
    tiny = descriptor_file(flat, np.eye(200) * 1e-30, grid_coords(200))
    assert "multiply all the files" in refusal("codebook-fit", tiny, "-k", 2, "-o", output)
    assert "kind `prep`" in refusal(
        "codebook-fit", prep_file(tmp_path / "p.h5", np.ones((9, 9))), "-o", output
    )
    assert not output.exists()


@pytest.mark.parametrize(
    "arguments",
    [["-k", 1], ["-k", 5, "--k-range", 2, 9, 1], ["--k-range", 9, 2, 1], ["--k-range", 2, 9, 0]],
)
def test_contradictory_sizes_are_wrong_usage(cli, tmp_path, arguments):
    assert cli("codebook-fit", "a.h5", "-o", tmp_path / "out.h5", *arguments, status=2).stderr
