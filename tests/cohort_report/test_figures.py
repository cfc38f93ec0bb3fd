import base64
import io
import json
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from histomine.cohort_report.pictures import GLASS, Frame, label_image
from histomine.cohort_report.plots.style import BLUE as CHART_BLUE
from histomine.cohort_report.plots.style import VERMILION
from histomine_schemas.codebook import Codebook, KCurve, read_codebook, write_codebook
from histomine_schemas.label_map import LabelMap, LabelMapHeader
from histomine_schemas.parquet import read_table
from histomine_schemas.survival_tables import ScoresHeader
from tests.cohort_report.study import BLUE, GENES, MADE_BY, RED


def texts(path):
    return [node.text for node in ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")]


def tiles(path):
    found = re.findall(r"base64,([^\"]+)", path.read_text())
    return [np.asarray(Image.open(io.BytesIO(base64.b64decode(each)))).astype(int) for each in found]


def share_of(colour, pixels):
    return np.mean(np.abs(pixels - colour).max(axis=-1) < 45)


def rewrite_codebook(folder, **changes):
    old = read_codebook(folder / "codebook.h5")
    header = old.header.model_copy(update=changes)
    write_codebook(folder / "codebook.h5", Codebook(header, old.centers, old.group, old.share, old.linkage))


def test_every_download_is_a_file_and_every_figure_is_well_formed(results):
    linked = set(re.findall(r'data-file="([^"]+)"', (results / "report.html").read_text()))
    figures = (
        "kaplan-meier horizon forest-scores ward-tree codewords prognostic-regions heat-map cca-loadings"
    )
    assert linked >= {f"{name}.svg" for name in [*figures.split(), "conditional-genes", "slides"]}
    assert linked <= {path.name for path in (results / "report").iterdir()}
    assert all(texts(path) for path in (results / "report").glob("*.svg"))


def test_dollars_and_other_scripts_stay_text_in_a_chart(results):
    assert {GENES[1], "遺伝子"} <= set(texts(results / "report" / "heat-map.svg"))


def test_the_endpoint_is_on_the_axes(results):
    for name in ("kaplan-meier", "kaplan-meier-image", "horizon"):
        assert "Overall survival" in texts(results / "report" / f"{name}.svg")


def test_numbers_at_risk_count_the_patients(results):
    scores = read_table(results / "survival" / "scores.parquet", ScoresHeader)[1]
    shown = texts(results / "report" / "kaplan-meier-image.svg")
    years = [float(text) for text in shown[: shown.index("Years")]]
    assert len(years) > 2
    for label, group in (("Low", ~scores["image_high"]), ("High", scores["image_high"])):
        row = shown[shown.index(label) - len(years) : shown.index(label)]
        assert row == [str(np.sum(scores["time"][group] >= 12 * year)) for year in years]


@pytest.mark.parametrize("exemplars", ["own", "of another study with the same ids"])
def test_without_gallery_files_the_prep_files_show_each_codewords_own_tissue(part, report, exemplars):
    folder = part("codebook.h5", "slides/[015]?.*")
    if exemplars != "own":
        rewrite_codebook(folder, exemplars=read_codebook(folder / "codebook.h5").header.exemplars[::-1])
    report(folder)
    pale, dense = tiles(folder / "report" / "codewords.svg")
    assert share_of(BLUE, pale) > 0.9
    assert share_of(RED, dense) > 0.9


def test_only_the_prognostic_codewords_keep_their_colour(part, report):
    folder = part("codebook.h5", "cohort.h5", "survival", "slides/[05]?.*")
    summary = folder / "survival" / "summary.json"
    only_red = {"explanation": None, "features": [{"feature": "C02_freq", "sign": 1}]}
    summary.write_text(json.dumps(json.loads(summary.read_text()) | only_red))
    report(folder)
    regions = tiles(folder / "report" / "prognostic-regions.svg")
    red = [share_of(RED, region) for region in regions]
    assert min(red[:3]) > 0.4 > 0.25 > max(red[3:])
    assert max(share_of(BLUE, region) for region in regions) == 0


def test_the_k_curve_marks_the_chosen_size(part, report):
    folder = part("codebook.h5")
    rewrite_codebook(folder, k_curve=KCurve(criterion="psi", k=[2, 3, 4], score=[3, 2, 1], inertia=[3, 2, 1]))
    assert "chosen between 2 and 4 by the criterion Ψ" in report(folder, charts=True)
    assert "K = 2" in texts(folder / "report" / "k-curve.svg")


@given(seed=st.integers(0, 1000), zoom=st.integers(1, 5), size=st.integers(8, 300))
def test_a_label_image_is_the_grid_enlarged(seed, zoom, size):
    grid = np.random.default_rng(seed).integers(GLASS, 4, (5, 7)).astype(np.int16)
    rows, columns = np.nonzero(grid != GLASS)
    header = LabelMapHeader(**MADE_BY, slide_id="s", codebook_id="c", codewords=4, cell_size=size)
    cells = LabelMap(header, grid[rows, columns], np.column_stack([columns, rows]) * float(size) + 17)
    image = label_image(cells, Frame(17 + size, 17, 5 * size, 4 * size), (5 * zoom, 4 * zoom))
    assert np.array_equal(image, np.kron(grid[:4, 1:6], np.ones((zoom, zoom), int)))


@pytest.mark.parametrize(
    "sight",  # Machado et al. (2009), full protanopia, deuteranopia and tritanopia, on linear RGB
    [
        [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
        [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
        [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
    ],
)
def test_the_two_chart_colours_stay_apart_for_colour_blind_readers(sight):
    colours = np.array([list(bytes.fromhex(colour[1:])) for colour in (CHART_BLUE, VERMILION)]) / 255
    seen = (colours**2.2 @ np.transpose(sight)).clip(0, 1) ** (1 / 2.2)
    assert np.linalg.norm(seen[0] - seen[1]) > 0.5
