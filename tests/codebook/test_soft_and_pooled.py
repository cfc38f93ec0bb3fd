import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import softmax

from histomine.shared.descriptors.window_scores import WindowScorer
from histomine_schemas.codebook import read_codebook
from histomine_schemas.codewords import parse_feature
from histomine_schemas.label_map import LabelMap, read_label_map
from histomine_schemas.slide_features import read_slide_features
from tests.codebook.files import block, descriptor_file, grid_coords, headerless_file, names_file
from tests.conftest import ROOT

RELEASED = ROOT / "tests" / "contracts" / "released" / "0.1.0"


def embeddings(count, seed=0, width=12):
    """Three classes, in columns of very different spread, and one that is constant."""
    rng = np.random.default_rng(seed)
    means = np.random.default_rng(0).normal(size=(3, width))
    values = rng.normal(rng.choice(means, count), 0.7) * np.geomspace(0.1, 10, width) + 5
    values[:, 3] = 2
    return np.float32(values)


@pytest.fixture
def study(cli, tmp_path):
    """Fit on one file and recode another. Returns the codebook, the features' path and the map's."""

    def run(training, slide, *fit_arguments, method="test", names=None):
        files = [
            descriptor_file(tmp_path / f"{name}.h5", values, grid_coords(len(values)), method)
            for name, values in {"training": training, "S": slide}.items()
        ]
        path, output, label_map = tmp_path / "codebook.h5", tmp_path / "S.parquet", tmp_path / "S.map.h5"
        cli("codebook-fit", files[0], "-k", 5, "--refits", 0, "-o", path, *fit_arguments)
        extra = ["--codewords", names_file(tmp_path / "n.csv", path, names)] if names else []
        cli("codebook-recode", files[1], "--codebook", path, "-o", output, "--map", label_map, *extra)
        return read_codebook(path), output, label_map

    return run


def reference_shares(training, slide, centers, scale):
    width = cdist(training / scale, centers / scale, "sqeuclidean").min(axis=1).mean()
    return softmax(-cdist(slide / scale, centers / scale, "sqeuclidean") / width, axis=1)


@pytest.mark.parametrize("method", ["test", "gabor"])
def test_soft_shares_standardise_embeddings_and_leave_gabor_descriptors_alone(study, method):
    training, slide = embeddings(1000), embeddings(9000, 1)
    codebook, output, _ = study(training, slide, method=method)
    scale = 1 if method == "gabor" else np.where(np.arange(12) == 3, 1, training.std(axis=0))
    expected = reference_shares(training, slide, codebook.centers, scale).mean(axis=0)
    np.testing.assert_allclose(block(output, "soft"), expected, rtol=1e-4)
    np.testing.assert_allclose(block(output, "pooled"), slide.mean(axis=0, dtype=float))


def test_a_window_far_from_every_centre_still_has_shares_that_sum_to_one(study):
    _, output, _ = study(embeddings(300), embeddings(20) * 1e9)
    assert block(output, "soft").sum() == pytest.approx(1)


def test_a_released_codebook_gives_all_three_blocks(cli, tmp_path):
    codebook, output = RELEASED / "codebook.h5", tmp_path / "S.parquet"
    cli("codebook-recode", RELEASED / "descriptors.h5", "--codebook", codebook, "-o", output)
    assert block(output, "soft").sum() == pytest.approx(1)
    assert block(output, "soft").max() < 1
    assert len(block(output, "pooled")) == 48
    assert read_slide_features(output).header.family_id == read_codebook(codebook).header.codebook_id


def test_a_named_codebook_shares_no_name_with_another(study):
    _, output, _ = study(embeddings(300), embeddings(50), "--name", "neural_2")
    features = read_slide_features(output)
    assert features.header.family == "neural_2_codebook"
    assert list(features.header.blocks) == ["neural_2_codewords", "neural_2_soft", "neural_2_pooled"]
    assert all(name.startswith("neural_2_") for name in features.values)
    assert parse_feature(list(features.values)[9]) == ("neural_2", 1, "neural_2_C02", "max_area_ratio")
    assert parse_feature("neural_2_pooled_001") is None


@pytest.mark.parametrize("names", [None, ["C01,fat,,", "C02,,C01,", "C04,,,yes"]])
def test_the_windows_scores_average_to_the_slides_and_follow_their_descriptors(study, names):
    slide = embeddings(5000, 1)
    codebook, output, path = study(embeddings(1000), slide, names=names)
    values, label_map, rng = (
        read_slide_features(output).values,
        read_label_map(path),
        np.random.default_rng(0),
    )
    weights, means = ({name: rng.normal() for name in values} for _ in range(2))
    scores = WindowScorer(codebook, label_map.header.naming, weights | {"another": 9}, means)(label_map)
    linear = [name for name in values if name.endswith(("_freq", "_soft")) or "pooled" in name]
    expected = sum(weights[name] * (values[name] - means[name]) for name in linear)
    assert np.nanmean(scores) == pytest.approx(expected, abs=0.005)
    assert (np.isnan(scores) == (label_map.labels == 3) * bool(names)).all()
    pooled = WindowScorer(codebook, None, {"pooled_012": 1}, {})(label_map)
    assert np.nanmax(np.abs(pooled - slide[:, 11])) < 0.05 * slide[:, 11].std()


def test_without_a_sketch_a_window_stands_at_its_centre(study):
    codebook, _, path = study(embeddings(300), embeddings(50))
    full = read_label_map(path)
    scores = WindowScorer(codebook, None, {"pooled_001": 2}, {})(
        LabelMap(full.header, full.labels, full.coords)
    )
    assert not WindowScorer(codebook, None, {"C01_max_area": 1, "neural_C01_freq": 1}, {}).has_terms
    np.testing.assert_allclose(scores, 2 * codebook.centers[full.labels, 0])


def test_embeddings_without_positions_give_no_spatial_features_and_no_map(cli, tmp_path):
    files = [headerless_file(tmp_path / f"{n}.h5", embeddings(n), None) for n in (1, 80)]
    files += [descriptor_file(tmp_path / "headed.h5", embeddings(30), None, "external", window_level0=None)]
    codebook, output = tmp_path / "codebook.h5", tmp_path / "S.parquet"
    cli("codebook-fit", *files, "-k", 3, "-o", codebook, "--skip-damaged")
    assert read_codebook(codebook).header.windows == 111
    for file in files:
        places = ["--map", tmp_path / "S.map", "--geojson", tmp_path / "S.geojson"]
        assert (
            "no /coords" in cli("codebook-recode", file, "--codebook", codebook, "-o", output, *places).stderr
        )
        assert [len(block(output, name)) for name in ("codewords", "soft", "pooled")] == [3, 3, 12]
    assert list(tmp_path.glob("S.*")) == [output]
