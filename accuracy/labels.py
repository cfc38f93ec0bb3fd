"""label-model on five real mutations, against scikit-learn's tuned logistic regression on the same folds."""

import numpy as np
from sklearn.linear_model import LogisticRegressionCV
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from accuracy.cohorts import CACHE, CANCERS, cohort_file, run_tool
from benchmarks.harness import show_figure
from histomine.shared.learning.folds import choose_folds
from histomine.shared.learning.options import METHOD
from histomine.shared.learning.validation import training_sets
from histomine_schemas.cohort import read_cohort
from histomine_schemas.document import read_document
from histomine_schemas.labels import LabelSummary


def peer_auroc(cohort, label, source):
    """Sites are pooled. As in ours, pairs lie within a fold."""
    cohort = cohort.only(np.array(cohort.clinical[label]) != "", "no label")
    features, mutated = cohort.image.values, np.array(cohort.clinical[label], float) == 1
    tuned = LogisticRegressionCV(
        Cs=np.logspace(-5, 0, 10),
        l1_ratios=[0],
        scoring="roc_auc",
        max_iter=1000,
        use_legacy_attributes=False,
    )
    areas, pairs = [], []
    for _, training in training_sets(choose_folds(METHOD, {}, len(mutated), source)):
        model, tested = make_pipeline(StandardScaler(), tuned), mutated[~training]
        model.fit(features[training], mutated[training])
        areas.append(roc_auc_score(tested, model.decision_function(features[~training])))
        pairs.append(tested.sum() * (~tested).sum())
    return np.average(areas, weights=pairs)


def main():
    print("AUROC of label-model, pooled and within hospitals, and of scikit-learn, pooled")
    ours, theirs = {}, {}
    for cancer in CANCERS:
        cohort, output = read_cohort(source := cohort_file(cancer)), CACHE / cancer / "labels"
        labels = [name for name in cohort.clinical if name.endswith("_mutated")]
        run_tool("label-model", "fit", source, "--label", *labels, "-o", output)
        for each in read_document(output / "summary.json", LabelSummary).labels:
            name = f"{each.label.removesuffix('_mutated')} in {cancer.upper()}"
            ours[name], theirs[name] = each.pooled.auroc, peer_auroc(cohort, each.label, source)
            print(
                f"{name:<15} {sum(each.patients.values())} patients, {each.classes[0].patients:3} mutated  "
                f"pooled {ours[name]:.3f}  scikit-learn {theirs[name]:.3f}  within hospitals "
                f"{each.auroc:.3f} ({each.auroc_low:.2f} to {each.auroc_high:.2f}), p = {each.p:.3f}",
                flush=True,
            )
    mean, peer = np.mean([*ours.values()]), np.mean([*theirs.values()])
    show_figure("TP53 in LUAD, pooled", ours["TP53 in LUAD"], at_least=0.7)
    show_figure("Mean of the five, pooled", mean, at_least=0.64)
    show_figure(f"  less scikit-learn's {peer:.3f}", mean - peer, at_least=0)


if __name__ == "__main__":
    main()
