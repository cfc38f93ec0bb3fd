"""Outcome: the validated scores first, then the apparent figures, the screen and the checks."""

from collections.abc import Iterator

import numpy as np
from pandas import DataFrame

from histomine.cohort_report.blocks import Block, Chart, Ranking, Section, Table, Text, records
from histomine.cohort_report.folders import Folder
from histomine.cohort_report.plots import survival as plots
from histomine.cohort_report.results import Results
from histomine.cohort_report.sections import comparison, score_parts, survival_methods
from histomine.cohort_report.sections import survival_findings as words
from histomine.cohort_report.wording import LEVEL, SCORES, endpoint_words, feature_words, p_is
from histomine.shared.phrases import listing
from histomine.shared.tables.selection import selection_cautions
from histomine_schemas.cohort import Cohort
from histomine_schemas.survival import SUMMARY_FILE, Effect, Figures, SurvivalSummary
from histomine_schemas.survival_model import MODEL_FILE
from histomine_schemas.survival_tables import (
    AddedValueHeader,
    CoxHeader,
    HorizonHeader,
    KaplanMeierHeader,
    ScoresHeader,
)

_FOREST_ROWS = {"image": 8, "gene": 6}


def _scores(summary: SurvivalSummary, view: str) -> dict[str, Figures]:
    scores = {name: getattr(summary, f"{name}_score") for name in SCORES}
    views = {
        name: score if view == "validated" else score.apparent for name, score in scores.items() if score
    }
    if summary.signature and view == "apparent":  # no choice goes into it, so it has no second set of figures
        views.pop("genomic", None)
    return {name: figures for name, figures in views.items() if figures}


def _panels(curves: DataFrame | None, summary: SurvivalSummary, view: str) -> dict[str, plots.Panel]:
    return {
        name: plots.Panel(
            f"{SCORES[name]}, {view}",
            curves[rows],
            f"Log-rank {p_is(figures.logrank_p)}" if figures.logrank_p is not None else "",
        )
        for name, figures in _scores(summary, view).items()
        if curves is not None and (rows := (curves["score"] == name) & (curves["view"] == view)).any()
    }


def _estimates(summary: SurvivalSummary) -> list[tuple[str, str, Effect]]:
    """Name, view and effect."""
    rows: list[tuple[str, str, Effect]] = []
    added = summary.added_value
    for view, gain in (("validated", added), ("apparent", added and added.apparent and added.apparent.image)):
        rows += [(SCORES[name], view, figures) for name, figures in _scores(summary, view).items()]
        rows += [("Image, given the signature", view, gain)] if gain else []
    return rows


def _kaplan_meier(panels: list[plots.Panel], summary: SurvivalSummary) -> bytes:
    return plots.kaplan_meier(panels, summary.time_unit, endpoint_words(summary.endpoint))


def _validated(curves: DataFrame | None, summary: SurvivalSummary, prefix: str) -> Iterator[Block]:
    split = f"the median{' of their site' * bool(summary.site)}, on held-out scores"
    if panels := _panels(curves, summary, "validated"):
        yield Chart(
            f"{prefix}kaplan-meier",
            "Outcome by score, validated",
            f"Patients are split at {'the frozen cut-point' if words.is_external(summary) else split}. "
            "Bands are 95% intervals; ticks mark censored patients.",
            _kaplan_meier(list(panels.values()), summary),
        )
    names, views, effects = zip(*_estimates(summary), strict=True)
    rows = [
        plots.Estimate(
            f"{name}, {view}", each.hr, each.hr_low, each.hr_high, p_is(each.p), view == "validated"
        )
        for name, view, each in zip(names, views, effects, strict=True)
    ]
    caption = "Filled squares are validated."
    if "apparent" in views:
        caption += " Hollow ones are apparent: learned and tested on the same patients, and so too good."
    if not prefix:
        yield Chart("forest-scores", "Hazard ratios of the scores", caption, plots.forest(rows))
    columns = records(
        effects, "hr", "hr_low", "hr_high", "p", "c_index", "c_index_low", "c_index_high", "logrank_p"
    )
    # The added value's own C-index is the joint model's, which has its row among the models.
    columns.loc[[not isinstance(each, Figures) for each in effects], "c_index"] = None
    columns.insert(0, "view", views)
    columns.insert(0, "score", names)
    caption = "Quote the validated rows."
    if summary.covariates:
        caption += f" The scores are learned and tested beyond {listing(summary.covariates, 8)}."
    if pooled := summary.image_score.pooled:
        columns.loc[len(columns)] = {
            "score": SCORES["image"],
            "view": "validated, sites pooled",
            **dict(pooled),
        }
        caption += " Most papers pool the sites, which counts differences between hospitals as prediction."
    yield Table(f"{prefix}score-figures", "The scores in numbers", caption, columns)


