"""Small files that would take the machine's memory or time are refused before they are parsed."""

import gzip
import zipfile

import openpyxl
import pytest

from histomine.shared.tables import sources
from histomine_schemas.errors import InputError
from tests.tables.studies import join

TABLE = "id,time,event\nA,1,1\nB,2,0\n"


@pytest.mark.parametrize(
    ("filler", "times", "cause"),
    [
        ("\n", 10**7, "1,000 lines"),
        ("a", 3 * 10**7, "characters in a line"),
        ("1,", 40_000, "30,000 columns"),
        ("1," * 25_000 + "\n", 900, "20,000,000 cells"),
        (" " * 10**6 + "\n", 60, "unpacked bytes"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_gzip_past_a_limit_is_refused(tmp_path, monkeypatch, filler, times, cause):
    monkeypatch.setattr(sources, "MAX_LINES", 1000)
    with pytest.raises(InputError, match=cause):
        join(tmp_path, clinical=gzip.compress((TABLE + filler * times).encode(), 1))


def test_a_far_value_in_a_workbook_is_refused_and_a_far_format_is_harmless(tmp_path):
    book = openpyxl.Workbook()
    for line in TABLE.split():
        book.active.append(line.split(","))
    book.active["BZ1048576"].number_format = "0.00"
    book.save(path := tmp_path / "book.xlsx")
    assert join(None, clinical=path)[0].patients == ["A", "B"]
    book.active["BZ1048576"] = "x"
    book.save(path)
    with pytest.raises(InputError, match="stray cell: 10 values reach to row 1048576 and column 78"):
        join(None, clinical=path)


def ods(path, last_cell):
    def row(cells, repeats=1):
        return f'<table:table-row table:number-rows-repeated="{repeats}">{cells}</table:table-row>'

    value = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'.format
    gap = '<table:table-cell table:number-columns-repeated="77"/>'
    rows = [row("".join(map(value, line.split(",")))) for line in TABLE.split()]
    rows += [row(gap, 1_000_000), row(gap + (value(last_cell) if last_cell else ""))]
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="S">{"".join(rows)}</table:table>')
    return path


def test_a_far_value_in_an_open_document_is_refused(tmp_path):
    assert join(None, clinical=ods(tmp_path / "a.ods", ""))[0].patients == ["A", "B"]
    with pytest.raises(InputError, match="row 1000004 and column 78"):
        join(None, clinical=ods(tmp_path / "b.ods", "x"))


def test_one_very_long_line_among_many_is_refused_before_it_is_parsed(tmp_path):
    expression = "id,TP53\n" + "A,1\n" * 2000 + "x," * 90_000
    with pytest.raises(InputError, match="line 2002 has 90,001 cells"):
        join(tmp_path, expression=expression)
