"""Every feature against every clinical column that makes two groups."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from histomine.assoc_stats.correlation import Partners, confirmed
from histomine.assoc_stats.groups import LEFT_OUT, two_groups
from histomine.assoc_stats.variables import Variables
from histomine.assoc_stats.welch import welch_tests
from histomine.shared.statistics.adjustment import Adjustment
from histomine.shared.statistics.arrays import NEGLIGIBLE, Flags, Indices
from histomine.shared.statistics.column_names import names_an_outcome
from histomine.shared.statistics.confounders import Confounders
from histomine.shared.statistics.covariates import find_column
from histomine.shared.statistics.multiple_testing import q_values
from histomine_schemas.assoc import Comparison
from histomine_schemas.cohort import Cohort
from histomine_schemas.errors import InputError

_SMALLEST_GROUP = 3


def _comparisons(
    cohort: Cohort, named: Sequence[str], source: Path, notes: list[str]
) -> Iterator[tuple[Comparison, Indices]]:
    asked = {find_column(cohort.clinical, name, source) for name in named}
    for name, column in cohort.clinical.items():
        # A t-test between the dead and the living would ignore how long each was followed.
        if name not in asked and (name in cohort.endpoints or names_an_outcome(name)):
            continue
        found = two_groups(name, column, scales_only=bool(asked) and name not in asked)
        if found and min(found[0].sizes) >= _SMALLEST_GROUP:
            yield found
        elif name in asked:
            cause = f"column `{name}` does not make two groups of at least {_SMALLEST_GROUP} patients"
            raise InputError(source, cause, "recode it to two values, or leave it out of --groups")
        elif found:
            notes.append(f"`{name}` was not tested: a group has under {_SMALLEST_GROUP} patients.")


def against_groups(image: Variables, in_second: Flags, adjustment: Adjustment, seed: int) -> pd.DataFrame:
    pooled = welch_tests(image.values, in_second, Adjustment.pooled(len(in_second)))
    tests = pd.DataFrame(
        {
            "feature": image.names,
            "mean_first": image.values[:, ~in_second].mean(axis=1),
            "mean_second": image.values[:, in_second].mean(axis=1),
            "pooled_t": pooled["t"],
            "pooled_p": pooled["p"],
        }
    )
    telling = adjustment.unit(in_second.astype(float)) ** 2 > NEGLIGIBLE
    if min(np.sum(telling & in_second), np.sum(telling & ~in_second)) < _SMALLEST_GROUP:
        return tests.assign(
            t=np.nan, df=np.nan, p=np.nan, robust_r=np.nan, robust_p=np.nan, status="confounded"
        )
    tests = tests.assign(**welch_tests(image.values, in_second, adjustment))
    ranks = Partners(in_second[None].astype(float), adjustment).of_ranks(image.values, seed)
    r = np.where(tests["p"].isna(), np.nan, ranks.r(slice(None))[0])
    return tests.assign(robust_r=r, robust_p=ranks.p(r), status=np.where(np.isnan(r), "constant", "ok"))


def compare_groups(
    given: Confounders, named: Sequence[str], seed: int, source: Path, notes: list[str]
) -> tuple[list[Comparison], pd.DataFrame | None]:
    image, comparisons, tables = Variables.of(given.cohort.image), [], []
    for comparison, group in _comparisons(given.cohort, named, source, notes):
        name, kept = comparison.variable, group != LEFT_OUT
        tests = against_groups(image.among(kept), group[kept] == 1, given.adjustment(name).subset(kept), seed)
        if tests["status"][0] == "confounded":
            notes.append(f"The sites or covariates all but decide `{name}`, so it has pooled t-tests only.")
        comparisons.append(comparison)
        tables.append(tests.assign(variable=name))
    if not tables:
        notes.append("No clinical column makes two groups, so there are no t-tests.")
        return [], None
    tests = pd.concat(tables, ignore_index=True)
    q, robust_q = (q_values(tests[name].to_numpy()) for name in ("p", "robust_p"))
    return comparisons, tests.assign(q=confirmed(q, robust_q), robust_q=robust_q)
