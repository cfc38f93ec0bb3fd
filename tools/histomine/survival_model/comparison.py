"""The comparison of models: clinical covariates, genes, image and their combinations."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np

from histomine.shared.learning.concordance import Z_95
from histomine.shared.learning.permutation import Null
from histomine.shared.statistics.arrays import Floats, Indices, or_null
from histomine.shared.survival.cox import CoxModel
from histomine.shared.survival.follow_up import FollowUp
from histomine.shared.survival.horizon import Horizon
from histomine.shared.survival.screen import NO_INFORMATION, chi2_p
from histomine.survival_model.combination import Combiner, Ingredient, Prediction
from histomine.survival_model.figures import c_index, effect
from histomine_schemas.survival import Gain, HazardRatio, ModelFigures, Part

Parts = tuple[Part, ...]


@dataclass(frozen=True)
class ModelComparison:
    predictions: dict[Parts, Prediction]
    models: list[ModelFigures]
    gains: list[Gain]


@dataclass(frozen=True)
class Contenders:
    alone: Mapping[Part, Ingredient]
    """The genes' score, if there is one, and then the image's."""
    given_covariates: Mapping[Part, Ingredient]
    frozen: Mapping[Parts, Prediction] = field(default_factory=dict)
    """Models that need no fitting."""


def compare(
    contenders: Contenders, follow_up: FollowUp, splits: Indices, horizon: Horizon | None
) -> ModelComparison:
    clinical = [Ingredient.fixed(values) for values in follow_up.covariates]
    plain = follow_up.with_covariates(follow_up.covariates[:0])
    combiner = Combiner(plain, splits, horizon.at if horizon else None)

    def predict(parts: Parts) -> Prediction:
        if parts[0] == "clinical":
            return combiner.predict(clinical + [contenders.given_covariates[part] for part in parts[1:]])
        return contenders.frozen.get(parts) or combiner.predict([contenders.alone[part] for part in parts])

    names: list[Part] = ["clinical", *contenders.alone] if clinical else [*contenders.alone]
    predictions = {
        parts: predict(parts) for size in range(len(names)) for parts in combinations(names, size + 1)
    }
    found = {parts: prediction.concordance(plain) for parts, prediction in predictions.items()}
    models = [
        ModelFigures(
            parts=list(parts),
            **dict(c_index(found[parts], each.inflation)),
            auc=or_null(horizon.auc(each.by_repeat, plain.strata, each.splits)) if horizon else None,
            brier=horizon.brier(each.survival) if horizon and each.survival is not None else None,
            frozen=each.splits is None,
        )
        for parts, each in predictions.items()
    ]
    gains = []
    for parts in [parts for parts in predictions if "image" not in parts]:
        larger = (*parts, "image")
        inflation = max(predictions[each].inflation for each in (larger, ("image",)))
        gain, low, high = map(or_null, found[larger].gain_over(found[parts], inflation))
        gains.append(Gain(over=list(parts), gain=gain, gain_low=low, gain_high=high))
    return ModelComparison(predictions, models, gains)


def _covariate_ratios(model: CoxModel, terms: Mapping[str, str]) -> Iterator[HazardRatio]:
    for at, (term, column) in enumerate(terms.items()):
        variance = model.covariance[at, at]
        bounded = model.converged and 0 < variance < NO_INFORMATION
        log_hr, se = np.array([model.coefficients[at], np.sqrt(variance) if bounded else np.nan])
        with np.errstate(over="ignore"):  # per unit of a tiny scale
            hr, low, high = np.exp((log_hr + Z_95 * se * np.array([0, -1, 1])) / model.scales[at])
        yield HazardRatio(
            term=term,
            per="unit" if term == column else "level",
            status="ok" if bounded else "not_converged",
            hr=or_null(hr),
            hr_low=or_null(low),
            hr_high=or_null(high),
            p=or_null(float(chi2_p((log_hr / se) ** 2))),
        )


def multivariable(
    model: CoxModel,
    terms: Mapping[str, str],
    scores: Mapping[str, Floats],
    nulls: Mapping[str, Null],
    directed: Sequence[str] = (),
) -> list[HazardRatio]:
    """Of the covariates and the scores in one model. Held-out scores are judged by their `nulls`."""
    follow_up = model.follow_up
    ratios = list(_covariate_ratios(CoxModel(follow_up.given(np.array([*scores.values()]))), terms))
    for name, values in scores.items():
        others = [other for key, other in scores.items() if key != name]
        base, null = CoxModel(follow_up.given(np.array(others))) if others else model, nulls.get(name)
        if null and others:
            null = null.judging(values[None], base.target)
        found = effect(values, base, null, has_direction=name in directed)
        ratios.append(HazardRatio(term=name, per="interquartile range", **dict(found)))
    return ratios
