import cv2
import numpy as np
import pytest

from histomine.shared.slides.reader import open_slide
from histomine.shared.slides.resample import shrink
from histomine.shared.tissue.detect import find_tissue
from histomine.shared.tissue.mask import UnfitImageError, segment
from histomine.shared.tissue.options import TissueOptions
from tests.slides.made import GLASS, disc, section, stained

AREAS_MM2 = {
    "BS11": 44,
    "ICE1-WDNET-duodenum": 36,
    "PDAC-adrenal-invasion": 389,
    "breast-lobular-carcinoma": 43,
    "duodenum-tubular-adenoma": 23,
    "ectopic-pancreas": 67,
    "hacettepe-com-case-1": 223,
    "hacettepe-com-case-10": 29,
    "morphea": 27,
}
ERODED_DISC = disc((128, 160), 47)
DAB = (0.65, 0.70, 0.29, 0.27, 0.57, 0.78)


def segmented(rgb, **options):
    return segment(shrink(np.clip(rgb, 0, 255).astype(np.uint8), 4), 16, TissueOptions(**options))


def overlap(mask, truth):
    return (mask & truth).sum() / (mask | truth).sum()


def real_tissue(path, mpp=None):
    with open_slide(path, mpp) as slide:
        return find_tissue(slide)


@pytest.mark.parametrize(("name", "area"), AREAS_MM2.items())
def test_real_slides_have_their_known_area(data, name, area):
    tissue = real_tissue(data / "slides" / f"{name}.tif")
    assert np.count_nonzero(tissue.mask) * 16e-6 == pytest.approx(area, rel=0.06)
    assert tissue.artefact_share < 0.005


def test_real_fields_without_glass_are_all_tissue(data):
    for path in data.glob("nuclei/images/*.jpg"):
        assert real_tissue(path, 0.5).mask.mean() > 0.9, path.name


def test_real_fat_and_blood_are_tissue(data):
    assert real_tissue(data / "odd-slides" / "fat-necrosis.tif", 4).mask[400:800, 1400:1900].all()
    tissue = real_tissue(data / "slides" / "hacettepe-com-case-1.tif")
    red, green, blue = cv2.split(tissue.overview)
    blood = (green < 70) & (red > 120) & (blue < 90)
    assert blood.sum() > 1000
    assert shrink(tissue.mask, 4)[blood].mean() > 0.98


