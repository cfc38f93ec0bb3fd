"""Sites and covariates reach every test."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from tests.assoc_stats.cohorts import read_csv, save_cohort, summary, table

PATIENTS = 150
TABLES = ("strongest", "sums", "signature", "ttests")


def confounded(tmp_path, by):
    """Everything follows one cause, and nothing else links any two variables."""
    random = np.random.default_rng(0)
    site = np.append(random.integers(0, 12, PATIENTS - 4), [20, 21, 22, 23])
    cause = 1.5 * (random.normal(size=24)[site] if by != "age" else random.normal(size=PATIENTS))
    image, genes = (cause[:, None] + random.normal(size=(PATIENTS, width)) for width in (8, 40))
    image[:, :2] += 2 * random.normal(size=(PATIENTS, 1))
    clinical = {"grade": np.where(cause + 2 * random.normal(size=PATIENTS) > 0, "G3", "G1").tolist()}
    clinical |= {"hospital": {by: [f"H{each}" for each in site]}, "age": {by: list(map(str, cause))}}.get(
        by, {}
    )
    ids = [f"TCGA-{each:02}-{row:04}" for row, each in enumerate(site)] if by == "barcode" else None
    (tmp_path / "sets.gmt").write_text("S\t\t" + "\t".join(f"G{gene}" for gene in range(10)))
    return save_cohort(tmp_path / "c.h5", image, genes, clinical, ids=ids)


@pytest.mark.parametrize(
    ("by", "adjusted", "pooled"),
    [
        ("barcode", [], ["--site", "none"]),
        ("hospital", [], ["--site", "none"]),
        ("age", ["--covariates", "age"], []),
    ],
)
def test_a_common_cause_is_no_finding_and_the_pooled_figures_stay(cli, tmp_path, by, adjusted, pooled):
    out, plain = tmp_path / "out", tmp_path / "pooled"
    command = ["assoc-stats", confounded(tmp_path, by), "--signature-column", "G3", "--permutations", 99]
    command += ["--gene-sets", tmp_path / "sets.gmt"]
    said = cli(*command, "-o", out, *adjusted).stderr
    cli(*command, "-o", plain, *pooled)
    assert ("within 16 sites" in said) == (by != "age")
    for name in (*TABLES, "gene_sets"):
        ours, theirs = (pd.DataFrame(table(folder, name)) for folder in (out, plain))
        assert ours["q"].min() > 0.05 > theirs["q"].min(), name
        both = ours.merge(theirs, on=[key for key in ("feature", "gene", "gene_set") if key in ours])
        assert len(both) or name == "sums"
        assert_allclose(both["pooled_p_x"], both["p_y"])
    assert summary(out).cca.p > 0.05 > summary(plain).cca.p == summary(out).cca.pooled_p
    assert summary(out).screen.pooled_passing == summary(plain).screen.passing > summary(out).screen.passing


def test_adjusted_tests_equal_r_without_the_patients_who_lack_a_covariate(cli, rscript, tmp_path):
    random = np.random.default_rng(1)
    frame = pd.DataFrame(random.normal(size=(60, 3)), columns=["feature", "gene", "age"])
    frame = frame.assign(
        site=["lone", *random.choice(list("abcde"), 59)], group=random.choice(["x", "y"], 60)
    )
    clinical = {name: frame[name].astype(str).tolist() for name in ("age", "site", "group")}
    clinical["age"][5] = ""
    cohort = save_cohort(
        tmp_path / "c.h5", frame[["feature"]].to_numpy(), frame[["gene"]].to_numpy(), clinical
    )
    cli("assoc-stats", cohort, "-o", tmp_path / "out", "--covariates", "age", "--permutations", 19)
    frame.drop(5).to_csv(tmp_path / "table.csv", index=False)
    expected = json.loads(rscript(Path(__file__).with_name("adjusted.R"), tmp_path / "table.csv"))
    pair, test = table(tmp_path / "out", "strongest"), table(tmp_path / "out", "ttests")
    assert_allclose([pair["r"][0], pair["p"][0], test["t"][0]], [expected[name] for name in "rpt"])
    assert summary(tmp_path / "out").exclusions[0].ids == ["P00005"]


def test_a_covariate_is_still_tested_and_a_group_that_sites_decide_only_pooled(cli, tmp_path):
    random = np.random.default_rng(0)
    image, sex = random.normal(size=(40, 2)), np.arange(40) % 2
    clinical = {"sex": list(map(str, sex)), "site": list("abcd" * 10)[::-1], "arm": list("xxxxyyyy" * 5)}
    image[:, 0] += 3 * (np.arange(40) % 8 > 3)
    cohort = save_cohort(tmp_path / "c.h5", image, clinical=clinical)
    said = cli("assoc-stats", cohort, "-o", tmp_path / "out", "--covariates", "arm").stderr
    tests = pd.DataFrame(table(tmp_path / "out", "ttests")).set_index(["variable", "feature"])
    assert "decide `sex`" in said
    assert tests.loc["sex", "status"].tolist() == ["confounded"] * 2
    assert_allclose(
        tests.loc["sex", "pooled_p"], stats.ttest_ind(image[::2], image[1::2], equal_var=False).pvalue
    )
    assert tests.loc[("arm", "C01_freq"), "q"] < 1e-4


def test_too_many_sites_are_refused_with_a_remedy_that_works(cli, refusal, tmp_path):
    ids = [f"TCGA-{row * (row > 3):02}-{row:04}" for row in range(8)]
    cohort = save_cohort(tmp_path / "c.h5", np.random.default_rng(0).normal(size=(8, 2)), ids=ids)
    assert "--site none" in refusal("assoc-stats", cohort, "-o", tmp_path / "out")
    cli("assoc-stats", cohort, "-o", tmp_path / "out", "--site", "none")


def test_on_the_lung_table_no_finding_is_the_difference_between_the_two_cancers(cli, data, tmp_path):
    lung = data / "tables" / "lung"
    (features, image), (genes, expression) = (
        read_csv(lung / f"{name}.csv") for name in ("imaging_features", "expression")
    )
    clinical = pd.read_csv(lung / "clinical.csv", index_col=0).sort_index()
    by_type = pd.DataFrame(expression.astype(float), columns=genes).groupby(clinical["type"].to_numpy())
    markers = set(by_type.nunique().columns[(by_type.nunique() == 1).all()])
    blocks = image.astype(float), expression.astype(float)
    cohort = save_cohort(tmp_path / "c.h5", *blocks, None, features, genes, clinical.index.tolist())
    cli("assoc-stats", cohort, "-o", tmp_path / "out", "--permutations", 19)
    assert markers
    assert markers.isdisjoint(table(tmp_path / "out", "strongest")["gene"])
    assert summary(tmp_path / "out").screen.genes == len(genes) - len(markers)
