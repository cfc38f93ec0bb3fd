"""Clinical labels predicted from the image: the files of the `labels` folder."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import ClassVar, Literal

from pydantic import Field

from histomine_schemas.cohort import Exclusion
from histomine_schemas.document import read_document
from histomine_schemas.header import Header, Model
from histomine_schemas.linear_score import Explanation, FrozenScore, Roster, SelectedFeature
from histomine_schemas.parquet import Column, TableHeader, read_table

_CLASS = {"label": Column("text", "The clinical column."), "class": Column("text")}


class FrozenClass(Model):
    """Its probability is `1 / (1 + exp(-intercept - slope * score))`."""

    name: str
    score: FrozenScore
    intercept: float
    slope: float = Field(ge=0)


class FrozenLabel(Model):
    label: str
    reference: str | None = Field(
        description="Of two classes, the one without a score: it has the rest of the probability. "
        "Null with more classes, whose probabilities are scaled to sum to 1."
    )
    classes: list[FrozenClass] = Field(min_length=1)
    roster: Roster = Field(description="By the first class's score.")


class LabelModel(Header):
    """`model.json`."""

    kind: Literal["label_model"] = "label_model"
    families: dict[str, str] = Field(description="Those of the fitted cohort.")
    labels: list[FrozenLabel] = Field(min_length=1)


class Area(Model):
    """Under the ROC curve, from pairs of patients of one site and one fold."""

    auroc: float
    auroc_low: float | None = Field(description="Of the 95% interval; null when every pair agrees.")
    auroc_high: float | None

    @property
    def spans_chance(self) -> bool:
        return (self.auroc_low or self.auroc) <= 0.5


class ClassResult(Area):
    """One class against the rest."""

    name: str
    patients: int
    average_precision: float = Field(description="Of the scores, each taken from its site's median.")
    features: list[SelectedFeature] = Field(description="The leading ones.")
    explanation: Explanation


class AreaGain(Model):
    covariates: list[str]
    alone: Area = Field(description="Of a logistic model of the covariates.")
    with_image: Area
    gain: float
    gain_low: float | None = Field(description="Null when the two models agree on every pair.")
    gain_high: float | None


class LabelResult(Area):
    """Validated. With more than two classes, an AUROC is the mean over them."""

    label: str
    patients: dict[str, int] = Field(description="Those tested, by class.")
    left_out: dict[str, int] = Field(description="Patients in no class, by value; empty is missing.")
    training_patients: int = Field(default=0, description="For `apply`: recognised, and so not tested.")
    p: float = Field(description="One-sided, by permutation within sites and given the covariates.")
    q: float = Field(description="Benjamini-Hochberg over the labels.")
    pooled: Area | None = Field(description="As with `--site none`; null when there are no sites.")
    brier: float = Field(description="The probabilities' mean squared error, over patients and classes.")
    brier_without_model: float = Field(description="That of the classes' shares.")
    classes: list[ClassResult] = Field(description="Of two classes, only the one that has the score.")
    gain: AreaGain | None = Field(description="Null without covariates.")

    @property
    def wrong_way(self) -> bool:
        """Whether the score ranks the classes clearly in reverse."""
        return (self.auroc if self.auroc_high is None else self.auroc_high) < 0.5


class LabelSummary(Header):
    """`summary.json`."""

    kind: Literal["label_summary"] = "label_summary"
    command: Literal["fit", "apply"]
    label: str | None = Field(description="The first of `labels`; null when `apply` could test none.")
    auroc: float | None = Field(description="That label's.")
    p: float | None = Field(description="That label's.")
    labels: list[LabelResult]
    untested: dict[str, str] = Field(description="By label, why it has no result.")
    site: str | None = Field(description="Where the sites came from; null when pooled.")
    sites: int
    covariates: list[str]
    folds: int | None = Field(description="Of the first label's cross-validation; null for `apply`.")
    repeats: int | None
    permutations: int
    exclusions: list[Exclusion] = Field(description="Patients who lack a covariate.")
    notes: list[str]


class LabelTable(TableHeader):
    FILE: ClassVar[str]


class ProbabilitiesHeader(LabelTable):
    """A row per label, class and patient."""

    FILE: ClassVar[str] = "probabilities.parquet"
    COLUMNS: ClassVar[dict[str, Column]] = {
        "patient_id": Column("text"),
        **_CLASS,
        "probability": Column("float", "From the image alone."),
        "observed": Column("text", "The patient's class; empty when unknown."),
        "held_out": Column("bool", "False for a training patient given to `apply`."),
    }

    kind: Literal["label_probabilities"] = "label_probabilities"


class RocHeader(LabelTable):
    """Of the validated scores, each taken from its site's median."""

    FILE: ClassVar[str] = "roc.parquet"
    COLUMNS: ClassVar[dict[str, Column]] = {
        **_CLASS,
        "false_positive_rate": Column("float"),
        "true_positive_rate": Column("float"),
    }

    kind: Literal["label_roc"] = "label_roc"


class LabelCalibrationHeader(LabelTable):
    """A row per group of patients with like probabilities."""

    FILE: ClassVar[str] = "calibration.parquet"
    COLUMNS: ClassVar[dict[str, Column]] = {
        **_CLASS,
        "patients": Column("int"),
        "predicted": Column("float", "Their mean probability."),
        "observed": Column("float", "Their share in the class."),
        "observed_low": Column("float", "Of Wilson's 95% interval."),
        "observed_high": Column("float"),
    }

    kind: Literal["label_calibration"] = "label_calibration"


READERS: dict[type[Header], Callable[[Path], object]] = {
    **{model: partial(read_document, model=model) for model in (LabelModel, LabelSummary)},
    **{
        model: partial(read_table, model=model)
        for model in (ProbabilitiesHeader, RocHeader, LabelCalibrationHeader)
    },
}
