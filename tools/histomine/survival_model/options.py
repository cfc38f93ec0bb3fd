"""The options that `fit` and `apply` share. Light to import."""

from dataclasses import dataclass

from cyclopts import Parameter

from histomine.shared.command.app import Positive
from histomine.shared.statistics.options import Covariates, Site


@Parameter(name="*", group="Outcome")
@dataclass(frozen=True)
class Question:
    """Which outcome is tested, what it is adjusted for, and what is reported.

    Parameters
    ----------
    endpoint
        One of the cohort's endpoints. Default: the first, or for `apply` the model's if the cohort has it.
    strata
        A clinical column whose groups each have their own baseline hazard.
    batch
        The clinical column that names the staining or scanning batch, for the confounding check.
    horizon_years
        The time at which survival is predicted, and the predictions are judged.
    """

    endpoint: str | None = None
    covariates: Covariates = ()
    strata: str | None = None
    site: Site = None
    batch: str | None = None
    horizon_years: Positive = 4.0


QUESTION = Question()
