"""Tables, search, downloads, paper and small screens."""

import re
import shutil
import subprocess

import pytest
from playwright.sync_api import expect

from histomine.cohort_report import budget, tables
from tests.cohort_report.study import GENES, SLIDE


def search(page, text):
    page.get_by_role("searchbox").fill(text)
    page.evaluate("search()")
    return page.locator("#hits")


def test_a_table_sorts_by_number_over_all_its_rows(page):
    table = page.locator("#table-cox")
    heading = table.get_by_role("button", name="Hazard ratio")

    def column():
        return [float(text) for text in table.locator("td:nth-child(3)").all_text_contents() if text != "–"]

    heading.click()
    ascending = column()
    heading.click()
    assert ascending == sorted(ascending)
    assert column() == sorted(column(), reverse=True)
    assert ascending[0] < 1 < column()[0]
    table.get_by_role("button", name="Show more").click()
    assert len(column()) > len(ascending)


def test_one_search_finds_genes_as_text_features_in_the_pages_words_and_patients(page):
    for gene in (GENES[0], GENES[1], "遺伝子"):
        assert any(cell.startswith(gene) for cell in search(page, gene).locator("td").all_text_contents())
    assert "C02_freq share of tissue" in search(page, "c02 share of tissue").locator("td").all_text_contents()
    assert "Nothing on this page matches" in search(page, "zebrafish").inner_text()
    search(page, "G7").locator("h3", has_text="Each variable alone").get_by_role("button").click()
    assert page.locator("#table-cox td:first-child").all_text_contents() == ["G7"]
    search(page, "s07").locator(".links").get_by_role("button", name="S07").first.click()
    expect(page.get_by_label("Slide", exact=True)).to_have_value("S07")


def test_the_search_and_the_download_say_when_a_table_is_cut(page, part, report, monkeypatch):
    monkeypatch.setattr(budget, "TABLE_CELLS", 100)
    monkeypatch.setattr(tables, "_FEWEST_ROWS", 20)
    report(folder := part("survival"))
    page.goto((folder / "report.html").as_uri())
    assert "Each variable alone. The page has the first 20 rows of" in search(page, "zebrafish").inner_text()
    assert page.locator("#table-cox .file").get_attribute("data-file") == "cox.first-20-rows.csv"


def test_markup_in_an_id_stays_text_and_every_picture_loads(page):
    assert SLIDE in page.locator("#figure-slides .thumb b").all_text_contents()
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")


def test_a_page_sent_alone_gives_the_same_files_as_its_folder(page, results):
    for name in ("cox.csv", "patient-scores.csv", "kaplan-meier.svg", "codewords.svg", "methods.txt"):
        with page.expect_download() as download:
            page.get_by_label(f"Download {name}").click()
        assert download.value.suggested_filename == name
        assert download.value.path().read_bytes() == (results / "report" / name).read_bytes()
    assert page.evaluate("[...document.links].every(link => document.getElementById(link.hash.slice(1)))")


def test_the_findings_fit_the_first_screen_and_nothing_is_cut_off_at_any_width(page):
    assert page.evaluate("document.querySelector('.findings').getBoundingClientRect().bottom + scrollY") < 800
    for width in (1280, 768, 375):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate(
            "all('nav a, #search').every(each => each.getBoundingClientRect().right <= innerWidth)"
        )


def test_on_paper_every_title_is_on_one_line_and_every_table_has_rows(page, tmp_path):
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext (Poppler) is not installed")
    page.pdf(path=tmp_path / "report.pdf", format="A4")
    done = subprocess.run(
        ["pdftotext", "-layout", tmp_path / "report.pdf", "-"], capture_output=True, check=True
    )
    lines = [re.sub(r"\s", "", line) for line in done.stdout.decode().splitlines()]
    for title in page.locator("figcaption h3").all_text_contents():
        assert any(title.replace(" ", "") in line for line in lines), title
    folded = page.locator(".folded")
    assert folded.count() > 5
    for table in folded.all():
        numbers = table.locator("tbody tr").first.locator("td.number").all_text_contents()
        assert any(all(number in line for number in numbers) for line in lines), table.get_attribute("id")