@pytest.mark.parametrize(("name", "mpp", "left_in"), [("pen_green", 8, 0.04), ("coverslip_edge", 16, 0.06)])
def test_real_marks_are_outside_the_mask(data, name, mpp, left_in):
    marks = cv2.imread(data / "pen" / f"{name}_mask.png", cv2.IMREAD_GRAYSCALE) > 0
    tissue = real_tissue(data / "pen" / f"{name}.png", mpp)
    mask = tissue.mask[:: mpp // 4, :: mpp // 4]
    assert mask[marks].mean() < left_in
    assert mask.mean() > 0.28
    assert 0.02 < tissue.artefact_share < 0.15


@pytest.mark.parametrize(
    ("name", "is_ink"),
    [
        ("tcga-green-pen", lambda red, green, blue: (green > red + 15) & (red < 80)),
        ("tcga-red-pen", lambda red, green, blue: (red > 170) & (green < 35) & (blue < 35)),
        ("wsi-blue-pen", lambda red, green, blue: blue > red + 60),
    ],
)
def test_real_ink_of_each_colour_is_outside_the_mask(data, name, is_ink):
    tissue = real_tissue(data / "pen" / f"{name}.png", 8)
    assert tissue.mask[is_ink(*np.moveaxis(tissue.rgb.astype(int), 2, 0))].mean() < 0.02
    assert tissue.mask.mean() > 0.3


@pytest.mark.parametrize(
    ("hematoxylin", "eosin"),
    [(0.03, 0.02), (1.2, 0.1), (0.7, 0), (0, 0.6)],
    ids=["faint", "dark", "blue", "pink"],
)
def test_any_strength_of_stain_is_tissue(hematoxylin, eosin):
    assert overlap(segmented(section(hematoxylin, eosin)).tissue, ERODED_DISC) > 0.95


@pytest.mark.parametrize(
    "light",
    [
        1.08,
        0.8,
        (1, 0.92, 0.98),
        (1, 0.97, 0.86),
        (0.94, 0.89, 0.66),
        (0.75, 0.88, 1),
        np.linspace((1, 1, 1), (0.92, 0.85, 0.92), 640),
    ],
    ids=["saturated", "dim", "pink", "yellow", "yellowed", "blue", "uneven"],
)
def test_the_colour_of_the_glass_does_not_matter(light):
    assert overlap(segmented(section(0.06, 0.04) * np.array(light)).tissue, ERODED_DISC) > 0.95


@pytest.mark.parametrize("padding", [0, 255])
def test_padding_is_neither_tissue_nor_glass_nor_artefact(padding):
    found = segmented(np.pad(section(0.06, 0.04), ((800, 800), (800, 800), (0, 0)), constant_values=padding))
    assert overlap(found.tissue, np.pad(ERODED_DISC, 200)) > 0.95
    assert tuple(found.glass_rgb) == GLASS
    assert not found.artefacts.any()


@pytest.mark.parametrize("ink", [(25, 25, 25), (30, 170, 130), (40, 90, 210), (230, 15, 20)])
def test_a_stroke_across_tissue_is_cut_out_unless_kept(ink):
    image = section().astype(float)
    image[:, 280:360] *= np.array(ink) / 255
    found = segmented(image)
    assert not found.tissue[:, 70:90].any()
    assert found.tissue[64, 40:60].all()
    assert found.artefacts[:, 72:88].mean() > 0.9
    assert segmented(image, keep_artefacts=True).tissue[:, 75:85].all()


@pytest.mark.parametrize("ink", [(20, 60, 190), (200, 30, 40), (150, 220, 200)])
def test_a_small_biopsy_inside_a_wide_circle_of_ink_is_kept(ink):
    image = np.pad(section(), ((600, 600), (600, 600), (0, 0)), "edge")
    cv2.circle(image, (920, 856), 650, ink, 200)
    assert overlap(segmented(image).tissue, np.pad(ERODED_DISC, 150)) > 0.95


@pytest.mark.parametrize("ink", [0.3, 0.55, (0.4, 0.3, 0.36)])
def test_thin_black_ink_over_tissue_is_cut_out(ink):
    image = section().astype(float)
    image[200:310, 200:440] *= ink
    found = segmented(image)
    assert not found.tissue[50:77, 50:110].any()
    assert found.tissue[30:42, 70:90].all()


@pytest.mark.parametrize("ink", [(0.95, 0.45, 0.45), (0.45, 0.45, 0.75), (0.45, 0.6, 0.9), (1, 0.7, 0.35)])
@pytest.mark.parametrize("stain", [0.03, 0.2], ids=["faint", "usual"])
def test_a_blurred_translucent_stroke_is_followed_from_glass_over_tissue(ink, stain):
    stroke = np.zeros((512, 640))
    stroke[200:310] = 1
    found = segmented(section(stain, stain) * np.power(ink, cv2.GaussianBlur(stroke, (0, 0), 4)[..., None]))
    assert not found.tissue[50:77].any()
    assert found.tissue[25:38, 70:90].all()


def test_a_dense_nodule_is_not_taken_for_ink():
    image = section(0.2, 0.3)
    image[disc(radius=90)] = stained((512, 640), 1.1, 0.3)[disc(radius=90)]
    assert overlap(segmented(image).tissue, ERODED_DISC) > 0.95


def test_pink_ink_on_glass_is_left_out_and_colloid_of_its_colour_is_not():
    image = section()
    image[100:400, 526:606] = image[disc(radius=120)] = (232, 108, 148)
    found = segmented(image)
    assert overlap(found.tissue, ERODED_DISC) > 0.95
    assert found.artefacts[30:95, 135:148].all()


@pytest.mark.parametrize(
    "density",
    [(0.012, 0.02, 0.008), (0.45, 0.34, 0.12), (0.1, 0.24, 0.23)],
    ids=["faded", "bluish", "browned"],
)
def test_a_slide_whose_stain_is_off_is_still_tissue(density):
    texture = np.log10(GLASS[1] / section(0.6, 0.4)[..., 1:2]) / 0.85
    assert overlap(segmented((GLASS * 10 ** -(texture * density)).round()).tissue, ERODED_DISC) > 0.9


def test_a_field_of_colloid_without_glass_is_tissue():
    image = stained((512, 640))
    image[disc()] = (225, 150, 195)
    assert segmented(image).tissue.all()


def test_small_holes_are_filled_and_large_ones_are_not():
    for radius, filled in (40, True), (110, False):
        image = section()
        image[disc(radius=radius)] = GLASS
        assert segmented(image).tissue[64, 80] == filled


def test_a_brown_stain_is_refused_until_its_vectors_are_given():
    image = section()
    image[disc(radius=170)] = stained((512, 640))[disc(radius=170)][:, :1] * [1.1, 0.8, 0.55]
    image[disc() & ~disc(radius=170)] = section(0.3, 0)[disc() & ~disc(radius=170)]
    with pytest.raises(UnfitImageError, match="not H&E"):
        segmented(image)
    assert overlap(segmented(image, stain_vectors=DAB).tissue, ERODED_DISC) > 0.95


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda image: image * 0 + GLASS + np.random.default_rng(0).normal(0, 3, image.shape), "blank"),
        (lambda image: image * 0 + 255, "blank"),
        (lambda image: image * 0, "dark background"),
        (lambda image: (245 - image) * [0, 0.2, 2], "fluorescence"),
        (lambda image: np.vstack([(245 - image) * [0.7, 0.1, 0.2], image[:99] * 0 + 255]), "fluorescence"),
        (lambda image: image[..., [1, 1, 1]], "greyscale"),
        (lambda image: np.where(disc(radius=18)[..., None], image, GLASS), "too small"),
        (lambda image: image[..., [1, 0, 1]], "not H&E"),
    ],
    ids=["glass", "white", "black", "fluorescence", "fluorescence-on-white", "grey", "speck", "green"],
)
def test_what_is_not_h_and_e_is_refused(change, cause):
    with pytest.raises(UnfitImageError, match=cause):
        segmented(change(section()))
