"""Welch's t-test, carried over to groups that are compared within sites and given covariates."""

import numpy as np
from scipy.special import stdtr

from histomine.shared.statistics.adjustment import Adjustment
from histomine.shared.statistics.arrays import NEGLIGIBLE, Flags, Floats


def welch_tests(features: Floats, in_second: Flags, adjustment: Adjustment) -> dict[str, Floats]:
    """The groups' coefficient over its HC2 standard error, on Satterthwaite's degrees of freedom.

    With nothing to adjust for, that is Welch's test. NaN for a feature that varies in neither group.
    """
    group, scaled = adjustment.unit(in_second.astype(float)), adjustment.unit(features)
    difference = scaled @ group
    squares = (scaled - np.outer(difference, group)) ** 2
    freedom = np.maximum(1 - np.sum(adjustment.basis**2, axis=0) - group**2, NEGLIGIBLE)
    sides = np.array([~in_second, in_second]) * group**2
    variances = squares @ (sides / freedom).T
    side_df = sides.sum(axis=1) ** 2 / (sides**2 / freedom).sum(axis=1)
    variance = np.where(squares.sum(axis=1) > NEGLIGIBLE, variances.sum(axis=1), np.nan)
    variance[variance == 0] = np.nan
    t, df = difference / np.sqrt(variance), 1 / ((variances / variance[:, None]) ** 2 @ (1 / side_df))
    return {"t": t, "df": df, "p": 2 * stdtr(df, -np.abs(t))}
