"""The options of cond-test."""

from dataclasses import dataclass
from typing import Annotated, Literal

from cyclopts import Parameter
from cyclopts.validators import Number

from histomine.shared.command.app import Count, Share
from histomine.shared.statistics.options import Covariates, Site

Grid = tuple[float, float, float]


def _check_grid(_: object, grid: Grid) -> None:
    largest, smallest, step = grid
    if not (0.001 <= smallest <= largest <= 100 and 0.0001 <= step <= 100):
        raise ValueError("Give LARGEST SMALLEST STEP: penalties from 100 to 0.001, a step from 0.0001.")


@dataclass(frozen=True)
class LassoOptions:
    """The constants of debiased-lasso.

    Parameters
    ----------
    outcome_penalties
        LARGEST SMALLEST STEP of the penalties tried in the lasso of log time.
    variable_penalties
        The same for the lasso of the tested variable.
    outcome_gamma
        Weight of the model-space term of the extended BIC, in the lasso of log time.
    variable_gamma
        The same for the lasso of the tested variable.
    """

    outcome_penalties: Annotated[Grid, Parameter(validator=_check_grid)] = (0.28, 0.10, 0.005)
    variable_penalties: Annotated[Grid, Parameter(validator=_check_grid)] = (0.30, 0.03, 0.003)
    outcome_gamma: Share = 0.02
    variable_gamma: Share = 0.6


@dataclass(frozen=True, kw_only=True)
class ConditionalOptions:
    """What is tested, and how.

    Parameters
    ----------
    test
        Test each gene given all image features, or each image feature given the genes.
    method
        debiased-lasso is the published test, for reproduction: its p-values run small.
    endpoint
        Which of the cohort's endpoints is the outcome. Default: the first.
    max_genes
        Use this many genes, the most variable.
    min_events
        Refuse a cohort with fewer events than this, plus one per covariate term.
    """

    test: Literal["genes", "image"]
    method: Literal["calibrated", "debiased-lasso"] = "calibrated"
    endpoint: str | None = None
    site: Site = None
    covariates: Covariates = ()
    max_genes: Count = 5000
    min_events: Annotated[int, Parameter(validator=Number(gte=10))] = 10
    lasso: Annotated[LassoOptions, Parameter(name="*", group="debiased-lasso")] = LassoOptions()
