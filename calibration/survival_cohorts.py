"""Cohorts with a known truth for the survival scores. Features are rows."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd

from accuracy.cohorts import CACHE, table
from histomine.shared.learning.folds import choose_folds
from histomine.shared.learning.options import Method
from histomine.shared.statistics.arrays import standardise
from histomine.shared.statistics.sites import find_sites
from histomine.shared.survival.cox import CoxModel
from histomine.shared.survival.follow_up import FollowUp
from histomine.survival_model.learned import Learned
from histomine_schemas.cohort import Block, read_cohort


@dataclass(frozen=True)
class Simulated:
    features: np.ndarray
    follow_up: FollowUp
    signature: np.ndarray | None = None
    blocks: dict | None = None

    @property
    def image(self):
        return Block(self.features.T, [f"F{row}" for row in range(len(self.features))])

    def learned(self, **options):
        method, rows = Method(**options), np.arange(len(self.features))
        splits = choose_folds(method, {}, self.features.shape[1], None)
        blocks = self.blocks or {"first": rows[:70], "second": rows[70:]}
        return Learned(self.image, blocks, CoxModel(self.follow_up), splits, method)


def outcomes(rng, log_risk, *, censoring=0.0, step=0.0):
    """Exponential times; about 40% events when `censoring`, a log hazard of dropping out, is zero."""
    death = rng.exponential(1.5 * np.exp(-log_risk))
    dropout = rng.exponential(np.exp(-censoring), len(death))
    time = np.minimum(death, dropout)
    return FollowUp.unadjusted(np.ceil(time / step) * step if step else time, death <= dropout)


def roughened(normal):
    """As codeword features are: a third log-normal, a third mostly zero, and a tenth repeated."""
    rough = normal.copy()
    rough[1::3] = np.exp(1.5 * normal[1::3])
    rough[2::3] = np.expm1(np.maximum(normal[2::3] - 0.7, 0))
    rough[1::10] = 3 * rough[:-1:10]
    return rough


def following(rng, driver, count):
    """Unit-variance features whose correlation with a unit-variance driver is up to 0.9 either way."""
    loading = rng.uniform(-0.9, 0.9, (count, 1))
    return loading * driver + np.sqrt(1 - loading**2) * rng.standard_normal((count, len(driver)))


def noise(rng, patients=65, count=420):
    features = rng.standard_normal((count, patients))
    return Simulated(features, outcomes(rng, np.zeros(patients)), rng.standard_normal(patients))


def rough_noise(rng, patients=65, count=420):
    features = roughened(following(rng, rng.standard_normal(patients), count))
    return Simulated(features, outcomes(rng, np.zeros(patients), step=0.2), rng.standard_normal(patients))


def censoring_follows(rng, patients=65, count=420):
    driver = rng.standard_normal(patients)
    features = roughened(following(rng, driver, count))
    return Simulated(features, outcomes(rng, np.zeros(patients), censoring=0.7 * driver))


def signature_follows(rng, patients=65, count=420):
    signature = rng.standard_normal(patients)
    return Simulated(following(rng, signature, count), outcomes(rng, signature), signature)


def rough_signature_follows(rng, patients=65, count=420):
    """Neither the features' mean nor their spread, nor the log hazard, is linear in the signature."""
    signature = rng.standard_normal(patients)
    follow_up = outcomes(rng, signature + 0.8 * (signature > 0.5), step=0.05)
    return Simulated(roughened(following(rng, signature, count)), follow_up, signature)


def covariates_follow(rng, patients=100, count=420):
    age, stage = rng.standard_normal(patients), rng.integers(3, size=patients)
    features = roughened(
        np.vstack([following(rng, driver, count // 2) for driver in (age, 1.2 * (stage - 1))])
    )
    follow_up = outcomes(rng, 0.7 * age + 0.8 * (stage - 1))
    return Simulated(features, replace(follow_up, covariates=np.array([age, stage == 1, stage == 2])))


def site_effect(rng, patients=100, count=420, site_count=3):
    """Sites shift the features, their spread, the hazard and the censoring. Their sizes differ widely."""
    sites = rng.choice(site_count, patients, p=rng.dirichlet(np.full(site_count, 0.5 + 6 / site_count)))
    spread, hazard, censoring = rng.normal(size=(3, site_count))[:, sites]
    noise = np.exp(0.3 * spread) * rng.standard_normal((count, patients))
    features = roughened(noise + rng.normal(size=(count, site_count))[:, sites])
    return Simulated(features, replace(outcomes(rng, hazard, censoring=0.5 * censoring), strata=sites))


def planted(rng, patients, effect, carriers=5, loading=0.8, site_count=1, count=140):
    """The first features measure, with error, a risk factor that the signature knows nothing of."""
    factor, signature = rng.standard_normal((2, patients))
    features = rng.standard_normal((count, patients))
    features[:carriers] = loading * factor + np.sqrt(1 - loading**2) * features[:carriers]
    sites = rng.integers(site_count, size=patients)
    follow_up = outcomes(rng, effect * factor + 0.5 * signature + 0.5 * np.cos(sites))
    return Simulated(roughened(features), replace(follow_up, strata=sites), signature)


@cache
def real(cancer):
    """Image features, outcomes and hospitals. The signature is the mean of the 20
    genes that follow the image's first principal component most closely."""
    cohort = read_cohort(CACHE / cancer / "results" / "cohort.h5")
    genes = pd.read_csv(table(cancer, "expression.csv.gz"), index_col=0).reindex(cohort.patient_id)
    genes = standardise(genes.rank().fillna(len(genes) / 2).to_numpy().T)
    features = cohort.image.values.T
    axis = np.linalg.svd(standardise(features), full_matrices=False)[2][0]
    signature = standardise(genes[np.argsort(genes @ axis)[-20:]].mean(axis=0))
    sites = find_sites(cohort, None, None).codes
    follow_up = FollowUp.unadjusted(cohort.outcome.time, cohort.outcome.event, sites)
    return Simulated(features, follow_up, signature, cohort.image_blocks)


def shuffled_within_hospitals(rng, cancer):
    cohort = real(cancer)
    order = next(cohort.follow_up.adjustment.shuffles(1, rng))
    time, event = cohort.follow_up.time[order], cohort.follow_up.event[order]
    return replace(cohort, follow_up=replace(cohort.follow_up, time=time, event=event))


def real_signature_follows(rng, cancer):
    """Simulated outcomes that depend on the hospital and on a signature that the real image tracks."""
    cohort = real(cancer)
    sites = cohort.follow_up.strata
    follow_up = outcomes(rng, 0.8 * cohort.signature + 0.5 * rng.standard_normal(sites.max() + 1)[sites])
    return replace(cohort, follow_up=replace(follow_up, strata=sites))