def _horizon(folder: Folder, scores: DataFrame, summary: SurvivalSummary, prefix: str) -> Iterator[Block]:
    curves = folder.table(HorizonHeader.FILE, HorizonHeader)
    if summary.horizon_years and (panels := _panels(curves, summary, "validated")):
        values = [scores[name].dropna().to_numpy() for name in panels]
        yield Chart(
            f"{prefix}horizon",
            f"Outcome at {summary.horizon_years:g} years against each score",
            "From a Cox model on the validated score alone, with its 95% band. Each tick is a patient.",
            plots.horizon(
                list(panels.values()), values, summary.horizon_years, endpoint_words(summary.endpoint)
            ),
        )


def _by_p(table: DataFrame) -> DataFrame:
    return table.sort_values("p", kind="stable", ignore_index=True)


def _apparent(curves: DataFrame | None, cox: DataFrame | None, summary: SurvivalSummary) -> Iterator[Block]:
    if panels := _panels(curves, summary, "apparent"):
        yield Chart(
            "kaplan-meier-apparent",
            "Outcome by score, apparent",
            "Here the scores were learned and tested on the same patients, as in Popovici et al. "
            "Curves made this way part even on pure noise, so they are no evidence.",
            _kaplan_meier(list(panels.values()), summary),
        )
    if cox is not None:
        cox = _by_p(cox)
        rows = [
            plots.Estimate(
                feature_words(cox["feature"][row]) if block == "image" else f"{cox['feature'][row]} (gene)",
                cox["hr"][row],
                cox["hr_low"][row],
                cox["hr_high"][row],
                evidence=p_is(cox["q"][row], "q"),
                filled=cox["q"][row] < LEVEL,
            )
            for block, most in _FOREST_ROWS.items()
            for row in np.flatnonzero((cox["block"] == block) & (cox["status"] == "ok"))[:most]
        ]
        if rows:
            yield Chart(
                "forest-variables",
                "The most prognostic single variables, apparent",
                f"Picked by p from {len(cox['p']):,}, so the ratios overstate. Filled: q < 0.05.",
                plots.forest(rows),
            )


def _screens(folder: Folder, cox: DataFrame | None, prefix: str) -> Iterator[Block]:
    if cox is not None:
        caption = "A Cox model for each. q is corrected over the image features, and over any genes apart."
        yield Table(f"{prefix}cox", "Each variable alone", caption, _by_p(cox), folded=bool(prefix))
    if (added := folder.table(AddedValueHeader.FILE, AddedValueHeader)) is not None:
        caption = "Likelihood-ratio tests of adding one feature to the signature, and of their interaction."
        yield Table(
            f"{prefix}added-value", "Each feature beside the signature", caption, _by_p(added), folded=True
        )


def _checks(summary: SurvivalSummary, prefix: str) -> Iterator[Block]:
    yield Table(
        f"{prefix}confounding",
        "Does a score follow site, batch or tissue area?",
        "“Explained” is the share of the score's variation, by rank, that the factor accounts for."
        + " The figures above compare patients within sites, so sites cannot produce them."
        * bool(summary.site),
        records(summary.confounding, "score", "factor", "test", "explained", "p", "flagged").replace(
            {"score": SCORES}
        ),
        folded=not any(check.flagged for check in summary.confounding),
    )
    yield Table(
        f"{prefix}proportional-hazards",
        "Proportional hazards",
        "A small p means that the hazard ratio changes with time, so one ratio is only an average.",
        records(summary.proportional_hazards, "model", "term", "chi2", "df", "p"),
        folded=True,
    )


def _ranking(scores: DataFrame) -> Ranking:
    ranked = scores.dropna(subset="image").sort_values("image", kind="stable")
    caption = "A bar for each patient, from the lowest score to the highest. A click opens their slide."
    return Ranking(
        "Patients by image score", caption, ranked["patient_id"].tolist(), ranked["image"].tolist()
    )


