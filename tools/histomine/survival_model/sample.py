"""The patients that an analysis can use, and what it adjusts for."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from histomine.shared.phrases import counted
from histomine.shared.signatures import Signature
from histomine.shared.statistics.arrays import Flags, Indices
from histomine.shared.statistics.confounders import find_confounders
from histomine.shared.statistics.covariates import Design, find_column, groups
from histomine.shared.statistics.sites import Sites, find_sites
from histomine.shared.survival.cox import CoxModel
from histomine.shared.survival.follow_up import FollowUp
from histomine.shared.survival.horizon import Horizon
from histomine.survival_model.options import Question
from histomine_schemas.cohort import Cohort, Exclusion
from histomine_schemas.errors import InputError

FEWEST_PATIENTS, FEWEST_EVENTS, EVENTS_PER_TERM = 15, 5, 3
_PER_YEAR = {"days": 365.25, "months": 12, "years": 1}


class TooFewEvents(InputError):
    """The outcomes are too few for any test."""


@dataclass(frozen=True)
class Sample:
    cohort: Cohort
    """Only the usable patients, with one endpoint."""
    rows: Indices
    """Their places in the cohort that was given."""
    question: Question
    model: CoxModel
    """Of the covariates alone. Its strata are those of `--strata`, crossed with the sites."""
    pooled: FollowUp | None
    """The same without the sites; None when there are none."""
    terms: dict[str, str]
    """The clinical column of each of the model's terms."""
    strata: str | None
    sites: Sites | None
    factors: dict[str, tuple[str, Indices]]
    """For the confounding check, the origin and the groups of `site` and `batch`."""
    horizon: Horizon | None
    exclusions: list[Exclusion]
    notes: list[str]

    @property
    def follow_up(self) -> FollowUp:
        return self.model.follow_up


def _require_events(cohort: Cohort, source: Path) -> FollowUp:
    if cohort.outcome is None:
        raise InputError(source, "has no outcomes", "build it with a clinical table that has time and event")
    patients, events = len(cohort.patient_id), int(cohort.outcome.event.sum())
    if patients < FEWEST_PATIENTS or events < FEWEST_EVENTS:
        needed = f"{FEWEST_EVENTS} events and {FEWEST_PATIENTS} patients"
        found = f"{counted(events, 'event')} in {counted(patients, 'patient')}"
        cause = f"has too few events or patients for a survival analysis: {found}"
        raise TooFewEvents(source, cause, f"it takes {needed} with complete data")
    return FollowUp.unadjusted(cohort.outcome.time, cohort.outcome.event)


def _adjusted(
    follow_up: FollowUp, design: Design, notes: list[str], source: Path
) -> tuple[CoxModel, dict[str, str]]:
    """The model of the terms that say something new, and the column of each."""
    if np.array_equal(follow_up.risk_sets.tie_start, follow_up.risk_sets.stratum_start):
        cause = "has no patient who outlives another's event within a stratum"
        raise TooFewEvents(source, cause, "check the time column and --strata, or give --site none")
    terms = {}
    for values, name, column in zip(design.values.T, design.names, design.columns, strict=True):
        if follow_up.explains(values):
            notes.append(f"The covariate {name} is left out: it adds nothing to the others and the strata.")
        else:
            follow_up, terms[name] = follow_up.given(values), column
    if (events := int(follow_up.event.sum())) < FEWEST_EVENTS + EVENTS_PER_TERM * len(terms):
        cause = f"has too few events for {len(terms)} covariate terms: {events}"
        raise TooFewEvents(source, cause, "use fewer --covariates, or merge their rare levels")
    model = CoxModel(follow_up)
    if not model.converged or model.likelihood.value[0] > -1e-3:
        raise InputError(
            source, "its covariates alone fix the order of the events", "leave the outcome out of them"
        )
    return model, terms


def _horizon(cohort: Cohort, follow_up: FollowUp, years: float, notes: list[str]) -> Horizon | None:
    if cohort.header.time_unit is None:
        reason = "the cohort's time unit is not stated (see --time-unit of cohort-build)"
    elif (horizon := years * _PER_YEAR[cohort.header.time_unit]) >= follow_up.time.max():
        reason = "no patient was followed for longer (see --horizon-years)"
    elif horizon < follow_up.time[follow_up.event].min():
        reason = "the first event is later (see --horizon-years)"
    else:
        return Horizon(horizon, follow_up.time, follow_up.event)
    notes.append(f"Survival at {years:g} years is not given: {reason}.")
    return None


def _factors(
    cohort: Cohort, sites: Sites | None, batch: str | None, source: Path
) -> dict[str, tuple[str, Indices]]:
    """Sites are checked even when they are pooled, and a column that is called `batch` unasked."""
    sites = sites or find_sites(cohort, None, source)
    factors = {"site": (sites.column, sites.codes)} if sites else {}
    if batch := batch or next((column for column in cohort.clinical if column.casefold() == "batch"), None):
        column = find_column(cohort.clinical, batch, source)
        factors["batch"] = column, groups(cohort.clinical[column])[0]
    return factors


def _places(cohort: Cohort, among: Cohort) -> Indices:
    place = {patient: at for at, patient in enumerate(among.patient_id)}
    return np.array([place[patient] for patient in cohort.patient_id], np.intp)


def prepare(
    given: Cohort,
    source: Path,
    question: Question,
    signature: Signature | None,
    training: Flags | None = None,
) -> Sample:
    """Patients who lack the endpoint, a covariate, a stratum or the signature are left out and named."""
    new = given if training is None else given.only(~training, "trained the model")
    cohort = new.for_endpoint(question.endpoint, source)
    strata = find_column(cohort.clinical, question.strata, source) if question.strata else None
    if strata:
        cohort = cohort.only(groups(cohort.clinical[strata])[0] >= 0, f"no value for {strata}")
    if signature:
        known = ~np.isnan(signature.values[_places(cohort, given)])
        cohort = cohort.only(known, f"no value for {signature.name}")
    notes = [
        f"{len(each.ids)} of {len(new.patient_id)} patients are left out: they have {each.reason}."
        for each in cohort.header.exclusions[len(new.header.exclusions) :]
    ]
    _require_events(cohort, source)
    confounders = find_confounders(cohort, question.site, question.covariates, source)
    cohort, sites, notes = confounders.cohort, confounders.sites, notes + confounders.notes

    plain = _require_events(cohort, source)
    own = groups(cohort.clinical[strata])[0] if strata else plain.strata
    cells = np.unique(own + len(own) * confounders.adjustment().sites, return_inverse=True)[1]
    model, terms = _adjusted(replace(plain, strata=cells), confounders.design, notes, source)
    return Sample(
        cohort=cohort,
        rows=_places(cohort, given),
        question=question,
        model=model,
        pooled=replace(model.follow_up, strata=own) if sites else None,
        terms=terms,
        strata=strata,
        sites=sites,
        factors=_factors(cohort, sites, question.batch, source),
        horizon=_horizon(cohort, plain, question.horizon_years, notes),
        exclusions=cohort.header.exclusions[len(given.header.exclusions) :],
        notes=notes,
    )
