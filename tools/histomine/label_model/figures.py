"""How well validated scores and probabilities tell a label's classes apart."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass

import numpy as np
import pandas as pd
from scipy.stats import binomtest
from sklearn.metrics import average_precision_score, roc_curve

from histomine.label_model.classes import Label
from histomine.label_model.logistic import with_covariates
from histomine.shared.learning.concordance import Concordance, concordance
from histomine.shared.learning.permutation import from_site_medians
from histomine.shared.learning.validation import held_out_by_repeat, inflation, training_sets
from histomine.shared.statistics.adjustment import Adjustment
from histomine.shared.statistics.arrays import Floats, Indices, or_null
from histomine_schemas.labels import Area, AreaGain

_PATIENTS_PER_GROUP, _MOST_GROUPS = 40, 10


@dataclass(frozen=True)
class Areas:
    """Of each class against the rest."""

    by_class: list[Concordance]
    inflation: float

    @classmethod
    def of(
        cls, scores: Floats, label: Label, sites: Indices, splits: Indices | None, inflation: float
    ) -> "Areas":
        """`scores` is classes x repeats x patients, or classes x patients without `splits`."""
        at_once = np.zeros(len(sites))
        pairs = zip(scores, label.members, strict=True)
        return cls([concordance(score, at_once, own, sites, splits) for score, own in pairs], inflation)

    @property
    def mean(self) -> Concordance:
        value, influence, pair_variance = (
            np.mean(each, axis=0) for each in zip(*map(astuple, self.by_class), strict=True)
        )
        return Concordance(float(value), influence, float(pair_variance) / len(self.by_class))

    def area(self, row: int | None = None) -> Area:
        figure = self.mean if row is None else self.by_class[row]
        low, high = map(or_null, figure.interval(self.inflation))
        return Area(auroc=figure.value, auroc_low=low, auroc_high=high)


def gain_over_covariates(
    by_fold: Sequence[Floats],
    label: Label,
    adjustment: Adjustment,
    splits: Indices,
    covariates: list[str],
    image_inflation: float = 1,
) -> AreaGain:
    """In each fold, the scores of the training patients too must be from models that never saw them."""

    def areas(scores: Sequence[Floats | None]) -> Areas:
        odds = [
            with_covariates(score, label.members, adjustment, training)
            for score, (_, training) in zip(scores, training_sets(splits), strict=True)
        ]
        noise = inflation(splits, odds, adjustment.by_site)
        return Areas.of(held_out_by_repeat(splits, odds), label, adjustment.sites, splits, noise)

    alone, both = areas([None] * len(by_fold)), areas(by_fold)
    # Not the covariates' own inflation: useless ones change sign from fold to fold, and would hide any gain.
    gain, low, high = both.mean.gain_over(alone.mean, max(both.inflation, image_inflation))
    return AreaGain(
        covariates=covariates,
        alone=alone.area(),
        with_image=both.area(),
        gain=gain,
        gain_low=or_null(low),
        gain_high=or_null(high),
    )


def average_precisions(label: Label, scores: Floats, sites: Indices) -> list[float]:
    return list(map(average_precision_score, label.members, from_site_medians(scores, sites)))


def brier_scores(label: Label, probabilities: Floats) -> tuple[float, float]:
    """With the model, and with the classes' shares alone."""
    errors = label.indicators - probabilities[label.scored_codes]
    return float(np.mean(errors**2)), float(label.indicators.var(axis=1).mean())


def roc_curves(label: Label, scores: Floats, sites: Indices) -> Iterator[pd.DataFrame]:
    for name, own, score in zip(label.scored, label.members, from_site_medians(scores, sites), strict=True):
        false, true, _ = roc_curve(own, score)
        rates = {"false_positive_rate": false, "true_positive_rate": true}
        yield pd.DataFrame({"label": label.column, "class": name, **rates})


def calibration_curves(label: Label, probabilities: Floats) -> Iterator[pd.DataFrame]:
    count = min(max(len(label.codes) // _PATIENTS_PER_GROUP, 3), _MOST_GROUPS)
    for name, own, probability in zip(
        label.scored, label.members, probabilities[label.scored_codes], strict=True
    ):
        edges = np.quantile(probability, np.arange(1, count) / count)
        groups = pd.DataFrame({"predicted": probability, "observed": own}).groupby(
            np.digitize(probability, edges)
        )
        low, high = zip(
            *(
                binomtest(int(each.sum()), len(each)).proportion_ci(method="wilson")
                for _, each in groups["observed"]
            ),
            strict=True,
        )
        identity = {"label": label.column, "class": name}
        yield groups.mean().assign(**identity, patients=groups.size(), observed_low=low, observed_high=high)
