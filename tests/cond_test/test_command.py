import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import false_discovery_control

from histomine_schemas.cohort import Block, FurtherEndpoint, Outcome, write_cohort
from tests.cond_test.cohorts import cohort_of, planted

METHODS = pytest.mark.parametrize("method", ["calibrated", "debiased-lasso"])
NUMBERS = ["estimate", "se", "ci_low", "ci_high", "p", "q", "unconditional_p"]


def test_the_true_gene_is_found_and_the_confounded_one_is_explained_away(run):
    header, table, said = run(cohort_of(*planted()))
    assert list(table.index[table.q < 0.01]) == ["x00000"]
    assert table.ci_low["x00000"] < 0.5 < table.ci_high["x00000"]
    assert table.unconditional_p["x00001"] < 1e-6 < 0.05 < table.p["x00001"]
    assert (header.selected, header.patients, header.warning) == (["z00000"], 200, None)
    assert f"{(table.q < 0.05).sum()} of 40 (x00000" in said
    np.testing.assert_allclose(table.q, false_discovery_control(table.p))


def test_a_gene_that_follows_a_diffuse_prognosis_passes_only_the_narrower_test(run):
    rng = np.random.default_rng(0)
    genes, image = rng.normal(size=(400, 10)), rng.normal(size=(400, 200))
    prognosis = image.sum(axis=1) / 200**0.5
    genes[:, 1] += prognosis
    time = np.exp(prognosis + 0.4 * genes[:, 0] + 0.7 * rng.normal(size=400))
    _, table, said = run(cohort_of(time, rng.random(400) < 0.9, genes, image))
    assert list(table.index[table.q < 0.05]) == ["x00000"]
    assert set(table.index[table.main_axes_q < 0.01]) == {"x00000", "x00001"}
    np.testing.assert_allclose(table.main_axes_q, false_discovery_control(table.main_axes_p))
    assert "narrower question" in said


def test_a_prognosis_in_one_feature_block_is_not_credited_to_the_genes_that_follow_it(run):
    rng = np.random.default_rng(0)
    narrow, wide = rng.normal(size=(500, 200)) @ rng.normal(size=(200, 900)), rng.normal(size=(500, 900))
    prognosis = wide.sum(axis=1) / 30
    genes = prognosis[:, None] + rng.normal(size=(500, 20))
    time = np.exp(prognosis + 0.5 * rng.normal(size=500))
    cohort = cohort_of(time, np.ones(500, bool), genes, np.hstack([narrow, wide]))
    assert (run(cohort)[1].q < 0.05).sum() > 15
    apart = replace(cohort, block_by_feature={name: "ab"[name >= "z00900"] for name in cohort.image.names})
    assert (run(apart)[1].q > 0.05).all()


def test_a_variable_is_judged_alike_alone_and_in_a_group(run):
    time, event, genes, image = planted()
    genes[:, 10:] += genes[:, [1]]
    alone, grouped = (run(cohort_of(time, event, genes[:, :count], image))[1] for count in (2, 40))
    for name in ("p", "main_axes_p", "estimate"):
        assert alone[name].to_dict() == pytest.approx(grouped[name][alone.index].to_dict())


@pytest.mark.parametrize("named_by", ["column", "barcode"])
def test_genes_that_only_follow_the_hospital_add_nothing_unless_sites_are_pooled(run, named_by):
    time, event, genes, image = planted()
    rng = np.random.default_rng(0)
    sites = (30 * rng.random(200) ** 3).astype(int)
    lasts = rng.normal(size=30)[sites]
    genes[:, 10:] += 2 * lasts[:, None]
    cohort = cohort_of(time * np.exp(lasts), event, genes, image, hospital=sites)
    if named_by == "barcode":
        cohort = replace(cohort, clinical={}, patient_id=[f"TCGA-{s:02}-{n:04}" for n, s in enumerate(sites)])
    header, table, said = run(cohort)
    assert table.q["x00000"] < 0.001
    followers = table.loc[table.index >= "x00010", ["p", "main_axes_p", "unconditional_p"]]
    assert (followers < 0.05).sum().max() <= 4
    assert header.sites in said
    header, table, _ = run(cohort, "--site", "none")
    assert header.sites is None
    assert (table.q < 0.05).sum() > 25


def test_another_endpoint_is_tested_in_the_patients_who_have_it(run):
    time, event, genes, image = planted()
    cohort = cohort_of(time[::-1], event[::-1], genes, image)
    header = cohort.header.model_copy(update={"further_endpoints": [FurtherEndpoint(name="pfs")]})
    outcome = Outcome(np.where(np.arange(200) < 7, np.nan, time), event)
    header, table, _ = run(replace(cohort, header=header, further_outcomes=[outcome]), "--endpoint", "PFS")
    assert (header.endpoint, header.patients) == ("pfs", 193)
    assert table.equals(run(cohort_of(time[7:], event[7:], genes[7:], image[7:]))[1])


def test_the_reverse_direction_finds_the_image_feature(run):
    _, table, _ = run(cohort_of(*planted()), "--test", "image")
    assert list(table.index[table.q < 0.05]) == ["z00000"]
    assert table.ci_low["z00000"] < -0.8 < table.ci_high["z00000"]


@METHODS
def test_the_interval_excludes_zero_just_when_p_is_small(run, method):
    _, table, _ = run(cohort_of(*planted(patients=50, genes=400)), "--method", method)
    assert ((table.ci_low > 0) | (table.ci_high < 0)).equals(table.p < 0.05)
    assert (table.se > 0).all()
    assert table.p.is_monotonic_increasing


