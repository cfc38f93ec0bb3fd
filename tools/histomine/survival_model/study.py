"""The patients that an analysis can use, and what it adjusts for."""

from dataclasses import dataclass
from itertools import compress
from pathlib import Path

import numpy as np

from histomine.shared.signatures import Signature
from histomine.shared.statistics.covariates import Design, design_matrix, find_column, groups
from histomine.survival_model.arrays import Flags, Floats, Indices
from histomine.survival_model.cox import CoxModel
from histomine.survival_model.follow_up import FollowUp
from histomine.survival_model.options import Analysis
from histomine_schemas.cohort import Cohort, Exclusion
from histomine_schemas.errors import InputError

FEWEST_PATIENTS, FEWEST_EVENTS, EVENTS_PER_TERM = 15, 5, 3
_PER_YEAR = {"days": 365.25, "months": 12, "years": 1}


class TooFewEvents(InputError):
    """The outcomes are too few for any test."""


@dataclass(frozen=True)
class Study:
    """Arrays other than `kept` are of the kept patients only."""

    cohort: Cohort
    analysis: Analysis
    kept: Flags
    model: CoxModel
    """Of the covariates alone."""
    term_columns: list[str]
    columns: dict[str, str]
    """The clinical column that serves as `strata` or `site`."""
    factors: dict[str, str]
    """The clinical column that the confounding check takes for `site` or `batch`."""
    sites: Indices | None
    horizon: float | None
    """In the cohort's unit."""
    exclusions: list[Exclusion]
    notes: list[str]

    @property
    def follow_up(self) -> FollowUp:
        return self.model.follow_up

    def variables(self, values: Floats) -> Floats:
        """From a cohort's patients x variables."""
        return values.T if self.kept.all() else values[self.kept].T


def _require_events(follow_up: FollowUp, source: Path) -> None:
    patients, events = len(follow_up.event), int(follow_up.event.sum())
    if patients < FEWEST_PATIENTS or events < FEWEST_EVENTS:
        needed = f"{FEWEST_EVENTS} events and {FEWEST_PATIENTS} patients"
        cause = (
            f"has too few events or patients for a survival analysis: {events} events in {patients} patients"
        )
        raise TooFewEvents(source, cause, f"it takes {needed} with complete data")
    if np.array_equal(follow_up.risk_sets.tie_start, follow_up.risk_sets.stratum_start):
        cause = "has no patient who outlives another's event within a stratum"
        raise InputError(source, cause, "check the time column, --strata and --site")


def _adjusted(
    follow_up: FollowUp, design: Design, kept: Flags, notes: list[str]
) -> tuple[FollowUp, list[str]]:
    """Add the terms that say something new, and return the column of each."""
    columns = []
    for values, name, column in zip(design.values[kept].T, design.names, design.columns, strict=True):
        if not follow_up.explains(values):
            follow_up = follow_up.given(values)
            columns.append(column)
        else:
            notes.append(f"The covariate {name} is left out: it adds nothing to the others and the strata.")
    return follow_up, columns


def _horizon(cohort: Cohort, follow_up: FollowUp, years: float, notes: list[str]) -> float | None:
    if cohort.header.time_unit is None:
        reason = "the cohort's time unit is not stated (see --time-unit of cohort-build)"
    elif (horizon := years * _PER_YEAR[cohort.header.time_unit]) > follow_up.time.max():
        reason = "no patient was followed that long (see --horizon-years)"
    elif horizon < follow_up.time[follow_up.event].min():
        reason = "the first event is later (see --horizon-years)"
    else:
        return horizon
    notes.append(f"Survival at {years:g} years is not given: {reason}.")
    return None


def _factors(cohort: Cohort, analysis: Analysis, source: Path) -> dict[str, str]:
    """A column that is called `site` or `batch` is checked unasked."""
    present = {column.casefold(): column for column in cohort.clinical}
    named = {"site": analysis.site or present.get("site"), "batch": analysis.batch or present.get("batch")}
    return {factor: find_column(cohort.clinical, name, source) for factor, name in named.items() if name}


def prepare(cohort: Cohort, source: Path, analysis: Analysis, signature: Signature | None) -> Study:
    """Patients who lack a covariate, stratum, site or signature are left out and named."""
    if cohort.outcome is None:
        raise InputError(source, "has no outcomes", "build it with a clinical table that has time and event")
    patients = len(cohort.patient_id)
    design = design_matrix(cohort.clinical, analysis.covariates, patients, source)
    named = {"strata": analysis.strata, "site": analysis.site}
    columns = {role: find_column(cohort.clinical, name, source) for role, name in named.items() if name}
    factors = _factors(cohort, analysis, source)
    codes = {role: groups(cohort.clinical[column])[0] for role, column in columns.items()}

    lacking = dict(zip(design.columns, np.isnan(design.values.T), strict=True))
    lacking |= {columns[role]: code < 0 for role, code in codes.items()}
    if signature:
        lacking[signature.name] = np.isnan(signature.values)
    kept, exclusions, notes = np.ones(patients, bool), [], []
    for column, missing in lacking.items():
        if ids := list(compress(cohort.patient_id, missing & kept)):
            exclusions.append(Exclusion(what="patient", reason=f"no value for {column}", ids=ids))
            notes.append(f"{len(ids)} of {patients} patients are left out: they have no value for {column}.")
            kept &= ~missing

    strata = np.unique([np.zeros(patients), *codes.values()], axis=1, return_inverse=True)[1].ravel()
    follow_up = FollowUp.unadjusted(cohort.outcome.time, cohort.outcome.event, strata).subset(kept)
    _require_events(follow_up, source)
    follow_up, term_columns = _adjusted(follow_up, design, kept, notes)
    events, terms = int(follow_up.event.sum()), len(term_columns)
    if events < FEWEST_EVENTS + EVENTS_PER_TERM * terms:
        cause = f"has too few events for {terms} covariate terms: {events}"
        raise TooFewEvents(source, cause, "use fewer --covariates, or merge their rare levels")
    model = CoxModel(follow_up)
    if not model.converged or model.likelihood.value[0] > -1e-3:
        raise InputError(
            source, "its covariates alone fix the order of the events", "leave the outcome out of them"
        )

    sites = codes["site"][kept] if "site" in codes else None
    if sites is not None and not np.ptp(sites):
        notes.append(f"All patients have the same {columns.pop('site')}, so it is not used.")
        sites = None
    horizon = _horizon(cohort, follow_up, analysis.horizon_years, notes)
    return Study(
        cohort, analysis, kept, model, term_columns, columns, factors, sites, horizon, exclusions, notes
    )
