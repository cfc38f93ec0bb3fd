"""scikit-survival's learners, tuned inside each training set as its manual shows."""

import warnings

import numpy as np
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.preprocessing import StandardScaler
from sksurv.ensemble import RandomSurvivalForest
from sksurv.linear_model import CoxnetSurvivalAnalysis
from sksurv.metrics import concordance_index_censored
from sksurv.util import Surv


def elastic_net(features, outcome, new):
    """One path per inner fold serves all 50 penalties, which is far quicker than a grid search."""
    scaler = StandardScaler().fit(features)
    features, new = scaler.transform(features), scaler.transform(new)
    whole = CoxnetSurvivalAnalysis(l1_ratio=0.5, n_alphas=50, alpha_min_ratio=0.05).fit(features, outcome)
    alphas, quality = whole.alphas_[1:], 0
    for inner, tested in KFold(5, shuffle=True, random_state=0).split(features):
        path = CoxnetSurvivalAnalysis(l1_ratio=0.5, alphas=alphas).fit(features[inner], outcome[inner])
        event, time = outcome["event"][tested], outcome["time"][tested]
        quality += np.array(
            [
                concordance_index_censored(event, time, path.predict(features[tested], alpha))[0]
                for alpha in alphas
            ]
        )
    return whole.predict(new, alphas[quality.argmax()])


def forest(features, outcome, new):
    trees = RandomSurvivalForest(50, low_memory=True, random_state=0)
    search = GridSearchCV(
        trees, {"min_samples_leaf": [5, 15, 40]}, cv=KFold(3, shuffle=True, random_state=0), refit=False
    )
    best = search.fit(features, outcome).best_params_
    return trees.set_params(n_estimators=300, **best).fit(features, outcome).predict(new)


def held_out(peer, features, time, event, folds):
    """`features` is patients x features."""
    outcome, scores = Surv.from_arrays(event, time), np.empty(len(time))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of penalties that are too large or too small
        for fold in np.unique(folds):
            inside = folds != fold
            scores[~inside] = peer(features[inside], outcome[inside], features[~inside])
    return scores