@METHODS
def test_units_threads_and_the_order_of_columns_and_patients_make_no_difference(run, method):
    time, event, genes, image = planted(genes=150)
    cohort = cohort_of(time, event, genes, image)
    _, expected, _ = run(cohort, "--method", method, "--threads", 1)
    backwards = Block(genes[:, ::-1], cohort.expression.names[::-1])
    assert run(replace(cohort, expression=backwards), "--method", method, "--threads", 2)[1].equals(expected)
    rescaled = cohort_of(time[::-1] * 365, event[::-1], genes[::-1] * 1e4 + 7, image[::-1] * 1e-5)
    pd.testing.assert_frame_equal(run(rescaled, "--method", method, "--threads", 1)[1], expected, rtol=1e-5)


def test_a_covariate_explains_a_gene_away(run):
    time, event, genes, image = planted()
    age = 60 + 8 * genes[:, 0]
    genes[:, 0] += np.random.default_rng(1).normal(size=len(age)) / 2
    cohort = cohort_of(time, event, genes, image, age=age, arm=["a", "b", "c", "a"] * 50)
    assert run(cohort)[1].q["x00000"] < 1e-4
    header, table, _ = run(cohort, "--covariates", "Age", "arm")
    assert header.covariates == ["age", "arm=b", "arm=c"]
    assert min(table.p["x00000"], table.unconditional_p["x00000"]) > 0.01


def test_zero_times_and_missing_covariates_are_left_out_and_counted(run):
    time, event, genes, image = planted()
    age = ["", "", *np.arange(198) % 40]
    time[[0, 2]] = 0
    header, table, said = run(cohort_of(time, event, genes, image, age=age), "--covariates", "age")
    assert [exclusion.ids for exclusion in header.exclusions] == [["P00000", "P00002"], ["P00001"]]
    assert (header.patients, header.events) == (197, event[3:].sum())
    assert "time zero" in said
    assert table.equals(
        run(cohort_of(time[3:], event[3:], genes[3:], image[3:], age=age[3:]), "--covariates", "age")[1]
    )


@METHODS
def test_variables_that_cannot_be_tested_get_a_status_and_no_numbers(run, method):
    time, event, genes, image = planted()
    genes[:, 2], genes[4:, 3], genes[:, 4], genes[:, 6] = 0.1, 0, 3 - 2 * image[:, 7], genes[:, 0]
    image[:, 1], image[:, 2] = 5, image[:, 0]
    cohort = cohort_of(time, event, genes, image, age=genes[:, 5])
    header, table, _ = run(cohort, "--method", method, "--covariates", "age")
    untested = {
        "x00002": "constant",
        "x00003": "nearly constant",
        "x00004": "collinear",
        "x00005": "collinear",
    }
    assert table.status[table.status != "ok"].to_dict() == untested
    assert table.loc[list(untested), NUMBERS].isna().all(axis=None)
    assert np.isfinite(table.drop(index=untested)[NUMBERS]).all(axis=None)
    assert table.estimate["x00006"] == pytest.approx(table.estimate["x00000"])
    assert header.conditioning_variables == 59


@METHODS
@pytest.mark.parametrize(("genes", "features"), [(2, 1), (2, 199), (2, 200), (300, 3)])
@pytest.mark.parametrize("test", ["genes", "image"])
def test_blocks_of_any_width_find_the_effect(run, method, genes, features, test):
    _, table, _ = run(cohort_of(*planted(genes=genes, features=features)), "--test", test, "--method", method)
    assert table.index[0] in ("x00000", "z00000")
    assert table.q.iloc[0] < 0.05
    assert np.isfinite(table[NUMBERS]).all(axis=None)


def test_only_the_most_variable_genes_are_used(run):
    time, event, genes, image = planted()
    genes[:, [3, 9, 20]] *= 5
    cohort = cohort_of(time, event, genes, image)
    assert set(run(cohort, "--max-genes", 3)[1].index) == {"x00003", "x00009", "x00020"}
    assert run(cohort, "--max-genes", 3, "--test", "image")[0].conditioning_variables == 3


def unfit_cohorts():
    time, event, genes, image = planted()
    whole = cohort_of(time, event, genes, image)
    return {
        "too few events": cohort_of(time, np.arange(200) < 9, genes, image),
        "0 usable": cohort_of(time * 0, event, genes, image),
        "too few patients": cohort_of(time[:20], np.ones(20, bool), genes[:20], image[:20]),
        "distinct event times": cohort_of(np.ones(200), event, genes, image),
        "--site none": cohort_of(time[:40], event[:40], genes[:40], image[:40], batch=np.arange(40) // 2),
        "no outcomes": replace(whole, outcome=None),
        "no expression": replace(whole, expression=None),
        "that vary": cohort_of(time, event, genes, image * 0),
        "every variable to test": cohort_of(time, event, image, image),
    }


@pytest.mark.parametrize(("cause", "cohort"), unfit_cohorts().items(), ids=list(unfit_cohorts()))
def test_an_unfit_cohort_is_refused_by_name(refusal, tmp_path, cause, cohort):
    write_cohort(tmp_path / "cohort.h5", cohort)
    assert cause in refusal("cond-test", tmp_path / "cohort.h5", "--test", "genes", "-o", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_the_default_method_loads_no_slow_library(tmp_path):
    write_cohort(tmp_path / "cohort.h5", cohort_of(*planted()))
    script = "import sys; from histomine.cond_test.cli import main; assert not main(); print(*sys.modules)"
    command = [sys.executable, "-c", script, "cohort.h5", "--test", "genes", "-o", "out.parquet"]
    loaded = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout.split()
    assert not {"numba", "pandas", "scipy.stats"} & set(loaded)
