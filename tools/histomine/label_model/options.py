"""Which patients are compared, in `fit` and in `apply`."""

from dataclasses import dataclass
from typing import Annotated

from cyclopts import Parameter

from histomine.shared.command.app import Several
from histomine.shared.statistics.options import Covariates, Site


@Parameter(name="*")
@dataclass(frozen=True)
class LabelOptions:
    """Options of both commands.

    Parameters
    ----------
    leave_out
        Values of a label that count as missing, such as `equivocal` or a class too small to validate.
    """

    leave_out: Annotated[tuple[str, ...], Several] = ()
    site: Site = None
    covariates: Covariates = ()


OPTIONS = LabelOptions()
