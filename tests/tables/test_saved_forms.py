"""A table saved in another way gives the same result, or a refusal that names the cause."""

import gzip
import math
import tarfile
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from histomine.shared.tables import matrix
from histomine.shared.tables.account import Account
from histomine.shared.tables.cells import kept_apart, readings, typed_text
from histomine.shared.tables.options import TableOptions
from histomine_schemas.errors import InputError, UsageError
from tests.tables.studies import join, save

ROWS = [
    ["patient_id", "os_days", "os_event", "size", "depth"],
    ["007", "1234", "1", "1.125", "-2.5"],
    ["08", "250.5", "0", "2", ""],
    ["9", "0", "1", "3.25", "1234.75"],
]
IDS = ["007", "08", "9"]
SIZE_AND_DEPTH = [[1.125, -2.5], [2, math.nan], [3.25, 1234.75]]


def text(rows=ROWS, delimiter=",", end="\n", cell=str):
    return "".join(delimiter.join(map(cell, row)) + end for row in rows)


def european(cell):
    return cell.replace(".", ",").replace("1234", "1.234")


FORMS = {
    "clean": text(),
    "bom and crlf": "\ufeff" + text(end="\r\n"),
    "old mac": text(end="\r"),
    "no last line end": text().rstrip(),
    "tabs": text(delimiter="\t"),
    "semicolons": text(delimiter=";"),
    "decimal commas": text(delimiter=";", cell=european),
    "quoted decimal commas": text(cell=lambda cell: f'"{cell.replace(".", ",")}"'),
    "thousands commas": text().replace("1234.75", '"1,234.75"').replace("1234", '"1,234"'),
    "thousands spaces": text(delimiter=";", cell=european).replace("1.234", "1\u00a0234"),
    "typographic minus": text().replace("-", "−"),
    "all quoted": text(cell=lambda cell: f'"{cell}"'),
    "spaces": text(delimiter=" , "),
    "title and empty rows": "Study of 2024,,,,\n,,,,\n" + text(end="\n\n") + ",,,,\n",
    "group names": "Who,Outcome,,,\n" + text(),
    "comments": "# made by hand, twice\n" + text() + "# the end\n",
    "cbioportal": text([["#a", *"bcde"], ["#STRING", *["NUMBER"] * 4], ["#1", *"1111"], *ROWS], "\t"),
    "commented header": "# " + text(),
    "excel hint": "sep=;\n" + text(delimiter=";"),
    "trailing separator": text(end=",\n"),
    "trailing separator below the header": text(ROWS[:1]) + text(ROWS[1:], end=",\n"),
    "totals": text([*ROWS, ["Total", "1484.5", "2", "6.375", "1232.25"]]),
    "r row names": text([ROWS[0][1:], *ROWS[1:]], "\t"),
    "r row numbers": text([ROWS[0], *([str(number), *row] for number, row in enumerate(ROWS[1:], 1))], "\t"),
    "pandas index": text([["", *ROWS[0]], *([str(number), *row] for number, row in enumerate(ROWS[1:]))]),
    "id last": text([[*row[1:], row[0]] for row in ROWS]),
    "missing marker": text().replace("2,\n", "2,[Not Available]\n"),
    "accountant's minus": text().replace("-2.5", "(2.5)"),
    "cell of two lines": text(
        [[*row, note] for row, note in zip(ROWS, ["note", '"a,\n\nb"', "c", "d"], strict=True)]
    ),
    "gzip": gzip.compress(text().encode()),
}


def read_numbers(path, **options):
    def is_label(name):
        return name in ROWS[0][:3]

    return matrix.read_matrix(path, is_label, TableOptions(**options), Account())


