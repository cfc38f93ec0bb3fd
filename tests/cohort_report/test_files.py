import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas import DataFrame

from histomine.cohort_report import slide_records
from histomine.cohort_report.blocks import Table
from histomine.cohort_report.side_folder import write_side_folder
from histomine.cohort_report.tables import rows_that_fit, to_csv
from histomine.cohort_report.wording import interval, number, p_is, ratio


def read_csv(content):
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def test_a_formula_stays_text_in_the_csv(results):
    first_column = {row[0] for row in read_csv((results / "report" / "cox.csv").read_bytes())}
    assert {"'=1+1", "'@SUM(A1)"} <= first_column


@given(st.text('=+-@ \t\r\n,"a遺', min_size=1), st.floats(allow_infinity=False))
def test_csv_text_is_inert_and_numbers_are_exact(text, value):
    _, (name, written) = read_csv(to_csv(Table("t", "", "", {"name": [text], "value": np.array([value])})))
    assert name in (text, f"'{text}")
    assert not name.lstrip().startswith(tuple("=+-@"))
    assert written == "" if np.isnan(value) else float(written) == value


@given(st.floats(1e-4, 1) | st.floats(0.049, 0.051))
def test_rounding_never_carries_a_p_across_the_level(p):
    assert (float(p_is(p).split()[-1]) < 0.05) == (p < 0.05)


@given(st.floats(-1e12, 1e12, allow_subnormal=False))
def test_a_shown_number_reads_back_close(value):
    assert float(number(value).replace(",", "")) == pytest.approx(value, rel=0.05)


def test_only_the_reports_own_unedited_files_are_replaced_or_removed(tmp_path):
    (tmp_path / "slides.csv").write_text("the user's sheet")
    first = {"slides.csv": b"1", "edited.svg": b"1", "dropped.svg": b"1", "kept.svg": b"1"}
    assert write_side_folder(tmp_path, first)["slides.csv"] == "slides.2.csv"
    (tmp_path / "edited.svg").write_text("retouched")
    write_side_folder(tmp_path, {"slides.csv": b"2", "kept.svg": b"2"})
    assert {path.name: path.read_text() for path in tmp_path.glob("[!.]*")} == {
        "slides.csv": "the user's sheet",
        "slides.2.csv": "2",
        "edited.svg": "retouched",
        "kept.svg": "2",
    }


def test_the_page_is_the_same_on_two_processes_and_from_links_elsewhere(part, report, tmp_path, monkeypatch):
    folder, links = part("codebook.h5", "slides/[23]?.*"), tmp_path / "links"
    for path in set(folder.rglob("*.*")) - set(folder.rglob("*.desc.h5")):
        (link := links / path.relative_to(folder)).parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(path)
    report(folder)
    monkeypatch.setattr(slide_records, "_SLIDES_PER_PROCESS", 10)
    report(links, "--threads", 2)
    assert (links / "report.html").read_bytes() == (folder / "report.html").read_bytes()
    assert b'<meta name="generator" content="histomine ' in (links / "report.html").read_bytes()[:1000]


@given(st.lists(st.tuples(st.integers(1, 40_000), st.integers(1, 12)), min_size=1, max_size=6))
def test_tables_are_cut_no_more_than_the_page_needs(shapes):
    tables = [Table("t", "", "", DataFrame(np.empty(shape, bool))) for shape in shapes]

    def cells(most):
        return sum(min(rows, most, 30_000) * columns for rows, columns in shapes)

    most = rows_that_fit(tables, 200_000)
    assert cells(most) <= 200_000
    assert cells(most) == cells(30_000) or cells(most + 1000) > 200_000


@given(st.floats(0.9, 1.1).filter(lambda value: abs(value - 1) > 1e-4))
def test_rounding_never_puts_a_hazard_ratio_on_one(value):
    assert np.sign(float(ratio(value)) - 1) == np.sign(value - 1)


def test_an_interval_that_just_clears_no_effect_shows_it():
    assert interval(0.68, 0.504, 0.82) == "0.68 (0.504 to 0.82)"
