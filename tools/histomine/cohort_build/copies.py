"""Rows of features that repeat one another, as those of a slide's copies and links do."""

from collections import defaultdict
from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from histomine.cohort_build.placement import Unit
from histomine.cohort_build.rows import FeatureRows
from histomine.cohort_build.slide_table import SlideTable
from histomine.shared.phrases import counted, listing
from histomine.shared.statistics.arrays import Floats, Indices
from histomine.shared.tables.account import Account

_CHANCE = 0.001


def originals(values: Floats) -> Indices:
    """For each row, the first that it repeats, or itself.

    Two patients can have equal grades, small counts or zeros. So equal rows are copies only if such a
    coincidence is unlikely in a table of this size and with values this fine.
    """
    plain = np.where(np.isnan(values), np.nan, values + 0.0)  # one spelling of NaN and of zero
    kinds = pd.factorize(np.array([row.tobytes() for row in plain], object))[0]
    _, first, counts = np.unique(kinds, return_index=True, return_counts=True)
    found = np.arange(len(values))
    if len(first) in (1, len(values)):
        return found
    distinct = plain[first]
    steps = np.diff(np.sort(distinct, axis=0), axis=0)
    span = np.nansum(steps, axis=0)
    finest = np.where(steps > 0, steps, np.inf).min(axis=0)
    grain = np.where(span > 0, np.minimum(finest / np.where(span > 0, span, 1), 0.5), 1)
    for kind in np.flatnonzero(counts > 1):
        row = distinct[kind]
        shared = ((distinct == row).sum(axis=0) - 1) / (len(distinct) - 1)
        chances = np.maximum(shared, grain)[np.abs(row) > 0]
        if np.log(chances).sum() + 2 * np.log(len(distinct)) < np.log(2 * _CHANCE):
            found[kinds == kind] = first[kind]
    return found


def _name(unit: Unit) -> str:
    return unit.slide or unit.patient


def without_copies(
    table: SlideTable,
    origins: Mapping[str, FeatureRows],
    patients: Collection[str],
    earlier: Collection[str],
    account: Account,
) -> SlideTable:
    """The rows of `patients`, less those that repeat a family's features of another row.

    A row stays with the first patient by id, or with one of `earlier`, on whom a model may have been trained.
    """
    own, earlier = set(patients), set(earlier)
    units = [unit for unit in table.units if unit.patient in own or unit.patient in earlier]
    units.sort(key=lambda unit: unit.patient in own)
    values, families = table.values.loc[units], defaultdict(list)
    for name in values:
        families[origins[str(name)].family or origins[str(name)].path].append(name)
    repeated: dict[Unit, Unit] = {}
    for names in families.values():
        for row, first in enumerate(originals(values[names].to_numpy())):
            if row != first and units[row].patient in own:
                repeated.setdefault(units[row], units[first])
    kept = [unit for unit in units if unit.patient in own and unit not in repeated]
    account.exclude("slide", "repeats the features of another", map(_name, repeated))
    account.exclude(
        "patient", "image features are a copy of another patient's", own - {unit.patient for unit in kept}
    )
    if pairs := [
        f"{_name(copy)} = {_name(first)}" for copy, first in repeated.items() if copy.patient != first.patient
    ]:
        account.cautions.append(
            f"Image features were repeated under another patient's id for {counted(len(pairs), 'slide')} "
            f"({listing(pairs, 3)}). Each counts once, under the second id: check that it is the right one."
        )
    return table.only(kept)
