"""Image features against clinical groups and genes: the files of the `assoc` folder."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import ClassVar, Literal

from pydantic import Field

from histomine_schemas.cohort import Exclusion
from histomine_schemas.document import read_document
from histomine_schemas.header import Header, Model
from histomine_schemas.parquet import Column, TableHeader, read_table

IMAGE_SCORE = "image_score"
"""Stands for the validated image score in the `feature` column of gene_sets.parquet."""

_EVIDENCE = {
    "p": Column("float", "Two-sided, within sites and given the covariates. It assumes normal values."),
    "q": Column("float", "Benjamini-Hochberg over all tests made; robust_q where only this is under 0.05."),
    "robust_r": Column("float", "The partial correlation of normal scores.", optional=True),
    "robust_p": Column("float", "Of the test on ranks, which holds however skewed the values are."),
    "robust_q": Column("float", "Benjamini-Hochberg on robust_p, over all tests made."),
}
_POOLED = "With sites pooled and no covariates."
_POOLED_CORRELATION = {name: Column("float", _POOLED, optional=True) for name in ("pooled_r", "pooled_p")}


class GroupTestsHeader(TableHeader):
    """`ttests.parquet`: Welch's t-test of every feature between the two groups of each clinical column."""

    COLUMNS: ClassVar[dict[str, Column]] = {
        "variable": Column("text", "The clinical column; the summary names its groups."),
        "feature": Column("text"),
        "mean_first": Column("float"),
        "mean_second": Column("float"),
        "t": Column("float", "Positive when the second group's adjusted mean is the larger."),
        "df": Column("float"),
        **_EVIDENCE,
        **{name: Column("float", _POOLED, optional=True) for name in ("pooled_t", "pooled_p")},
        "status": Column(
            "text",
            "`ok`; `constant`: neither group varies; `confounded`: sites or covariates decide the group.",
        ),
    }

    kind: Literal["group_tests"] = "group_tests"


class CorrelationsHeader(TableHeader):
    """Pearson tests: `correlations.parquet` by |r|; `strongest`, `sums` and `signature` by robust_p."""

    COLUMNS: ClassVar[dict[str, Column]] = {
        "feature": Column("text", "An image feature, or a sum of frequencies such as `C01+C07`."),
        "gene": Column("text", "A gene, or the signature."),
        "r": Column("float", "Within sites and given the covariates."),
        **_EVIDENCE,
        **_POOLED_CORRELATION,
    }

    kind: Literal["correlations"] = "correlations"
    tests: int = Field(ge=0, description="How many tests were made.")


class GeneSetsHeader(TableHeader):
    """`gene_sets.parquet`: the image score's rows, then the features', each by |r|."""

    COLUMNS: ClassVar[dict[str, Column]] = {
        "feature": Column("text", f"An image feature, or `{IMAGE_SCORE}`."),
        "gene_set": Column("text"),
        "r": Column("float", "Of normal scores, within sites and given the covariates."),
        "p": Column("float", "Two-sided, with the patient as the unit."),
        "q": Column(
            "float", "Benjamini-Hochberg over all features and sets; for the score, over its own tests."
        ),
        **_POOLED_CORRELATION,
        "genes_found": Column("int", "The set's genes that vary in the cohort."),
        "genes_listed": Column("int"),
    }

    kind: Literal["gene_sets"] = "gene_sets"


class CorrelationGridHeader(TableHeader):
    """`heatmap.parquet`: every pairing of the leading features and genes, row by row in drawing order."""

    COLUMNS: ClassVar[dict[str, Column]] = {
        "feature": Column("text"),
        "gene": Column("text"),
        "r": Column("float"),
        "robust_r": _EVIDENCE["robust_r"],
        "robust_q": Column("float", "A close upper bound of it.", optional=True),
    }

    kind: Literal["correlation_grid"] = "correlation_grid"


class LoadingsHeader(TableHeader):
    """`cca_loadings.parquet`: each variable's correlation with the canonical variates."""

    COLUMNS: ClassVar[dict[str, Column]] = {
        "block": Column("text", "`image` or `expression`."),
        "variable": Column("text"),
        "dimension": Column("int", "From 1."),
        "loading": Column("float", "With the variate of its own block."),
        "cross_loading": Column("float", "With the variate of the other block."),
    }

    kind: Literal["cca_loadings"] = "cca_loadings"


class Comparison(Model):
    variable: str = Field(description="The clinical column.")
    labels: tuple[str, str] = Field(description="The first group and the second.")
    sizes: tuple[int, int]
    left_out: dict[str, int] = Field(description="Patients in neither group, by value; empty is missing.")


class Screen(Model):
    features: int = Field(description="Those that vary.")
    genes: int = Field(description="Those that vary.")
    min_r: float
    max_p: float
    passing: int = Field(description="Pairs within both thresholds.")
    pooled_passing: int | None = Field(default=None, description=_POOLED)
    listed: int = Field(description="Rows of correlations.parquet: fewer than `passing` at the row limit.")


class CanonicalDimension(Model):
    r: float = Field(description="The canonical correlation, on the patients that it was fitted to.")
    wilks_lambda: float = Field(description="Of this dimension and all later ones.")
    f: float | None = Field(description="Rao's approximation; null when the correlation is perfect.")
    df: tuple[float, float]
    wilks_p: float = Field(description="From `f`. It assumes normal data.")


class Cca(Model):
    p: float = Field(description="Of Wilks' lambda over all dimensions, by permutation.")
    permutations: int
    image_components: int
    expression_components: int
    genes: int = Field(description="How many of the most variable genes went in.")
    dimensions: list[CanonicalDimension]
    pooled_r: float | None = Field(default=None, description=f"The first canonical correlation. {_POOLED}")
    pooled_p: float | None = Field(default=None, description=_POOLED)


class GeneSets(Model):
    sets: int = Field(description="Those tested.")
    features: int
    listed: int = Field(
        description="The features' rows in gene_sets.parquet; fewer than all at the row limit."
    )
    scored_patients: int = Field(description="Those with an image score; 0 when it was not tested.")
    min_genes: int
    untested: dict[str, tuple[int, int]] = Field(description="By set, its genes found and listed.")


class AssocSummary(Header):
    """`summary.json`. A table is in the folder only when its analysis could be made."""

    kind: Literal["assoc_summary"] = "assoc_summary"
    patients: int
    site: str | None = Field(default=None, description="Where the sites came from; null when pooled.")
    sites: int = 1
    covariates: list[str] = Field(default_factory=list)
    exclusions: list[Exclusion] = Field(default_factory=list, description="Patients who lack a covariate.")
    comparisons: list[Comparison] = Field(default_factory=list)
    screen: Screen | None = None
    signature: str | None = Field(default=None, description="Its name in signature.parquet.")
    sums: list[list[str]] = Field(default_factory=list, description="The codewords of each sum.")
    cca: Cca | None = None
    gene_sets: GeneSets | None = None
    notes: list[str] = Field(default_factory=list, description="What was left out and why, in sentences.")


READERS: dict[type[Header], Callable[[Path], object]] = {
    AssocSummary: partial(read_document, model=AssocSummary),
    **{
        model: partial(read_table, model=model)
        for model in (
            GroupTestsHeader,
            CorrelationsHeader,
            CorrelationGridHeader,
            LoadingsHeader,
            GeneSetsHeader,
        )
    },
}
