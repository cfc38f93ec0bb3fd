"""label-model with 1,000 permutations against scikit-learn's nested cross-validation with none."""

import sys

from benchmarks.association import simulated_cohort
from benchmarks.harness import CACHE, measure, show_cost, show_figure

PEER = """
import sys, h5py, numpy as np
from sklearn.linear_model import LogisticRegressionCV
from sklearn.model_selection import RepeatedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
with h5py.File(sys.argv[1]) as file:
    x, y = file["image/values"][()], file["clinical/values"][()][:, -1] == b"True"
grid = np.logspace(-5, 0, 10)
tuned = LogisticRegressionCV(Cs=grid, l1_ratios=[0], scoring="roc_auc", use_legacy_attributes=False)
folds = RepeatedKFold(n_splits=5, n_repeats=int(sys.argv[2]), random_state=0)
print(cross_val_score(make_pipeline(StandardScaler(), tuned), x, y, cv=folds, scoring="roc_auc").mean())
"""


def ours(patients, features):
    arguments = simulated_cohort(patients, features, 1), "--label", "mutated", "-o", CACHE / "labels-out"
    cost = measure("label-model", "fit", *arguments, "--threads", 1, "--quiet", repeats=1)
    show_cost(f"label-model fit, {patients:,} patients, {features:,} features, 1,000 permutations", cost)
    return cost


def against_peer(features):
    cost = ours(400, features)
    peer = measure(sys.executable, "-c", PEER, simulated_cohort(400, features, 1), 5, repeats=1)
    show_cost("scikit-learn's tuned logistic regression, as many folds", peer)
    show_figure("  times faster", peer.wall_s / cost.wall_s, at_least=1)


def main():
    for features in (600, 2000):
        against_peer(features)
    ours(4000, 2000)


if __name__ == "__main__":
    main()
