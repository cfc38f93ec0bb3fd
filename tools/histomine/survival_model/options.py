"""The options of both commands. Light to import."""

from dataclasses import dataclass
from typing import Annotated

from cyclopts import Parameter
from cyclopts.validators import Number

from histomine.shared.command.app import Count, Positive, Seed, Several


@Parameter(name="*", group="Analysis")
@dataclass(frozen=True)
class Analysis:
    """What the outcome is adjusted for, and what is reported.

    Parameters
    ----------
    covariates
        Clinical columns that every Cox model adjusts for.
    strata
        A clinical column whose groups each have their own baseline hazard.
    site
        The clinical column that names the hospital or laboratory. Sites are strata, and folds hold them
        out whole.
    batch
        The clinical column that names the staining or scanning batch, for the confounding check.
    horizon_years
        The time at which survival is tabulated against each score.
    """

    covariates: Annotated[tuple[str, ...], Several] = ()
    strata: str | None = None
    site: str | None = None
    batch: str | None = None
    horizon_years: Positive = 4.0


@Parameter(name="*", group="Score and validation")
@dataclass(frozen=True)
class Method:
    """How the image score is built and validated.

    Parameters
    ----------
    top
        Number of features in the image score.
    trim
        Share of the patients at each end of a feature whose values are pulled in before it is standardised.
    folds
        Folds of the cross-validation.
    repeats
        Times that the cross-validation is repeated on a new split.
    permutations
        Times that all of it is repeated on permuted patients. The smallest p is 1 / (permutations + 1).
    """

    top: Count = 5
    trim: Annotated[float, Parameter(validator=Number(gte=0, lte=0.25))] = 0.025
    folds: Annotated[int, Parameter(validator=Number(gte=2, lte=20))] = 5
    repeats: Annotated[int, Parameter(validator=Number(gte=1, lte=100))] = 5
    permutations: Annotated[int, Parameter(validator=Number(gte=1, lte=1_000_000))] = 1000
    seed: Seed = 0


ANALYSIS, METHOD = Analysis(), Method()
