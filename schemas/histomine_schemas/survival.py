"""`summary.json` of a survival analysis: the headline figures, and the checks on them."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from histomine_schemas.cohort import Exclusion, TimeUnit
from histomine_schemas.document import read_document
from histomine_schemas.header import Header, Model
from histomine_schemas.linear_score import Explanation
from histomine_schemas.linear_score import SelectedFeature as SelectedFeature

SUMMARY_FILE = "summary.json"
ScoreName = Literal["image", "genomic", "combined"]
Part = Literal["clinical", "genes", "image"]


class Effect(Model):
    """One term of a Cox model that also holds the covariates and strata. Null is explained by `status`."""

    status: str = Field(description="As in `cox.parquet`.")
    hr: float | None = Field(description="Hazard ratio per interquartile range.")
    hr_low: float | None = Field(description="Lower end of the 95% interval.")
    hr_high: float | None
    p: float | None = Field(description="One-sided for a learned score, which must run the right way.")
    wrong_way: bool = Field(
        default=False, description="After `apply`: high values of a learned score go with clearly lower risk."
    )


class Figures(Effect):
    c_index: float | None = Field(
        description="Harrell's C of the score alone, from pairs within sites and strata."
    )
    c_index_low: float | None = Field(default=None, description="Lower end of the 95% interval.")
    c_index_high: float | None = None
    logrank_p: float | None = Field(description="For the high group against the low one, within strata.")


class CIndex(Model):
    c_index: float | None
    c_index_low: float | None = Field(description="Lower end of the 95% interval.")
    c_index_high: float | None


class ScoreSummary(Figures):
    """The validated figures. After `fit`, the p-values of learned scores are by permutation."""

    pooled: CIndex | None = Field(
        default=None,
        description="For the image score when sites are known: what `--site none` gives, as most papers do. "
        "It counts differences between sites as prediction.",
    )

    apparent: Figures | None = Field(
        default=None, description="From the patients that the score was built on. Null after `apply`."
    )


class JointModel(Model):
    """The Cox model that holds both the image score and the signature, by likelihood-ratio tests."""

    image: Effect
    genomic: Effect
    interaction_p: float | None


class AddedValue(Effect):
    """Whether image features add to the signature. `fit` chooses them anew, given the signature."""

    features: list[SelectedFeature]
    c_index: float | None = Field(default=None, description="Of signature, covariates and image.")
    c_index_without: float | None = Field(default=None, description="Of signature and covariates.")
    apparent: JointModel | None = Field(default=None, description="Null after `apply`.")


class ModelFigures(CIndex):
    """A row of the comparison of models. All its figures are validated."""

    parts: list[Part]
    auc: float | None = Field(description="Cumulative/dynamic AUC at the horizon, within sites and strata.")
    brier: float | None = Field(description="Brier score at the horizon, over all patients.")
    frozen: bool = Field(
        default=False, description="Applied unchanged. Otherwise it is cross-validated in this cohort."
    )

    @property
    def name(self) -> str:
        """As in `calibration.parquet`."""
        return "+".join(self.parts)


class Gain(Model):
    """The rise of the validated C-index when the image joins other parts."""

    over: list[Part]
    gain: float | None
    gain_low: float | None = Field(description="Lower end of the 95% interval.")
    gain_high: float | None


class HazardRatio(Effect):
    """A term of the one Cox model that holds the covariates and the validated scores."""

    term: str = Field(description="`age`, `stage=III` (against the commonest level), `genes` or `image`.")
    per: Literal["unit", "level", "interquartile range"] = Field(description="What `hr` is given per.")


class Validation(Model):
    method: Literal["cross-validation", "external", "none"] = Field(
        description="`none` when `apply` found too few patients beside those that the model was fitted to."
    )
    split_by: Literal["patient", "site"] | None = None
    folds: int | None = None
    repeats: int | None = None
    permutations: int | None = None
    fold_column: str | None = None
    training_patients: int | None = Field(
        default=None, description="After `apply`: how many the model knew, and so left out of every test."
    )


class SignatureSummary(Model):
    genes: list[str] = Field(description="The genes that were averaged; empty for a ready column.")
    missing_genes: list[str] = Field(description="Listed, but not in the cohort.")
    column: str | None = None


class HazardsCheck(Model):
    """A score test of a term against Kaplan-Meier time. A small p: its hazard ratio changes with time."""

    model: str = Field(description="A score's name, or a selected feature.")
    term: str = Field(description="The model's own variable, a covariate, or `global`.")
    chi2: float
    df: int
    p: float


class Confounding(Model):
    score: ScoreName
    factor: Literal["site", "batch", "tissue_area"]
    column: str | None = Field(description="The clinical column; null for tissue area.")
    test: Literal["kruskal-wallis", "spearman"]
    explained: float = Field(description="Share of the variance of the score's ranks, beyond chance.")
    p: float
    flagged: bool = Field(description="p is below 0.05 and a tenth or more is explained.")


class SurvivalSummary(Header):
    kind: Literal["survival_summary"] = "survival_summary"
    patients: int
    events: int
    endpoint: str | None
    time_unit: TimeUnit | None
    median_follow_up: float | None = Field(description="By reverse Kaplan-Meier; null when not reached.")
    horizon_years: float | None = Field(description="Null when there is no `horizon.parquet`; see `notes`.")
    covariates: list[str]
    strata: str | None
    site: str | None = Field(description="What the sites were taken from. They are strata too.")
    sites: int | None = Field(default=None, description="How many there are.")
    validation: Validation
    learner: Literal["ridge", "top"] = Field(default="top", description="`top` is the paper's mean of a few.")
    features: list[SelectedFeature] = Field(description="The image score's leading ones, strongest first.")
    explanation: Explanation | None = Field(default=None, description="Of the image score, after `fit`.")
    genes: list[SelectedFeature] = Field(
        default_factory=list, description="The leading ones of a genomic score that was learned."
    )
    signature: SignatureSummary | None = Field(
        default=None, description="Without one, a genomic score is learned like the image's."
    )
    image_score: ScoreSummary
    genomic_score: ScoreSummary | None = None
    combined_score: ScoreSummary | None = None
    added_value: AddedValue | None = Field(default=None, description="Only with a signature.")
    models: list[ModelFigures] = Field(default_factory=list, description="Each combination of the parts.")
    gains: list[Gain] = Field(default_factory=list)
    brier_without_model: float | None = Field(
        default=None, description="Of giving every patient the cohort's Kaplan-Meier estimate."
    )
    multivariable: list[HazardRatio] = Field(default_factory=list)
    proportional_hazards: list[HazardsCheck]
    confounding: list[Confounding]
    exclusions: list[Exclusion] = Field(description="Patients of the cohort that this analysis left out.")
    notes: list[str] = Field(description="What was decided for the user, in sentences.")

    def spans_no_effect(self, effect: Effect) -> bool:
        """Beyond covariates a score may tell much and yet rank poorly alone, so its C-index is no guide."""
        intervals = [(effect.hr_low, 1.0, effect.hr_high)]
        if isinstance(effect, Figures) and not self.covariates:
            intervals.append((effect.c_index_low, 0.5, effect.c_index_high))
        return any(
            low is not None and high is not None and low <= no_effect <= high
            for low, no_effect, high in intervals
        )


def read_survival_summary(path: Path) -> SurvivalSummary:
    return read_document(path, SurvivalSummary)


READERS = {SurvivalSummary: read_survival_summary}
