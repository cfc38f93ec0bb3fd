"""small/ is simulated; small/reference.json is the output of reference.R with `type 4 0.35`."""

import json
from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose

from tests.assoc_stats.cohorts import read_csv, save_cohort, summary, table

HERE = Path(__file__).parent
FILES = ("imaging_features.csv", "expression.csv", "clinical.csv")


def run(cli, folder, tmp_path, min_r):
    (features, image), (genes, expression), (columns, clinical) = (read_csv(folder / name) for name in FILES)
    groups = {"type": clinical[:, columns.index("type")].tolist()}
    cohort = save_cohort(
        tmp_path / "c.h5", image.astype(float), expression.astype(float), groups, features, genes
    )
    cli("assoc-stats", cohort, "-o", tmp_path / "out", "--min-r", min_r, "--permutations", 19)
    return tmp_path / "out"


def assert_equal_tables(ours, theirs, keys):
    def by_key(columns):
        return np.lexsort([np.array(columns[key], dtype=str) for key in keys])

    for name, column in theirs.items():
        mine, expected = ours[name][by_key(ours)], np.array(column)[by_key(theirs)]
        if name in keys:
            assert mine.tolist() == expected.tolist()
        else:
            if name == "q":
                robust = ours["robust_q"][by_key(ours)]
                expected = np.where((expected < 0.05) & (robust >= 0.05), robust, expected)
            assert_allclose(mine, expected, rtol=1e-7, err_msg=name)


def assert_equals_reference(out, reference):
    tests = table(out, "ttests")
    tested = {name: column[tests["status"] == "ok"] for name, column in tests.items()}
    assert_equal_tables(tested, reference["ttests"], ["feature"])
    assert len(reference["pairs"]["r"]) > 1
    assert_equal_tables(table(out, "correlations"), reference["pairs"], ["feature", "gene"])
    dimensions, loadings = summary(out).cca.dimensions, table(out, "cca_loadings")
    assert_allclose([dimension.r for dimension in dimensions], reference["cca"]["r"], rtol=1e-7)
    for name in ("wilks_lambda", "f", "wilks_p"):
        assert_allclose(getattr(dimensions[0], name), reference["cca"][name], rtol=1e-7)
    for name in ("loading", "cross_loading"):
        assert_allclose(loadings[name][loadings["dimension"] == 1], reference["cca"][name], atol=1e-8)


def test_the_small_case_equals_the_committed_values(cli, tmp_path):
    reference = json.loads((HERE / "small" / "reference.json").read_text())
    assert_equals_reference(run(cli, HERE / "small", tmp_path, 0.35), reference)


def test_the_lung_tables_equal_r(cli, rscript, data, tmp_path):
    lung = data / "tables" / "lung"
    reference = json.loads(rscript(HERE / "reference.R", *(lung / name for name in FILES), "type", 10, 0.25))
    assert_equals_reference(run(cli, lung, tmp_path, 0.25), reference)