def assert_read_as_clean(path, **options):
    clinical = join(None, clinical=path, patients=IDS, **options)[0].clinical
    assert clinical.endpoints[0].by_patient == {"007": (1234, True), "08": (250.5, False), "9": (0, True)}
    columns = dict(zip(clinical.names, zip(*clinical.rows.values(), strict=True), strict=True))
    assert (columns["size"], columns["depth"]) == (("1.125", "2", "3.25"), ("-2.5", "", "1234.75"))
    numbers = read_numbers(path, **options)
    assert numbers.names == ["size", "depth"]
    assert IDS in [column.cells for column in numbers.labels]
    np.testing.assert_array_equal(numbers.values, SIZE_AND_DEPTH)


@pytest.mark.parametrize("form", FORMS)
def test_text_forms_read_as_the_clean_file(tmp_path, form):
    assert_read_as_clean(save(tmp_path / "table.xls", FORMS[form]))


def frame():
    return pd.DataFrame(ROWS[1:], columns=ROWS[0]).set_index("patient_id").apply(pd.to_numeric)


@pytest.mark.parametrize("kind", ["index", "column", "text"])
def test_parquet_reads_as_the_clean_file(tmp_path, kind):
    stored = {
        "index": frame().astype({"size": "float16"}),
        "column": frame().reset_index(),
        "text": pd.DataFrame(ROWS[1:], columns=ROWS[0]),
    }
    stored[kind].to_parquet(tmp_path / "table.parquet")
    assert_read_as_clean(tmp_path / "table.parquet")


@pytest.mark.parametrize("version", [114, 118])
def test_stata_reads_as_the_clean_file(tmp_path, version):
    frame().to_stata(tmp_path / "table.dta", version=version)
    assert_read_as_clean(tmp_path / "table.dta")


def test_a_zip_of_one_table_is_read_and_one_of_several_is_refused(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "table.zip", "w") as archive:
        archive.writestr("study/table.csv", text())
        archive.writestr("__MACOSX/study/._table.csv", "x")
    assert_read_as_clean(path)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("other.csv", text())
    with pytest.raises(InputError, match=r"zip archive of study/table\.csv and other\.csv; unpack"):
        read_numbers(path)


def test_a_workbook_is_read_from_its_first_table_or_the_named_sheet(tmp_path):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"Read me": ["first"]}).to_excel(book, sheet_name="Notes", index=False)
        frame().to_excel(book, sheet_name="Data", startrow=2, startcol=1)
        frame().assign(os_days=5).to_excel(book, sheet_name="Old")
    assert_read_as_clean(path)
    assert "worksheet `Data`" in join(None, clinical=path, patients=IDS)[1].choices[0]
    assert join(None, clinical=path, patients=IDS, clinical_sheet="old")[0].clinical.endpoints[0].by_patient[
        "9"
    ] == (
        5,
        True,
    )
    with pytest.raises(InputError, match="choose among Notes, Data and Old"):
        join(None, clinical=path, patients=IDS, clinical_sheet="New")


def test_a_typed_number_beside_decimal_comma_text_has_no_thousands(tmp_path):
    book = openpyxl.Workbook()
    for row in (["id", "size"], ["A", 1.234], ["B", "2,5"]):
        book.active.append(row)
    book.save(tmp_path / "book.xlsx")
    assert read_numbers(tmp_path / "book.xlsx").values.ravel().tolist() == [1.234, 2.5]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings_are_refused_until_stated(tmp_path, encoding):
    path = save(tmp_path / "table.csv", ("Étude\n" + text()).encode(encoding))
    with pytest.raises(InputError, match="--encoding"):
        read_numbers(path)
    with pytest.raises(UsageError, match="not a known"):
        read_numbers(path, encoding="klingon")
    assert_read_as_clean(path, encoding=encoding)


def test_a_number_with_two_readings_is_refused_until_the_mark_is_stated(tmp_path):
    path = save(tmp_path / "table.csv", "id;count\nA;987\nB;1.234\n")
    with pytest.raises(
        InputError, match=r"line 3, column `count`: `1\.234` could be 1\.234 or 1234.*--decimal"
    ):
        read_numbers(path)
    assert read_numbers(path, decimal="comma").values[1] == 1234
    assert read_numbers(path, decimal="point").values[1] == 1.234


