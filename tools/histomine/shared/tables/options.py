"""The flags that say how to read a study's tables."""

from dataclasses import dataclass
from typing import Annotated, Literal

from cyclopts import Parameter

from histomine.shared.command.app import Several, Share

_Values = Annotated[tuple[str, ...], Several, Parameter(show_default=False)]


@Parameter(name="*", group="Tables")
@dataclass(frozen=True)
class TableOptions:
    """How to read the tables. What is left out is taken from the column names, or refused if ambiguous.

    Parameters
    ----------
    id
        Column of patient ids.
    time
        Column of follow-up times; with --start, of end dates.
    event
        Column that says whether the event happened.
    endpoints
        Several outcomes, such as OS DSS PFI; the first leads. Each is a name or TIME:EVENT columns, with
        =VALUE if the value that means its event must be stated.
    time_unit
        Unit of the times, if the column's name doesn't give it.
    event_value
        The values of --event that mean the event. Needed for 1/2 and for a column named like "censored".
    censored_value
        The values of --event that mean no event. Patients with a value in neither list are left out.
    censor_time
        Column that replaces --time for patients without the event, such as days_to_last_follow_up.
    start
        Column of the dates on which follow-up starts.
    date_format
        How dates are written, such as %d/%m/%Y.
    no_outcome
        Read no time or event from the clinical table.
    set_column
        Clinical column that marks patients as discovery or validation.
    log_expression
        Take log2(x + 1) of expression. With auto, only of values that are plainly not logged yet.
    normalise
        Remove sequencing depth, by the median of ratios. With auto, from read counts whose depths differ.
    genes_in
        Layout of the expression table. Default: from where the patient ids are found.
    max_missing
        Largest share of values that a patient or a gene may lack. The rest are filled with medians.
    clinical_sheet
        Worksheet of a clinical workbook. Default: the first with a table.
    expression_sheet
        Worksheet of an expression workbook. Default: the first with a table.
    decimal
        Decimal mark, for tables in which 1.234 or 1,234 could be read two ways.
    encoding
        Encoding of text tables, such as cp1252 or utf-16.
    """

    id: str | None = None
    time: str | None = None
    event: str | None = None
    endpoints: _Values = ()
    time_unit: Literal["days", "months", "years"] | None = None
    event_value: _Values = ()
    censored_value: _Values = ()
    censor_time: str | None = None
    start: str | None = None
    date_format: str | None = None
    no_outcome: bool = False
    set_column: str | None = None
    log_expression: Literal["auto", "yes", "no"] = "auto"
    normalise: Literal["auto", "yes", "no"] = "auto"
    genes_in: Literal["rows", "columns"] | None = None
    max_missing: Share = 0.25
    clinical_sheet: str | None = None
    expression_sheet: str | None = None
    decimal: Literal["point", "comma"] | None = None
    encoding: str = "utf-8-sig"


TABLE_OPTIONS = TableOptions()
