"""What each gene adds to the prognosis given the image features, or the reverse: a row per variable."""

from pathlib import Path
from typing import ClassVar, Literal

from pydantic import Field

from histomine_schemas.cohort import Exclusion
from histomine_schemas.parquet import Column, Columns, TableHeader, read_table


class ConditionalHeader(TableHeader):
    COLUMNS: ClassVar[dict[str, Column]] = {
        "variable": Column("text", "The tested gene or image feature. Rows are in order of p."),
        "estimate": Column("float", "Change in log survival time per `unit`; positive is longer survival."),
        "se": Column("float", "Standard error of the estimate."),
        "ci_low": Column("float", "Lower end of the 95% interval."),
        "ci_high": Column("float", "Upper end of the 95% interval."),
        "p": Column("float", "Two-sided, given the whole other block, the covariates and the sites."),
        "q": Column("float", "False discovery rate, over the variables that have a p."),
        "main_axes_p": Column(
            "float",
            "A narrower question: given only the other block's main axes and `selected`, the covariates and "
            "the sites. The rest of that block may still account for the variable. Null for debiased-lasso.",
            optional=True,
        ),
        "main_axes_q": Column("float", "False discovery rate for that question.", optional=True),
        "unconditional_p": Column("float", "Given the covariates and the sites alone."),
        "status": Column("text", "`ok`, or why the variable's numbers are null."),
    }

    kind: Literal["conditional"] = "conditional"
    test: Literal["genes", "image"] = Field(description="The block that is tested, given the other.")
    method: Literal["calibrated", "debiased-lasso"]
    unit: str = Field(description="The step of the tested variable that an estimate refers to, in words.")
    patients: int = Field(ge=0, description="Patients analysed.")
    events: int = Field(ge=0)
    conditioning_variables: int = Field(ge=0, description="How many variables of the other block were used.")
    selected: list[str] = Field(description="The conditioning variables chosen as predictors of the outcome.")
    shared: list[str] = Field(
        default_factory=list, description="In files of 0.1.0: those chosen as predictors of tested variables."
    )
    main_axes: int | None = Field(default=None, ge=0, description="How many the conditioning block has.")
    endpoint: str | None = None
    site_columns: list[str] = Field(default_factory=list, description="What the sites were taken from.")
    sites: str | None = Field(default=None, description="The sites in a sentence; null when all are pooled.")
    covariates: list[str] = Field(default_factory=list, description="Clinical terms, never penalised.")
    exclusions: list[Exclusion] = Field(default_factory=list, description="Beyond those of the cohort.")
    warning: str | None = Field(default=None, description="To be shown wherever the p-values are.")


def read_conditional(path: Path) -> tuple[ConditionalHeader, Columns]:
    return read_table(path, ConditionalHeader)


READERS = {ConditionalHeader: read_conditional}
