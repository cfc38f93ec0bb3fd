"""Missing values in a patients x variables table."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from histomine.shared.phrases import counted
from histomine.shared.tables.account import Account


def with_medians(frame: pd.DataFrame, variable: str, account: Account) -> NDArray[np.float64]:
    """The values, with each gap filled by its column's median. `fillna` would take a step for each gene."""
    values = frame.to_numpy(float)
    if not (missing := np.isnan(values)).any():
        return values
    account.choose(
        f"The {variable}'s median was filled in for {counted(int(missing.sum()), 'missing value')}."
    )
    return np.where(missing, frame.median(), values)
