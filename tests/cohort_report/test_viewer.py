"""Looking at the tissue, and naming it."""

import base64
import csv
import io

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from histomine.cohort_report import budget
from histomine_schemas.label_map import read_label_map
from tests.cohort_report.study import BLUE, RED, SLIDE, run

ORIGIN, WINDOW = (1000, 3100), 256
NAME = '=<b>"dense", tumour'


def settled(page):
    page.wait_for_function("viewer.cells && viewer.pictures.every(({ image }) => image.complete)")
    page.evaluate("viewer.showLayer().then(() => new Promise(requestAnimationFrame))")


def colours_by_codeword(page, results, stem):
    """The colours that the viewer shows at the middle of the windows, for blue and for red tissue."""
    settled(page)
    x, y, scale, png = page.evaluate("[...viewer.slidePoint(0, 0), viewer.scale, viewer.canvas.toDataURL()]")
    screen = np.asarray(Image.open(io.BytesIO(base64.b64decode(png.partition(",")[2]))))[..., :3].astype(int)
    cells = read_label_map(results / "slides" / f"{stem}.map.h5")
    across, down = ((cells.coords - ORIGIN + WINDOW / 2 - (x, y)) * scale).astype(int).T
    return [screen[down, across][cells.labels == row] for row in (0, 1)]


def test_a_patient_in_a_table_opens_with_one_codeword_or_the_risk_drawn_where_it_lies(page, results):
    page.locator("#table-slides").get_by_role("button", name="S08").last.click()
    expect(page.locator("#viewer .status")).to_contain_text("Held-out image score")
    blue, red = colours_by_codeword(page, results, "08")
    assert max(np.abs(blue - BLUE).max(), np.abs(red - RED).max()) < 45
    page.get_by_label("Overlay", exact=True).select_option(label="C02")
    blue, red = colours_by_codeword(page, results, "08")
    assert np.abs(red - RED).max() < 45
    assert blue.min() > 170
    page.get_by_label("Strength").fill("1")
    page.get_by_label("Overlay", exact=True).select_option(label="Risk by window")
    blue, red = colours_by_codeword(page, results, "08")
    assert np.mean(red[:, 0] > red[:, 2]) > 0.8
    assert np.mean(blue[:, 0] < blue[:, 2]) > 0.8


def test_zoom_keeps_the_point_under_the_mouse_and_the_scale_bar_stays_true(page):
    page.locator("#figure-slides .thumb").first.click()
    expect(page.get_by_label("Slide", exact=True)).to_have_value(SLIDE)
    box = page.locator("#viewer canvas").bounding_box()

    def state():
        settled(page)
        point, scale = page.evaluate("[viewer.slidePoint(500, 300), viewer.scale]")
        bar = page.locator("[data-part=bar]")
        length, unit = bar.inner_text().split()
        um = float(length) * {"µm": 1, "mm": 1000}[unit]
        assert bar.bounding_box()["width"] / scale * 0.5 == pytest.approx(um, rel=0.01)
        return np.array(point), scale

    point, scale = state()
    page.mouse.move(box["x"] + 500, box["y"] + 300)
    page.mouse.wheel(0, -600)
    page.wait_for_function(f"viewer.scale > {scale}")
    assert state() == (pytest.approx(point, abs=3), pytest.approx(4 * scale))
    page.mouse.down()
    page.mouse.move(box["x"] + 400, box["y"] + 300)
    page.mouse.up()
    assert state()[0] == pytest.approx(point + np.array([100 / (4 * scale), 0]), abs=3)


def test_the_folder_sharpens_the_slide_and_the_page_says_when_it_is_absent(page, results):
    page.locator(".ranking g").last.click()
    expect(page.locator("#viewer .status")).to_contain_text("Sharper with the report's folder")
    page.goto((results / "report.html").as_uri())
    page.locator("#figure-slides .thumb").nth(5).click()
    page.wait_for_function("viewer.pictures.length === 3")
    assert page.evaluate("viewer.pictures.slice(1).map(({ box }) => box)") == [
        [0, 0, 2048, 2048],
        [2048, 0, 512, 2048],
    ]


