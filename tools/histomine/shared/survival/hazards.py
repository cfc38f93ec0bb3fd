"""Whether hazards are proportional. lifelines has only an older approximation, and no joint test."""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from histomine.shared.statistics.arrays import Indices
from histomine.shared.survival.cox import CoxModel, invert
from histomine.shared.survival.table import Table


class Chi2(NamedTuple):
    chi2: float
    df: int
    p: float


def proportional_hazards(model: CoxModel, names: list[str], curve: Table) -> dict[str, Chi2]:
    """Score tests for a product of each term with Kaplan-Meier time, as R's `cox.zph`.

    `names` has one per covariate; those that share a name are tested together. `curve` is the
    Kaplan-Meier curve of all patients.
    """
    time = model.follow_up.time
    event_times = time[model.sets.order][model.sets.events]
    clock = 1 - curve["survival"][np.searchsorted(curve["time"][1:], event_times)]
    clock -= clock.mean()
    gradient = model.likelihood.schoenfeld[0] @ clock
    crossed = model.likelihood.information(clock)[0]
    variance = model.likelihood.information(clock**2)[0] - crossed @ model.covariance @ crossed

    def test(terms: Indices) -> Chi2:
        chi2 = max(float(gradient[terms] @ invert(variance[np.ix_(terms, terms)]) @ gradient[terms]), 0)
        return Chi2(chi2, len(terms), float(chdtrc(len(terms), chi2)))

    tests = {name: test(np.flatnonzero(np.array(names) == name)) for name in dict.fromkeys(names)}
    return tests | ({"global": test(np.arange(len(names)))} if len(tests) > 1 else {})
