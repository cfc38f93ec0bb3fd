"""The tables of a survival analysis. Read one with `read_table(folder / Header.FILE, Header)`."""

from functools import partial
from typing import ClassVar, Literal

from histomine_schemas.parquet import Column, TableHeader, read_table

_EFFECT = {
    "hr": Column("float", "Hazard ratio per interquartile range."),
    "hr_low": Column("float", "Lower end of the 95% Wald interval."),
    "hr_high": Column("float", "Its upper end."),
    "p": Column("float", "Likelihood-ratio test."),
    "q": Column("float", "Benjamini-Hochberg, over the rows of one block that have a p."),
}
_STATUS = Column(
    "text",
    "`ok`; `zero_iqr` (a p, but no hazard ratio); or, with neither, `constant`, `collinear` "
    "(with covariates or strata), `monotone` (the hazard ratio is infinite) or `not_converged`.",
)
_CURVE = {
    "score": Column("text", "`image`, `genomic` or `combined`."),
    "view": Column("text", "`validated` or `apparent`."),
}
_SURVIVAL = {
    "survival": Column("float"),
    "survival_low": Column("float", "Lower end of the 95% log-log interval; null at a survival of 0."),
    "survival_high": Column("float", "Its upper end."),
}


def _score_columns(name: str, *, optional: bool) -> dict[str, Column]:
    return {
        name: Column("float", "Validated: from models that never saw this patient.", optional),
        f"{name}_high": Column("bool", "At or above the cut-point; false for a null score.", optional),
        f"{name}_apparent": Column("float", "From the model that was fitted to these patients.", True),
        f"{name}_apparent_high": Column("bool", "At or above the cut-point.", True),
    }


class CoxHeader(TableHeader):
    """A row per image feature and gene, in the cohort's order."""

    FILE: ClassVar[str] = "cox.parquet"
    COLUMNS: ClassVar[dict[str, Column]] = {
        "feature": Column("text"),
        "block": Column("text", "`image` or `gene`."),
        **_EFFECT,
        "logrank_p": Column("float", "Below the median against the rest; null when none is below."),
        "status": _STATUS,
    }

    kind: Literal["survival_cox"] = "survival_cox"


class AddedValueHeader(TableHeader):
    """A row per image feature, added to a model that holds the signature."""

    FILE: ClassVar[str] = "added_value.parquet"
    COLUMNS: ClassVar[dict[str, Column]] = {
        "feature": Column("text"),
        **_EFFECT,
        "interaction_p": Column("float", "Likelihood-ratio test of the product of feature and signature."),
        "interaction_q": Column("float", "Benjamini-Hochberg."),
        "status": _STATUS,
    }

    kind: Literal["survival_added_value"] = "survival_added_value"


class ScoresHeader(TableHeader):
    """A row per patient. The genomic and combined columns come with a signature or expression."""

    FILE: ClassVar[str] = "scores.parquet"
    COLUMNS: ClassVar[dict[str, Column]] = {
        "patient_id": Column("text"),
        "time": Column("float", "In the cohort's unit.", optional=True),
        "event": Column("bool", optional=True),
        "fold": Column("int", "After `fit`: in the first repeat, from 1.", optional=True),
        "training": Column("bool", "After `apply`: the model was fitted to this patient.", optional=True),
        **_score_columns("image", optional=False),
        "image_survival": Column("float", "The chance of no event by the horizon, by the image alone.", True),
        **_score_columns("genomic", optional=True),
        **_score_columns("combined", optional=True),
    }

    kind: Literal["survival_scores"] = "survival_scores"


class KaplanMeierHeader(TableHeader):
    """Each curve has a first row at time zero with survival 1, then a row per distinct follow-up time."""

    FILE: ClassVar[str] = "kaplan_meier.parquet"
    COLUMNS: ClassVar[dict[str, Column]] = {
        **_CURVE,
        "group": Column("text", "`low` or `high`."),
        "time": Column("float", "In the cohort's unit."),
        "at_risk": Column("int", "Patients followed for this long or longer."),
        "events": Column("int"),
        "censored": Column("int"),
        **_SURVIVAL,
    }

    kind: Literal["survival_kaplan_meier"] = "survival_kaplan_meier"


class HorizonHeader(TableHeader):
    """Survival at the summary's `horizon_years`, from a Cox model on the score alone."""

    FILE: ClassVar[str] = "horizon.parquet"
    COLUMNS: ClassVar[dict[str, Column]] = {
        **_CURVE,
        "value": Column("float", "Of the score, in even steps over its range."),
        **_SURVIVAL,
    }

    kind: Literal["survival_horizon"] = "survival_horizon"


class CalibrationHeader(TableHeader):
    """Predicted and observed survival at the horizon, in groups of patients by their validated prediction."""

    FILE: ClassVar[str] = "calibration.parquet"
    COLUMNS: ClassVar[dict[str, Column]] = {
        "model": Column("text", "Its parts, such as `image` or `clinical+genes+image`."),
        "patients": Column("int"),
        "predicted": Column("float", "The group's mean."),
        **_SURVIVAL,
    }

    kind: Literal["survival_calibration"] = "survival_calibration"


READERS = {
    model: partial(read_table, model=model)
    for model in (
        CoxHeader,
        AddedValueHeader,
        ScoresHeader,
        KaplanMeierHeader,
        HorizonHeader,
        CalibrationHeader,
    )
}
