"""The options that every statistical tool has. Nothing numerical is imported here."""

from typing import Annotated

from cyclopts import Parameter

from histomine.shared.command.app import Several

Site = Annotated[
    str | None,
    Parameter(
        help="The clinical column that names the hospital or batch; patients are compared within sites. "
        "`none` pools them. Default: TCGA barcodes, and columns named like a hospital, centre or batch."
    ),
]
Covariates = Annotated[
    tuple[str, ...], Several, Parameter(help="Clinical columns that every test is adjusted for.")
]
