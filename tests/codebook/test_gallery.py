import numpy as np
import pytest
import shapely
import simplejpeg
from PIL import Image

from histomine.gallery_cut.choose import quotas
from histomine_schemas.gallery import read_gallery
from histomine_schemas.kinds import validate
from tests.codebook.files import codebook_file, headerless_file, prep_file, windows_of
from tests.slides.made import section, write_leica

COLOURS = np.array([(120, 40, 140), (230, 130, 170), (170, 90, 120)], np.uint8)
LABELS, PLACES = windows_of(["0011.2", "0.1100", "221001", "001122"], step=1)
WINDOW_UM = 64


@pytest.fixture
def cut(cli, tmp_path):
    """A slide painted by codeword, and another program's descriptors of it."""

    def run(*arguments, mpp=0.5, stamp=False, status=0, columns=6):
        side, image = round(WINDOW_UM / mpp), np.full((4, 6, 3), 245, np.uint8)
        image[PLACES[:, 1], PLACES[:, 0]] = COLOURS[LABELS]
        Image.fromarray(image[:, :columns].repeat(side, axis=0).repeat(side, axis=1)).save(tmp_path / "S.png")
        features = np.eye(3)[LABELS] + np.linspace(0.2, 0, len(LABELS))[:, None]
        coords, root = (PLACES * WINDOW_UM, {"tile_size_um": WINDOW_UM}) if stamp else (PLACES * side, {})
        source = headerless_file(tmp_path / "S.h5", features, coords, root=root)
        codebook = codebook_file(tmp_path / "codebook.h5", np.eye(3), "external")
        shared, output = ["--codebook", codebook, "--map", tmp_path / "S.map.h5"], tmp_path / "S.gallery.h5"
        cli("codebook-recode", source, *shared, "-o", tmp_path / "S.parquet")
        arguments = [tmp_path / "S.png", *shared, "--mpp", mpp, "--margin-um", 16, "-o", output, *arguments]
        finished = cli("gallery-cut", *arguments, status=status)
        return finished.stderr if status else read_gallery(output)

    return run


@pytest.mark.parametrize(
    ("mpp", "stamp", "expected_mpp"),
    [(0.25, False, 0.5), (0.4, True, 0.5), (0.505, False, 0.505), (2, True, 2)],
)
def test_each_picture_shows_its_codeword_in_the_middle(cut, tmp_path, mpp, stamp, expected_mpp):
    gallery = cut(mpp=mpp, stamp=stamp)
    header = validate(tmp_path / "S.gallery.h5")
    assert (header.mpp, header.window_px) == (expected_mpp, round(WINDOW_UM / expected_mpp))
    assert {example.codeword for example in header.examples} == {0, 1, 2}
    for example, jpeg in zip(header.examples, gallery.jpegs, strict=True):
        picture, edge = simplejpeg.decode_jpeg(jpeg).astype(int), header.margin_px + 3
        assert picture.shape[:2] == (header.window_px + 2 * round(16 / expected_mpp),) * 2
        assert np.abs(picture[edge:-edge, edge:-edge] - COLOURS[example.codeword]).mean() < 3


def test_the_most_typical_windows_come_first_and_no_two_overlap(cut):
    own = [example for example in cut().header.examples if example.codeword == 0]
    assert [(one.x_level0 / 128, one.y_level0 / 128) for one in own] == [(1, 3), (4, 2), (0, 1)]
    assert own[0].distance < own[1].distance < own[2].distance


def test_threads_change_no_byte_and_a_slide_of_a_huge_study_may_give_nothing(cut):
    assert cut("--threads", 1) == cut("--threads", 3)
    assert cut("--study-size", 10**6).jpegs == []


@pytest.mark.parametrize("slides", [30, 3000])
def test_a_studys_total_ignores_its_size_and_rare_codewords_get_their_examples(slides):
    rng = np.random.default_rng(0)
    shares = rng.dirichlet(np.full(20, 0.5), slides)
    shares[slides // 5 :, 0] = 0
    counts = np.array([quotas(own, shares.mean(axis=0), 20 / slides, rng) for own in shares])
    assert not counts[slides // 5 :, 0].any()
    assert 10 <= counts.sum(axis=0).min() <= counts.sum(axis=0).max() <= 45


def test_files_that_do_not_belong_together_are_refused(cut, refusal, tmp_path):
    assert "windows outside S.png" in cut(columns=3, status=65)
    image, prep, output = np.ones((9, 9)), tmp_path / "S.prep.h5", tmp_path / "out.h5"
    assert "is of the slide `T`" in cut("--prep", prep_file(prep, image, slide_id="T"), status=65)
    assert "not from S.png" in cut("--prep", prep_file(prep, image), status=65)
    other = [
        "--codebook",
        codebook_file(tmp_path / "other.h5", 2 * np.eye(3)),
        "--map",
        tmp_path / "S.map.h5",
    ]
    assert "another codebook" in refusal("gallery-cut", tmp_path / "S.png", *other, "-o", output)


def test_another_programs_positions_land_on_a_slide_with_bounds(cli, tmp_path):
    image, corner = section(), (3000, 1000)
    slide, prep = write_leica(tmp_path / "S.scn", image, 4, [corner]), tmp_path / "S.prep.h5"
    source = headerless_file(tmp_path / "S.h5", np.eye(3)[LABELS], PLACES * 32 + corner + (200, 180))
    codebook, geojson = codebook_file(tmp_path / "codebook.h5", np.eye(3), "external"), tmp_path / "S.geojson"
    shared = ["--codebook", codebook, "--map", tmp_path / "S.map.h5", "--prep", prep]
    cli("wsi-prep", slide, "-o", prep)
    cli("codebook-recode", source, *shared, "-o", tmp_path / "S.parquet", "--geojson", geojson)
    cli("gallery-cut", slide, *shared, "-o", tmp_path / "S.gallery.h5")
    assert shapely.from_geojson(geojson.read_text()).bounds == (200, 180, 392, 308)
    gallery = read_gallery(tmp_path / "S.gallery.h5")
    for example, jpeg in zip(gallery.header.examples, gallery.jpegs, strict=True):
        x, y = int(example.x_level0) - corner[0] - 16, int(example.y_level0) - corner[1] - 16
        assert np.abs(simplejpeg.decode_jpeg(jpeg) - image[y : y + 64, x : x + 64].astype(int)).mean() < 6