def test_a_gallery_is_of_different_patients_and_leads_to_the_place_on_the_slide(page, results):
    card = page.locator("#card-C02")
    card.get_by_role("button", name="Enlarge").click()
    slides = card.locator(".examples span").all_text_contents()
    assert len(set(slides)) == len(slides) == 16
    assert card.locator("img").first.evaluate("image => image.naturalWidth") == 512
    for words in ("cut at 0.5 µm/px", "Overall survival hazard ratio", "of 2 sites"):
        assert words in " ".join(card.inner_text().split())
    card.locator(".examples button").first.click()
    settled(page)
    cells = read_label_map(results / "slides" / f"{slides[0][1:]}.map.h5")
    middle = cells.coords[cells.labels == 1][0] - ORIGIN + WINDOW / 2
    assert page.evaluate("[viewer.x, viewer.y]") == pytest.approx(middle)


def test_a_page_on_a_small_budget_keeps_to_it_and_the_folder_has_the_rest(page, part, report, monkeypatch):
    monkeypatch.setattr(budget, "GALLERY_BYTES", 20_000)
    report(folder := part("codebook.h5", "slides/[23]?.*"))
    page.goto((folder / "report.html").as_uri())
    assert page.evaluate("all('.card img').reduce((sum, image) => sum + image.src.length, 0)") < 20_000 * 1.4
    page.locator("#card-C01").get_by_role("button", name="Enlarge").click()
    page.wait_for_function("all('#card-C01 img').filter(image => image.naturalWidth === 512).length === 16")


def saved_names(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Save codewords.csv").click()
    return download.value.path()


def test_names_outlast_a_reload_and_reach_the_next_report(page, part, report):
    page.get_by_label("Name of C02").fill(NAME)
    page.locator("#card-C01").get_by_label("Artefact").check()
    page.reload()
    names, folder = saved_names(page), part("codebook.h5", "slides/2[01].*")
    assert not any(row[2].startswith("=") for row in csv.reader(names.read_text("utf-8-sig").splitlines()))
    for stem in (folder / "slides" / "20", folder / "slides" / "21"):
        outputs = "-o", f"{stem}.features.parquet", "--map", f"{stem}.map.h5"
        run(
            "codebook-recode",
            f"{stem}.desc.h5",
            "--codebook",
            folder / "codebook.h5",
            "--codewords",
            names,
            *outputs,
        )
    words = report(folder)
    assert f"C02 {NAME}" in words
    assert "the findings need a new cohort" in words
    page.goto((folder / "report.html").as_uri())
    expect(page.get_by_label("Name of C02")).to_have_value(NAME)
    expect(page.locator("#card-C01").get_by_label("Artefact")).to_be_checked()


def test_a_merged_codeword_takes_the_others_colour_and_no_ring_can_be_made(page):
    page.locator("#card-C01").get_by_label("Merge into").select_option("C02")
    assert page.locator("#card-C02 option").all_text_contents() == ["none"]
    assert len(set(page.evaluate("all('.card').map(card => card.style.getPropertyValue('--key'))"))) == 1
    rows = list(csv.DictReader(saved_names(page).read_text("utf-8-sig").splitlines()))
    assert [row["merge_into"] for row in rows] == ["C02", ""]


def test_hidden_outcomes_stay_hidden_in_the_cards_the_search_the_viewer_and_after_a_reload(page):
    page.get_by_role("button", name="Hide outcomes").click()
    page.reload()
    page.get_by_role("searchbox").fill("S0")
    page.evaluate("search(); viewer.open(DATA.slides[3])")
    shown = page.locator("body").inner_text().lower()
    assert "c02" in shown
    for word in ("hazard", "risk", "score", "survival", "event"):
        assert word not in shown
