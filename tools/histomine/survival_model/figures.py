"""A score's headline figures."""

from typing import NamedTuple

import numpy as np

from histomine.shared.learning.concordance import Z_95, Concordance
from histomine.shared.learning.permutation import Null, Permuted, from_site_medians
from histomine.shared.statistics.arrays import Flags, Floats, Indices, or_null
from histomine.shared.survival.cox import CoxModel
from histomine.shared.survival.screen import chi2_p, cox_tests, hazard_ratios, logrank_z
from histomine.shared.survival.table import Table
from histomine.survival_model.combination import Prediction
from histomine_schemas.survival import CIndex, Effect, Figures


class Scored(NamedTuple):
    values: Floats
    high: Flags

    @classmethod
    def cut(cls, values: Floats, cut_point: float) -> "Scored":
        return cls(values, values >= cut_point)

    @classmethod
    def halved(cls, values: Floats) -> "Scored":
        return cls.cut(values, float(np.median(values)))

    @classmethod
    def within(cls, values: Floats, strata: Indices) -> "Scored":
        """Each site and stratum is cut at its own median, so that curves can't part by those alone."""
        return cls.cut(from_site_medians(values, strata), 0) if np.ptp(strata) else cls.halved(values)

    def columns(self, name: str) -> Table:
        return {name: self.values, f"{name}_high": self.high}


def c_index(found: Concordance, inflation: float = 1) -> CIndex:
    low, high = map(or_null, found.interval(inflation))
    return CIndex(c_index=or_null(found.value), c_index_low=low, c_index_high=high)


def _critical_z(permuted: Permuted, wald_z: float) -> float:
    """For a 95% interval. Folds share patients, so held-out z spreads more than a normal does.

    Any lead of the Wald z over the observed one is added: no interval claims more than the permutations.
    """
    upper = np.quantile(permuted.null, 0.975, method="higher")
    either = np.quantile(np.abs(permuted.null), 0.95, method="higher")
    critical = float(max(Z_95, upper, either))
    return (
        critical
        if abs(permuted.observed) > critical
        else critical + max(abs(wald_z) - abs(permuted.observed), 0)
    )


def _one_sided(p: float, direction: float) -> float:
    return p / 2 if direction > 0 else 1 - p / 2


def effect(
    score: Floats, model: CoxModel, null: Null | None = None, *, has_direction: bool = False
) -> Effect:
    """Of the score added to the model. With `null`, the score is held-out and is judged by permutation."""
    tests = cox_tests(score[None], model)
    p, direction, critical = float(tests["p"][0]), float(score @ model.residuals), Z_95
    wrong_way = has_direction and direction < 0 and p < 0.05
    if null:
        p, critical = null.p, _critical_z(null.score, tests["log_hr"][0] / tests["se"][0])
    elif has_direction:
        p = _one_sided(p, direction)
    ratios = {name: or_null(values[0]) for name, values in hazard_ratios(tests, critical).items()}
    return Effect(status=tests["status"][0], p=or_null(p), wrong_way=wrong_way, **ratios)


def figures(scored: Scored, model: CoxModel, *, has_direction: bool = False) -> Figures:
    """For a score that was fixed without these patients' outcomes, or for the apparent view."""
    z = float(logrank_z(scored.high, model.sets))
    p = float(chi2_p(np.array(z**2)))
    return Figures(
        **dict(effect(scored.values, model, has_direction=has_direction)),
        **dict(c_index(Prediction(scored.values).concordance(model.follow_up))),
        logrank_p=or_null(_one_sided(p, z) if has_direction else p),
    )


def held_out_figures(scored: Scored, prediction: Prediction, model: CoxModel, null: Null) -> Figures:
    return Figures(
        **dict(effect(scored.values, model, null)),
        **dict(c_index(prediction.concordance(model.follow_up), prediction.inflation)),
        logrank_p=None if scored.high.all() else null.halves.p,
    )
