"""The referee's table: the slides beside the clinic and the genes."""

from collections.abc import Iterator

from histomine.cohort_report.blocks import Block, Chart, Table, records
from histomine.cohort_report.folders import Folder
from histomine.cohort_report.plots import survival as plots
from histomine.cohort_report.sections.survival_findings import part_words
from histomine.cohort_report.wording import SCORES, endpoint_words
from histomine_schemas.survival import ModelFigures, SurvivalSummary
from histomine_schemas.survival_tables import CalibrationHeader

_TERMS = {"image": SCORES["image"], "genes": SCORES["genomic"]}


def _title(model: ModelFigures) -> str:
    return " + ".join(model.parts).capitalize() + " alone" * (len(model.parts) == 1)


def _models(summary: SurvivalSummary, prefix: str) -> Iterator[Block]:
    caption = "All figures are validated. A C-index or AUC of 0.5 is chance, and 1 is a perfect ranking."
    if summary.covariates:
        caption += f" Clinical: {part_words(summary, ['clinical'])}."
    if summary.covariates and summary.validation.method == "cross-validation":
        caption += " A model without that part is learned unadjusted, so it is not the adjusted score above."
    if summary.signature and summary.validation.method == "cross-validation":
        caption += " Each fold fits the signature's direction, so a protective one is turned round here."
    if summary.horizon_years:
        caption += f" The AUC and the Brier score are at {summary.horizon_years:g} years."
    if summary.brier_without_model is not None:
        caption += (
            f" A lower Brier score is better; without any model it is {summary.brier_without_model:.3f}."
        )
    columns = records(summary.models, "c_index", "c_index_low", "c_index_high", "auc", "brier")
    columns.insert(0, "model", list(map(_title, summary.models)))
    if any(model.frozen for model in summary.models):
        columns["validation"] = [
            "frozen" if each.frozen else "cross-validated here" for each in summary.models
        ]
    yield Table(f"{prefix}models", "The models compared", caption, columns)
    columns = records(summary.gains, "gain", "gain_low", "gain_high")
    columns.insert(0, "image_added_to", [" + ".join(gain.over) for gain in summary.gains])
    yield Table(f"{prefix}gains", "What the image adds", "The rise of the validated C-index.", columns)


def _calibration(folder: Folder, summary: SurvivalSummary, prefix: str) -> Iterator[Block]:
    groups = folder.table(CalibrationHeader.FILE, CalibrationHeader)
    if groups is None or not summary.horizon_years:
        return
    fullest = max((len(model.parts) for model in summary.models), default=0)
    panels = [
        plots.Panel(_title(model), groups[rows])
        for model in summary.models
        if model.name in ("clinical", "image") or len(model.parts) == fullest
        if (rows := groups["model"] == model.name).any()
    ]
    if panels:
        yield Chart(
            f"{prefix}calibration",
            f"Calibration at {summary.horizon_years:g} years",
            "Patients are grouped by their validated prediction. A well calibrated model lies on the line; "
            "bars are 95% intervals.",
            plots.calibration(panels, endpoint_words(summary.endpoint)),
        )


def blocks(folder: Folder, summary: SurvivalSummary, prefix: str) -> Iterator[Block]:
    yield from _models(summary, prefix)
    if len(summary.multivariable) > 1:
        columns = records(summary.multivariable, "term", "per", "hr", "hr_low", "hr_high", "p", "status")
        caption = (
            "One Cox model that holds all these terms, so a score's hazard ratio here is given the other "
            "scores too. A level is set against the commonest one."
        )
        if summary.added_value and summary.validation.method == "cross-validation":
            caption += " The image score is the one learned without the signature."
        yield Table(
            f"{prefix}multivariable",
            "Multivariable hazard ratios",
            caption,
            columns.replace({"term": _TERMS}),
        )
    yield from _calibration(folder, summary, prefix)
