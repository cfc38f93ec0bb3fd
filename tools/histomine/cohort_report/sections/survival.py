"""Outcome: the validated scores first, then the apparent figures, the screen and the checks."""

from collections.abc import Iterator, Sequence

import numpy as np
from pandas import DataFrame

from histomine.cohort_report.blocks import Block, Chart, Fact, Section, Table, Text
from histomine.cohort_report.folders import Folder
from histomine.cohort_report.plots import survival as plots
from histomine.cohort_report.references import POPOVICI, SIMON
from histomine.cohort_report.results import Results
from histomine.cohort_report.sections import survival_findings as words
from histomine.cohort_report.wording import LEVEL, SCORES, codeword_of, feature_words, p_is
from histomine.shared.phrases import counted, listing
from histomine_schemas import survival_tables
from histomine_schemas.header import Model
from histomine_schemas.survival import SUMMARY_FILE, Effect, Figures, SurvivalSummary

_FOREST_ROWS = {"image": 8, "gene": 6}


def _records(models: Sequence[Model], *fields: str) -> dict[str, list[object]]:
    return {name: [getattr(model, name, None) for model in models] for name in fields}


def _scores(summary: SurvivalSummary, view: str) -> dict[str, Figures]:
    scores = {name: getattr(summary, f"{name}_score") for name in SCORES}
    views = {
        name: score if view == "validated" else score.apparent for name, score in scores.items() if score
    }
    return {name: figures for name, figures in views.items() if figures}


