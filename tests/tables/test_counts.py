"""Sequencing depth."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from calibration.expression import depth_null, p_values
from histomine.shared.tables import counts
from histomine.shared.tables.account import Account
from histomine.shared.tables.expression_scale import on_log_scale
from histomine.shared.tables.options import TableOptions


def logged(values, **options):
    return on_log_scale(Path(), values.astype(float), TableOptions(**options), Account())


def test_size_factors_equal_pydeseq2s():
    reads = np.array(
        [
            [120, 340, 95, 0, 2200, 61, 880],
            [260, 590, 240, 77, 4100, 150, 2100],
            [70, 150, 41, 35, 1250, 33, 390],
            [410, 1500, 300, 160, 6900, 170, 2900.0],
        ]
    )
    # pydeseq2.preprocessing.deseq2_norm(reads)[1], release 0.5.4
    expected = [0.7329976333731334, 1.6202095530851894, 0.35619713682161863, 2.3466115677721215]
    np.testing.assert_allclose(counts.size_factors(reads)[0], expected, rtol=1e-12)


@given(
    st.lists(st.integers(1, 5000), min_size=8, max_size=30),
    st.lists(st.integers(1, 20), min_size=2, max_size=8),
)
def test_one_profile_at_any_depths_is_the_same_in_all(profile, depths):
    values = logged(np.outer(depths, [*profile, 0, 500]))
    np.testing.assert_allclose(values, np.broadcast_to(values[0], values.shape), atol=1e-9)


@pytest.mark.parametrize("typical_reads", [1000, 2])
@pytest.mark.parametrize("form", ["counts", "estimates", "xena"])
def test_a_depth_that_follows_survival_makes_no_gene_prognostic(form, typical_reads):
    rng = np.random.default_rng(0)
    reads, time = depth_null(rng, 150, typical_reads, 0.6)
    given = {
        "counts": reads,
        "estimates": reads + (reads > 50) * rng.random(reads.shape),
        "xena": np.log2(reads + 1).round(4),
    }[form]
    assert np.mean(p_values(logged(given, normalise="no"), time)[0] < 0.05) > 0.6
    assert all(np.mean(p < 0.05) < 0.085 for p in p_values(logged(given), time))


def test_a_prognostic_gene_survives_normalisation():
    reads, time = depth_null(np.random.default_rng(1), 150, 1000, 0.6)
    reads[:, 0] = (reads[:, 0] * time**-0.5).round()
    assert p_values(logged(reads), time)[0].argmin() == 0


def test_tpm_and_a_few_genes_are_only_logged():
    reads = depth_null(np.random.default_rng(2), 20, 1000, 0.6)[0]
    tpm = 1e6 * reads / reads.sum(axis=1, keepdims=True)
    for values in (tpm, reads[:, :3]):
        np.testing.assert_allclose(logged(values), np.log2(values + 1))
    assert not np.allclose(logged(tpm, normalise="yes"), np.log2(tpm + 1))


def test_a_sample_without_reads_has_no_values():
    reads = depth_null(np.random.default_rng(3), 20, 30, 0.6)[0]
    reads[4], reads[5, 0] = 0, np.nan
    missing = np.isnan(logged(reads))
    assert (missing[4].all(), missing.sum()) == (True, reads.shape[1] + 1)


@pytest.mark.parametrize(("genes", "is_kept"), [(30, True), (300, False)])
def test_a_small_panel_of_tpm_keeps_the_level_that_its_genes_share(genes, is_kept):
    random = np.random.default_rng(0)
    values = np.exp(random.normal(5, 1, (40, 1)) + random.normal(0, 0.3, (40, genes)))
    assert np.allclose(logged(values, log_expression="yes"), np.log2(values + 1)) == is_kept


def test_scaled_counts_of_moderately_different_depths_are_counts_and_normalised_ones_are_not():
    rng = np.random.default_rng(0)
    values = np.exp(rng.normal(5, 1.5, 300)) * rng.gamma(10, 0.1, (60, 300))
    assert counts.are_counts(values * np.exp(rng.normal(0, 0.2, (60, 1))))
    values[:, 0] = rng.uniform(0, 0.6, 60) * values.sum(axis=1)  # as albumin moves a liver's total
    assert not counts.are_counts(values)


def test_failed_samples_do_not_set_the_depth_of_the_others():
    reads = np.random.default_rng(0).poisson(np.repeat([0.01, 200], [4, 36])[:, None], (40, 300))
    factors, method = counts.size_factors(reads.astype(float))
    assert (np.isnan(factors).sum(), method[:20]) == (4, "the median of ratios")