def test_three_fixed_decimals_are_not_thousands(tmp_path):
    path = save(tmp_path / "table.tsv", "id\ta\tb\nA\t5.125\t7.000\nB\t11.250\tNA\n")
    np.testing.assert_array_equal(read_numbers(path).values, [[5.125, 7], [11.25, math.nan]])


def test_decimals_that_begin_far_down_are_read(tmp_path):
    path = save(tmp_path / "table.tsv", "id\ta\n" + "A\t0\n" * 100 + "B\t1,234\nC\t0,5\n")
    assert read_numbers(path).values[-2:].ravel().tolist() == [1.234, 0.5]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no rows of data"),
        ("id,a,b\n", "no rows of data"),
        ("A,1.5,2.5\nB,2.5,3.5\n", "add a header row"),
        ("id,a,b\nA,1,2\nB,1,2,3\nC,1\nD,1,2\n", "line 3 has 4 cells, and the header has 3"),
        ("id,a,b\nA,1,2\nB,1,2\nC,1", "line 4 has 2 cells"),
        ("id,a,b\nA,1,5,2\nB,2,5,3\n", "line 2 has 4 cells"),
        ("id,a,b\nA,1,2\nB,about 1,2\nC,1,2\n", "line 3, column `a`: `about 1` is not a number"),
        ('id,a,b\nA,1,2\n"B,1,2\nC,1,2\n', "stray or unclosed quote"),
        ("id,a\nA,x\nB,y\n", "no column of numbers"),
        (gzip.compress(text().encode(), mtime=0)[:-12], "truncated, damaged or locked"),
        (b"PK\x03\x04 cut short", "damaged or locked workbook"),
        (b"PAR1 cut short", "not Parquet"),
        ('[{"id": "A"}]', "is a JSON file"),
        (gzip.compress(tarfile.TarInfo("clinical.tsv").tobuf(), mtime=0), "is a tar archive; unpack"),
        (b"$FL2@(#) IBM SPSS", "is an SPSS file"),
        ('id,note,a\nA,"x\ny",1\nB,z,2\nC,z,?!\n', "line 5, column `a`"),
        (b"\x89HDF\r\n", "HDF5 file, not a table"),
    ],
)
def test_a_broken_table_is_refused_with_its_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read_numbers(save(tmp_path / "table.csv", content))


@given(
    values=st.lists(st.tuples(*[st.floats(-1e300, 1e300) | st.just(math.nan)] * 3), min_size=1, max_size=9),
    delimiter=st.sampled_from(",;\t|"),
)
def test_any_numbers_survive_text(tmp_path_factory, values, delimiter):
    rows = [["id", "a", "b", "c"], *(["x", *map(repr, row)] for row in values)]
    path = save(tmp_path_factory.getbasetemp() / "numbers.txt", text(rows, delimiter))
    np.testing.assert_allclose(read_numbers(path, decimal="point").values, values, rtol=1e-12, atol=1e-300)


@given(st.text('ab1,;\t"#.\n -\0', max_size=40))
def test_no_text_crashes_the_readers(tmp_path_factory, content):
    path = save(tmp_path_factory.getbasetemp() / "noise.txt", content)
    try:
        numbers = read_numbers(path)
        assert numbers.values.shape == (len(numbers.labels[0].cells), len(numbers.names))
        join(None, clinical=path, patients=["a"], no_outcome=True)
    except InputError as error:
        assert error.path == path


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_a_typed_number_has_one_reading(value):
    assert set(readings(typed_text(value)).values()) == {value}


@given(st.lists(st.sampled_from(["a", "a#1", "a#2", "b", "a#1#1"])))
def test_names_kept_apart_are_unique_and_single_ones_unchanged(names):
    unique = kept_apart(names)
    assert len(set(unique)) == len(names)
    assert all((new == old) == (names.count(old) == 1) for new, old in zip(unique, names, strict=True))