def _panels(curves: DataFrame | None, summary: SurvivalSummary, view: str) -> dict[str, plots.Panel]:
    return {
        name: plots.Panel(
            f"{SCORES[name]}{', apparent' * (view == 'apparent')}",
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
    # No choice goes into the signature, so its apparent figures repeat the validated ones.
    return [row for row in rows if row[:2] != (SCORES["genomic"], "apparent")]


def _curves(folder: Folder) -> DataFrame | None:
    return folder.table("kaplan_meier.parquet", survival_tables.KaplanMeierHeader)


def _validated(folder: Folder, scores: DataFrame, summary: SurvivalSummary, prefix: str) -> Iterator[Block]:
    yield Text(words.how_validated(summary))
    if panels := _panels(_curves(folder), summary, "validated"):
        yield Chart(
            f"{prefix}kaplan-meier",
            "Outcome by score, validated",
            f"{words.how_split(summary)} Bands are 95% intervals; ticks mark censored patients.",
            plots.kaplan_meier(list(panels.values()), summary.time_unit),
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
        caption += " Hollow ones are apparent: chosen and tested on the same patients, and so too good."
    yield Chart(f"{prefix}forest-scores", "Hazard ratios of the scores", caption, plots.forest(rows))
    yield Table(
        f"{prefix}score-figures",
        "The scores in numbers",
        "A C-index of 0.5 is chance and 1 is a perfect ranking. Quote the validated rows.",
        {"score": names, "view": views}
        | _records(effects, "hr", "hr_low", "hr_high", "c_index", "p", "logrank_p"),
    )
    curves = folder.table("horizon.parquet", survival_tables.HorizonHeader)
    if summary.horizon_years and (panels := _panels(curves, summary, "validated")):
        values = [scores[name].dropna().to_numpy() for name in panels]
        yield Chart(
            f"{prefix}horizon",
            f"Outcome at {summary.horizon_years:g} years against each score",
            "From a Cox model on the validated score alone, with its 95% band. Each tick is a patient.",
            plots.horizon(list(panels.values()), values, summary.horizon_years),
        )
    yield Table(
        f"{prefix}score-features",
        "What the image score is made of",
        "The score is the mean of these features, standardised. A feature that few folds chose could "
        "easily be replaced by another.",
        {
            "feature": [each.feature for each in summary.features],
            "meaning": [
                feature_words(each.feature) if codeword_of(each.feature) else "" for each in summary.features
            ],
            "high_value": list(map(words.risk_words, summary.features)),
        }
        | _records(summary.features, "fold_share"),
    )


def _by_p(table: DataFrame) -> DataFrame:
    return table.sort_values("p", kind="stable", ignore_index=True)


def _apparent(folder: Folder, cox: DataFrame | None, summary: SurvivalSummary) -> Iterator[Block]:
    if panels := _panels(_curves(folder), summary, "apparent"):
        yield Chart(
            "kaplan-meier-apparent",
            "Outcome by score, apparent",
            "Here the features were chosen and tested on the same patients, as in Popovici et al. "
            "Curves made this way part even on pure noise, so they are no evidence.",
            plots.kaplan_meier(list(panels.values()), summary.time_unit),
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
        yield Table("cox", "Each variable alone", "A Cox model per image feature and gene.", cox)
    if (added := folder.table("added_value.parquet", survival_tables.AddedValueHeader)) is not None:
        caption = "Likelihood-ratio tests of adding one feature to the signature, and of their interaction."
        yield Table("added-value", "Each feature beside the signature", caption, _by_p(added), folded=True)


def _checks(summary: SurvivalSummary, prefix: str) -> Iterator[Block]:
    yield Table(
        f"{prefix}confounding",
        "Does a score follow site, batch or tissue area?",
        "“Explained” is the share of the score's variation, by rank, that the factor accounts for.",
        _records(summary.confounding, "score", "factor", "test", "explained", "p", "flagged"),
        folded=not any(check.flagged for check in summary.confounding),
    )
    yield Table(
        f"{prefix}proportional-hazards",
        "Proportional hazards",
        "A small p means that the hazard ratio changes with time, so one ratio is only an average.",
        _records(summary.proportional_hazards, "model", "term", "chi2", "df", "p"),
        folded=True,
    )


def _describe(section: Section, summary: SurvivalSummary) -> None:
    validation, features = summary.validation, len(summary.features)
    strata = listing(filter(None, (summary.strata, summary.site)))
    section.describe(
        f"Outcome was analysed in {counted(summary.patients, 'patient')} with "
        f"{counted(summary.events, 'event')} by Cox models (Efron ties) "
        + (f"adjusted for {listing(summary.covariates, 50)}" if summary.covariates else "without covariates")
        + f", stratified by {strata}" * bool(strata)
        + ". Hazard ratios are per interquartile range, with 95% intervals."
    )
    if validation.method != "cross-validation":
        section.describe(f"A frozen score of {counted(features, 'feature')} was applied unchanged.")
        return
    section.describe(f"The image score was the mean of the {features} most prognostic features.", POPOVICI)
    section.describe(
        f"Their selection was repeated within {validation.folds}-fold cross-validation, and a one-sided p "
        f"was obtained from {validation.permutations:,} permutations of the whole procedure.",
        SIMON,
    )


def _section(folder: Folder, scores: DataFrame) -> Section:
    summary, own = folder.document(SUMMARY_FILE, SurvivalSummary), folder.name == "survival"
    prefix = "" if own else f"{folder.anchor}-"
    section = Section(folder.anchor, "Outcome" if own else "Frozen model")
    if summary and summary.validation.method == "none":
        section.findings = [words.not_validated(summary)]
    elif summary:
        _describe(section, summary)
        section.notes += summary.notes
        section.exclusions["survival analysis" if own else "frozen model's test"] = summary.exclusions
        section.footnote = words.footnote(summary)
        section.findings = list(words.findings(summary))
        section.cautions = list(words.cautions(summary))
        cox = folder.table("cox.parquet", survival_tables.CoxHeader)
        section.add(*_validated(folder, scores, summary, prefix))
        section.add(*(_apparent(folder, cox, summary) if own else ()), *_checks(summary, prefix))
        if cox is not None:
            section.facts += [
                Fact(feature, "Outcome", "")
                for feature in cox["feature"][(cox["block"] == "image") & (cox["q"] < LEVEL)]
            ]
        if image := _panels(_curves(folder), summary, "validated").get("image"):
            svg = plots.kaplan_meier([image._replace(title="Image score, validated")], summary.time_unit)
            section.cover = Chart(f"{prefix}kaplan-meier-image", "Outcome by image score", "", svg)
    else:
        section.findings = [words.scored_only(scores)]
    caption = "“High” is at or above the cut-point."
    section.add(
        Table(f"{prefix}patient-scores", "Each patient's scores", caption, scores, folded=bool(summary))
    )
    return section


def sections(results: Results) -> Iterator[Section]:
    frozen = (
        results.folder(name, cohort=None, model="survival/model.json")
        for name in ("survival/applied", "applied")
    )
    for folder in (results.folder("survival"), *frozen):
        if (scores := folder.table("scores.parquet", survival_tables.ScoresHeader)) is not None:
            yield _section(folder, scores)
