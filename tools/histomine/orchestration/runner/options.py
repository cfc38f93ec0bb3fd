"""The options of `histomine run`, which the Nextflow workflow takes too."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Group, Parameter

from histomine.shared.command.app import Count, Positive, Seed, Several
from histomine.shared.tables.options import TABLE_OPTIONS, TableOptions

Columns = Annotated[tuple[str, ...], Several]
Flags = Annotated[str, Parameter(allow_leading_hyphen=True, show_default=False)]


@Parameter(name="*", group=Group("Inputs", sort_key=1))
@dataclass(frozen=True)
class Inputs:
    """The files of a study.

    Parameters
    ----------
    slides
        A slide sheet, or a folder of slides.
    clinical
        Follow-up and clinical columns. Without it the run stops after the features.
    expression
        Gene expression.
    signature
        A list of genes whose mean is the genomic score.
    codebook
        A finished codebook, to use in place of fitting one.
    examples
        A folder of labelled example regions, for choosing K.
    features
        Feature tables, to use in place of reading slides.
    """

    slides: Path | None = None
    clinical: Path | None = None
    expression: Path | None = None
    signature: Path | None = None
    codebook: Path | None = None
    examples: Path | None = None
    features: Annotated[tuple[Path, ...], Several] = ()


@Parameter(name="*", group=Group("Images", sort_key=2))
@dataclass(frozen=True)
class ImageOptions:
    """From slides to features.

    Parameters
    ----------
    mpp
        µm per pixel, for every slide with no `mpp` in the sheet. It overrides the files' own.
    stain_vectors
        Absorbance of red, green and blue for the nuclear stain, then for the counterstain.
    k
        Number of codewords. Default: 70.
    k_range
        Choose K from LOW to HIGH in steps of STEP.
    tiles
        Tiles per slide for the nuclei features. Default: 20.
    no_nuclei
        Leave out the nuclei features.
    """

    mpp: Positive | None = None
    stain_vectors: tuple[float, float, float, float, float, float] | None = None
    k: Annotated[Count | None, Parameter(name=["-k", "--k"])] = None
    k_range: tuple[int, int, int] | None = None
    tiles: Count | None = None
    no_nuclei: bool = False


@Parameter(name="*", group=Group("Statistics", sort_key=4))
@dataclass(frozen=True)
class StatisticsOptions:
    """From the cohort to results.

    Parameters
    ----------
    signature_column
        A clinical column that holds a ready genomic score.
    covariates
        Clinical columns to adjust for.
    strata
        A clinical column to stratify the Cox models by.
    site
        The clinical column that names each patient's site.
    batch
        The clinical column that names each patient's batch.
    groups
        Two-group clinical columns to test the features against, besides T and G.
    horizon_years
        Where survival is read off against each score. Default: 4.
    permutations
        Repeats behind the validated p-values. Default: 1000.
    method
        The conditional test. Default: calibrated.
    seed
        Seed of every random draw.
    """

    signature_column: str | None = None
    covariates: Columns = ()
    strata: str | None = None
    site: str | None = None
    batch: str | None = None
    groups: Columns = ()
    horizon_years: Positive | None = None
    permutations: Count | None = None
    method: Literal["calibrated", "debiased-lasso"] | None = None
    seed: Seed | None = None


@Parameter(name="*", group=Group("Any other option of a tool, as one quoted string", sort_key=5))
@dataclass(frozen=True)
class ToolFlags:
    wsi_prep_args: Flags = ""
    gabor_desc_args: Flags = ""
    codebook_fit_args: Flags = ""
    codebook_recode_args: Flags = ""
    nuclei_desc_args: Flags = ""
    cohort_build_args: Flags = ""
    assoc_stats_args: Flags = ""
    survival_model_args: Flags = ""
    cond_test_args: Flags = ""
    cohort_report_args: Flags = ""


@Parameter(name="*")
@dataclass(frozen=True)
class Study:
    inputs: Inputs = field(default_factory=Inputs)
    tables: Annotated[TableOptions, Parameter(group=Group("Tables", sort_key=3))] = TABLE_OPTIONS
    images: ImageOptions = field(default_factory=ImageOptions)
    statistics: StatisticsOptions = field(default_factory=StatisticsOptions)
    tool_flags: ToolFlags = field(default_factory=ToolFlags)


NOTHING_GIVEN = Study()