def _selection(cohort: Cohort | None, summary: SurvivalSummary) -> list[str]:
    """Cautions, where those whom the analysis left out, say for a missing covariate, fared differently."""
    if not (cohort and cohort.outcome and summary.exclusions):
        return []
    outcomes = dict(zip(cohort.endpoints, [cohort.outcome, *cohort.further_outcomes], strict=True))
    outcome = outcomes.get(summary.endpoint or "", cohort.outcome)
    rows = zip(cohort.patient_id, outcome.time.tolist(), outcome.event.tolist(), strict=True)
    known = {patient: (time, event) for patient, time, event in rows if time >= 0}
    left_out = {each.reason: each.ids for each in summary.exclusions if each.what == "patient"}
    kept = sorted(set(known).difference(*left_out.values()))
    return selection_cautions(known, left_out, kept, endpoint_words(summary.endpoint))


def _analyse(
    section: Section, results: Results, folder: Folder, scores: DataFrame, summary: SurvivalSummary
) -> None:
    is_main, endpoint = folder.name == "survival", endpoint_words(summary.endpoint)
    prefix = "" if is_main else f"{folder.anchor}-"
    analysis = f"{'validation' if words.is_external(summary) else 'analysis'} of {endpoint}"
    survival_methods.describe(section, summary)
    section.notes += summary.notes
    section.exclusions[analysis] = summary.exclusions
    section.findings += words.findings(summary, score_parts.leading_words(summary) * is_main, is_main=is_main)
    if summary.validation.method == "cross-validation" or folder.name.startswith("validation/"):
        section.cautions += _selection(
            results.validation if words.is_external(summary) else results.cohort, summary
        )
    section.cautions += words.cautions(summary, "" if is_main else f" in the {analysis}")
    curves, cox = (folder.table(model.FILE, model) for model in (KaplanMeierHeader, CoxHeader))
    section.facts += score_parts.facts(summary, cox)
    section.add(
        Text(survival_methods.how_validated(summary)),
        *_validated(curves, summary, prefix),
        *comparison.blocks(folder, summary, prefix),
        *(_horizon(folder, scores, summary, prefix) if not folder.further_endpoint else ()),
        *(score_parts.blocks(results, summary, prefix) if not words.is_external(summary) else ()),
        *(_apparent(curves, cox, summary) if is_main else ()),
        *_screens(folder, cox, prefix),
        *_checks(summary, prefix),
    )
    if not folder.further_endpoint:
        section.footnote = words.footnote(summary) * (
            is_main or not (results.root / "survival" / SUMMARY_FILE).exists()
        )
        if image := _panels(curves, summary, "validated").get("image"):
            svg = _kaplan_meier([image], summary)
            section.cover = Chart(f"{prefix}kaplan-meier-image", "Outcome by image score", "", svg)


def _folders(results: Results) -> Iterator[tuple[str, Folder]]:
    """With their titles. Each fit is followed by its validation."""
    for fitted in results.endpoint_folders("survival"):
        endpoint, model = fitted.further_endpoint, f"{fitted.name}/{MODEL_FILE}"
        yield endpoint or "Outcome", fitted
        validation = results.folder(
            f"validation/{fitted.name}", cohort="validation/cohort.h5", model=model, endpoint=endpoint
        )
        yield f"{endpoint} validation" if endpoint else "Validation", validation
    # The model of this folder may be applied to any cohort, and another's model only to this one.
    model = f"survival/{MODEL_FILE}"
    cohort = None if (results.root / model).exists() else "cohort.h5"
    for name in ("survival/applied", "applied"):
        yield "Frozen model", results.folder(name, cohort=cohort, model=model)


def sections(results: Results) -> Iterator[Section]:
    for title, folder in _folders(results):
        summary, scores = (
            folder.document(SUMMARY_FILE, SurvivalSummary),
            folder.table(ScoresHeader.FILE, ScoresHeader),
        )
        if scores is None or folder.name in results.sources.stale:
            continue
        section = Section(folder.anchor, title)
        if summary and summary.validation.method != "none":
            _analyse(section, results, folder, scores, summary)
        else:
            section.findings.append((words.not_validated if summary else words.scored_only)(scores))
        if not folder.further_endpoint:
            section.patient_words = words.patient_words(scores, summary)
            section.add(_ranking(scores))
        name = "patient-scores" if folder.name == "survival" else f"{folder.anchor}-patient-scores"
        caption = "“High” is at or above the cut-point."
        section.add(Table(name, "Each patient's scores", caption, scores, folded=bool(summary)))
        yield section
