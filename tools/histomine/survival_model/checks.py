"""Whether a score's hazards are proportional, and whether it follows something that it shouldn't."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from scipy import stats

from histomine.shared.statistics.arrays import Floats, Indices, members
from histomine.shared.survival.cox import CoxModel
from histomine.shared.survival.curves import kaplan_meier
from histomine.shared.survival.hazards import proportional_hazards
from histomine.survival_model.figures import effect
from histomine.survival_model.sample import Sample
from histomine_schemas.survival import Confounding, HazardsCheck


def hazards_checks(sample: Sample, variables: Mapping[str, Floats]) -> Iterator[HazardsCheck]:
    curve = kaplan_meier(sample.follow_up.time, sample.follow_up.event)
    for name, values in variables.items():
        if effect(values, sample.model).p is not None:
            model = CoxModel(sample.follow_up.given(values))
            for term, test in proportional_hazards(model, [*sample.terms.values(), name], curve).items():
                yield HazardsCheck(model=name, term=term, **test._asdict())


class Dependence(NamedTuple):
    explained: float
    p: float


def _dependence(share: float, df: int, patients: int, p: float) -> Dependence:
    return Dependence(max(1 - (1 - share) * (patients - 1) / (patients - 1 - df), 0), p)


def kruskal_wallis(score: Floats, groups: Indices) -> Dependence | None:
    """Patients of group -1 are left out. None when there is nothing to compare."""
    score, samples = score[groups >= 0], members(groups[groups >= 0])
    if not 1 < len(samples) < len(score) or not np.ptp(score):
        return None
    test = stats.kruskal(*(score[sample] for sample in samples))
    return _dependence(test.statistic / (len(score) - 1), len(samples) - 1, len(score), test.pvalue)


def spearman(score: Floats, values: Floats) -> Dependence | None:
    """Patients with NaN are left out. None when there is nothing to compare."""
    score, values = score[~np.isnan(values)], values[~np.isnan(values)]
    if len(np.unique(values)) < 3 or not np.ptp(score):
        return None
    test = stats.spearmanr(score, values)
    return _dependence(float(test.statistic) ** 2, 1, len(score), float(test.pvalue))


def confounding_checks(sample: Sample, scores: Mapping[str, Floats]) -> Iterator[Confounding]:
    area = sample.cohort.tissue_area_mm2
    for name, score in scores.items():
        tests = [
            (factor, column, "kruskal-wallis", kruskal_wallis(score, codes))
            for factor, (column, codes) in sample.factors.items()
        ]
        for factor, column, test, found in [
            *tests,
            ("tissue_area", None, "spearman", None if area is None else spearman(score, area)),
        ]:
            if found:
                flagged = bool(found.p < 0.05 and found.explained >= 0.1)
                fields = {"score": name, "factor": factor, "column": column, "test": test, "flagged": flagged}
                yield Confounding.model_validate(fields | found._asdict())
