import csv
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from histomine.codebook_recode.names import read_names
from histomine.shared.palette import codeword_colours
from histomine_schemas.codebook import read_codebook
from histomine_schemas.codewords import STATISTICS, Naming, parse_feature
from histomine_schemas.label_map import read_label_map
from histomine_schemas.slide_features import read_slide_features
from tests.codebook.files import block, codebook_file, descriptor_file, feature_table, names_file, windows_of

CENTERS = np.eye(4)
PICTURE = ["0011", "2233", "3302"]


@pytest.fixture
def codebook(tmp_path):
    return codebook_file(tmp_path / "codebook.h5", CENTERS)


@pytest.fixture
def recode(cli, codebook, tmp_path):
    def run(rows, *arguments, picture=PICTURE, status=0):
        labels, coords = windows_of(picture)
        source = descriptor_file(tmp_path / "S.h5", CENTERS[labels], coords, tissue_area_mm2=6)
        names, output = names_file(tmp_path / "names.csv", codebook, rows), tmp_path / "S.parquet"
        arguments = [source, "--codebook", codebook, "-o", output, "--codewords", names, *arguments]
        finished = cli("codebook-recode", *arguments, status=status)
        return finished.stderr if status else output

    return run


def test_names_reach_the_features_the_map_and_the_geojson(recode, codebook, tmp_path):
    rows = ['C01,"\'=1+1, <b>größe</b>",,', "C02,fat,C03,", "C04,ink,,yes"]
    output = recode(rows, "--geojson", tmp_path / "S.geojson", "--map", tmp_path / "S.map.h5")
    titles = ["C01 =1+1, <b>größe</b>", "C03 fat"]
    assert read_slide_features(output).header.blocks["soft"] == [f"{title}_soft" for title in titles]
    text, colours = (tmp_path / "S.geojson").read_text(), codeword_colours(read_codebook(codebook).group)
    assert text.startswith('{"histomine":{"kind":"codeword_regions"}')
    assert [feature["properties"]["classification"] for feature in json.loads(text)["features"]] == [
        {"name": title, "color": list(colours[row])} for title, row in zip(titles, (0, 2), strict=True)
    ]
    label_map = read_label_map(tmp_path / "S.map.h5")
    assert label_map.header.naming.targets == [0, 2, 2, None]
    assert label_map.labels.tolist() == windows_of(PICTURE)[0].tolist()


def test_merged_codewords_are_one(recode):
    soft = block(recode(["C01,,,"]), "soft")
    expected = feature_table(recode(["C01,,,"], picture=["0011", "0033", "3300"]))[[0, 1, 3]]
    output = recode(["C03,,C01,"])
    np.testing.assert_allclose(feature_table(output), expected)
    np.testing.assert_allclose(block(output, "soft"), [soft[0] + soft[2], soft[1], soft[3]])


def test_a_dropped_codeword_leaves_every_feature(recode):
    with_ink = read_slide_features(recode(["C04,,,yes"]))
    clean = read_slide_features(recode(["C04,,,yes"], picture=["0011", "22..", "..02"]))
    assert with_ink.values == pytest.approx(clean.values)
    assert not any(name.startswith("C04") for name in with_ink.values)
    assert sum(with_ink.values[f"C0{number}_soft"] for number in (1, 2, 3)) == pytest.approx(1)
    assert with_ink.header.tissue_area_mm2 == pytest.approx(4)
    assert "only windows of dropped" in recode(["C04,,,yes"], picture=["33"], status=65)


def test_features_with_other_merges_are_of_another_family(recode, codebook):
    rows = ["C01,fat,,", "C01,,C02,", "C01,,,yes"]
    named, merged, dropped = (read_slide_features(recode([row])).header.family_id for row in rows)
    assert named == read_codebook(codebook).header.codebook_id
    assert len({named, merged, dropped}) == 3


@pytest.mark.parametrize(
    ("rows", "targets"),
    [
        (["C01,,C02,", "C02,,C03,"], [2, 2, 2, 3]),
        (["C01,,C03,", "C03,,C02,", "C02,,C03,", "C04,,C04,"], [1, 1, 1, 3]),
        (["C01,,C02,", "C02,,C03,TRUE"], [None, None, 2, 3]),
    ],
)
def test_chains_and_rings_of_merges(codebook, tmp_path, rows, targets):
    assert (
        read_names(names_file(tmp_path / "n.csv", codebook, rows), read_codebook(codebook)).targets == targets
    )


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("order", [1, -1])
def test_the_file_as_a_spreadsheet_saves_it(codebook, tmp_path, delimiter, quoting, order):
    book = read_codebook(codebook)
    rows = [
        ["My names", "", "", "", "", ""],
        ["Codeword", "Name ", "Codebook_ID", "notes", "Merge into", "drop"],
        ["c1", "fat;\u00a0loose, pale ", book.header.codebook_id, "a\nb", "", "FALSE"],
        [""] * 6,
        ["C02", "", book.header.codebook_id, "", "C01", ""],
        ["neural_C09", "of the study's other codebook", "0123456789abcdef", "", "", "yes"],
    ]
    with (tmp_path / "n.csv").open("w", encoding="utf-8-sig", newline="") as stream:
        csv.writer(stream, delimiter=delimiter, quoting=quoting).writerows(row[::order] for row in rows)
    expected = Naming(names=["fat; loose, pale", "", "", ""], targets=[0, 0, 2, 3])
    assert read_names(tmp_path / "n.csv", book) == expected


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (["C05,,,"], "line 2: `C05` is no codeword"),
        (["C01,,fat,"], "`fat` is no codeword"),
        (["C01,a,,", "C1,b,,"], "line 3 repeats C01"),
        (["C01,,,maybe"], "`drop` is `maybe`"),
        (["C01,fat, loose,,,x"], "more cells"),
        (['C01,"fat,,', "C02,,,yes"], "not CSV"),
        (["C01,\x1b[2J,,"], "unfit name"),
        (["C01,a,,\n0123456789abcdef,C02,b,,"], "line 3 is for another codebook"),
        ([f"C0{number},,,yes" for number in range(1, 5)], "drops every"),
        ([], "no row for this codebook"),
    ],
)
def test_unfit_names_are_refused(recode, tmp_path, rows, cause):
    assert cause in recode(rows, status=65)
    assert not (tmp_path / "S.parquet").exists()


@given(
    st.from_regex(r"[ -~]*[!-~]", fullmatch=True), st.sampled_from(STATISTICS), st.sampled_from([None, "C01"])
)
def test_no_name_hides_its_codeword(name, statistic, prefix):
    title = Naming(names=["", name], targets=[0, 1]).titles(prefix)[1]
    assert parse_feature(f"{title}_{statistic}") == (prefix, 1, title, statistic)
