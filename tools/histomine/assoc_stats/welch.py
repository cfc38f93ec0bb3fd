"""Two-group tests of every feature."""

import numpy as np
from scipy import stats

from histomine.assoc_stats.columns import distinct_ranks, varies
from histomine.assoc_stats.pearson import robust_p
from histomine.shared.statistics.arrays import Flags, Floats


def welch_tests(values: Floats, in_second: Flags, seed: int) -> dict[str, Floats]:
    """The numeric columns of the t-test table; NaN for a feature that varies in neither group."""
    first, second = values[~in_second], values[in_second]
    varying = np.where(varies(first) | varies(second), values, np.nan)
    welch = stats.ttest_ind(varying[in_second], varying[~in_second], equal_var=False)
    ranks = stats.pearsonr(distinct_ranks(values, seed), in_second[:, None])
    means = {"mean_first": first.mean(axis=0), "mean_second": second.mean(axis=0)}
    tests = {"t": welch.statistic, "df": welch.df, "p": welch.pvalue}
    return means | tests | {"robust_p": robust_p(welch.statistic, welch.pvalue, *ranks)}
