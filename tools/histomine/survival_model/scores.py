"""Build the scores on all patients, and validate the way they were built."""

from dataclasses import dataclass, replace

import numpy as np

from histomine.shared.learning.permutation import Null
from histomine.shared.statistics.arrays import Floats, Indices, or_null
from histomine.shared.survival.cox import CoxModel
from histomine.shared.survival.follow_up import FollowUp
from histomine.shared.survival.screen import interaction_screen
from histomine.survival_model.combination import Combiner, Ingredient, Prediction, cox_weights
from histomine.survival_model.comparison import Contenders
from histomine.survival_model.figures import Scored, c_index, effect, figures, held_out_figures
from histomine.survival_model.learned import Learned
from histomine_schemas.survival import AddedValue, JointModel, Part, ScoreSummary

Genomic = Learned | Floats
"""Learned from genes, or a signature's values."""


@dataclass(frozen=True)
class Score:
    summary: ScoreSummary
    validated: Scored
    apparent: Scored | None = None
    on_frozen_scale: Floats | None = None
    """Validated values that are comparable with the apparent ones."""


def _held_out_score(
    prediction: Prediction, apparent: Floats, on_frozen_scale: Floats, model: CoxModel, null: Null
) -> Score:
    validated, fitted = Scored.within(prediction.scores, model.follow_up.strata), Scored.halved(apparent)
    found = held_out_figures(validated, prediction, model, null)
    return Score(
        ScoreSummary(**dict(found), apparent=figures(fitted, model)), validated, fitted, on_frozen_scale
    )


def learned_score(learned: Learned) -> Score:
    return _held_out_score(
        learned.prediction, learned.apparent, learned.on_frozen_scale, learned.model, learned.null
    )


def with_pooled(score: Score, prediction: Prediction, pooled: FollowUp) -> Score:
    found = c_index(prediction.concordance(pooled), prediction.inflation)
    return replace(score, summary=score.summary.model_copy(update={"pooled": found}))


def genomic_score(genomic: Genomic, model: CoxModel, splits: Indices) -> Score:
    """A signature needs no folds, but its C-index is from the same pairs as those it is compared with."""
    if isinstance(genomic, Learned):
        return learned_score(genomic)
    validated, fitted = Scored.within(genomic, model.follow_up.strata), Scored.halved(genomic)
    in_folds = Prediction(np.tile(genomic, (len(splits), 1)), splits).concordance(model.follow_up)
    found = dict(figures(validated, model)) | dict(c_index(in_folds))
    return Score(ScoreSummary(**found, apparent=figures(fitted, model)), validated, fitted, genomic)


def _ingredient(source: Genomic) -> Ingredient:
    return source.ingredient if isinstance(source, Learned) else Ingredient.fixed(source)


def combined_score(image: Learned, genomic: Genomic) -> tuple[Score, Floats]:
    """And its weights of the image and genomic scores. It is judged by the image score's permutations."""
    model, ingredients = image.model, [_ingredient(image), _ingredient(genomic)]
    apparent, validated = np.array(
        [
            (each.apparent, each.on_frozen_scale) if isinstance(each, Learned) else (each, each)
            for each in (image, genomic)
        ]
    ).transpose(1, 0, 2)
    # The paper fits its weights to the apparent scores, which would flatter a score of many features.
    fitted_to = apparent if image.method.top else validated
    weights = cox_weights(model.follow_up, fitted_to, np.array([each.has_direction for each in ingredients]))
    prediction = Combiner(model.follow_up, image.splits).predict(ingredients)
    null = image.null.judging(prediction.scores[None], model.target)
    return _held_out_score(
        prediction, combine(weights, *apparent), combine(weights, *validated), model, null
    ), weights


def combine(weights: Floats, image: Floats, genomic: Floats) -> Floats:
    return np.asarray(weights[0] * image + weights[1] * genomic)


def joint_model(image: Floats, genomic: Floats, model: CoxModel) -> JointModel:
    with_genomic = CoxModel(model.follow_up.given(genomic))
    return JointModel(
        image=effect(image, with_genomic),
        genomic=effect(genomic, CoxModel(model.follow_up.given(image))),
        interaction_p=or_null(interaction_screen(image[None], with_genomic)["interaction_p"][0]),
    )


def added_value(beyond: Learned, apparent: JointModel | None = None) -> AddedValue:
    """`beyond` is the image score that is learned given the signature."""
    validated = Scored.within(beyond.prediction.scores, beyond.model.follow_up.strata)
    found = effect(validated.values, beyond.model, beyond.null)
    return AddedValue(**dict(found), features=beyond.leading, apparent=apparent)


def contenders(image: Learned, genomic: Genomic | None) -> Contenders:
    """A score that is to stand without the covariates is learned without them."""
    sources: dict[Part, Genomic] = {"image": image} if genomic is None else {"genes": genomic, "image": image}
    follow_up = image.model.follow_up
    plain = follow_up.with_covariates(follow_up.covariates[:0])
    alone = {
        part: _ingredient(
            each.given(plain) if isinstance(each, Learned) and len(follow_up.covariates) else each
        )
        for part, each in sources.items()
    }
    return Contenders(alone, {part: _ingredient(each) for part, each in sources.items()})
