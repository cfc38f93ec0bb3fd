"""The validated C-index on four TCGA cohorts, beside published figures and scikit-survival's learners."""

import numpy as np
import pandas as pd

from accuracy import peers
from accuracy.cohorts import CACHE, CANCERS, results, run_tool, slide_sheet, table
from benchmarks.harness import show_figure
from histomine.shared.learning.concordance import concordance
from histomine_schemas.cohort import read_cohort
from histomine_schemas.survival import read_survival_summary

# From HIPT's own result files, on its folds, with 3 to 8% more patients.
PUBLISHED = {
    "HIPT, published": {"kirc": 0.642, "luad": 0.538, "stad": 0.570},
    "attention MIL, published": {"kirc": 0.561, "luad": 0.584, "stad": 0.562},
}
PEERS = {"elastic net": peers.elastic_net, "random survival forest": peers.forest}
OURS, PAPER = "histomine", "histomine --top 5"


def fit(cohort, name, *options):
    folder = cohort.parents[1] / name
    run_tool("survival-model", "fit", cohort, "-o", folder, *options)
    return read_survival_summary(folder / "summary.json"), pd.read_parquet(folder / "scores.parquet")


def on_one_split(path):
    """Sites pooled, on HIPT's folds or, where there are none, on our first split."""
    cohort = read_cohort(path)
    split = ["--fold-column", "fold"] if "fold" in cohort.clinical else ["--repeats", 1]
    options = [*split, "--site", "none", "--permutations", 1]
    summary, scores = fit(path, "one-split", *options)
    found = {OURS: summary.image_score.c_index}
    found[PAPER] = fit(path, "top-five", *options, "--top", 5)[0].image_score.c_index
    time, event, folds = (scores[name].to_numpy() for name in ("time", "event", "fold"))
    for name, peer in PEERS.items():
        predicted = peers.held_out(peer, cohort.image.values, time, event, folds)
        found[name] = concordance(predicted, time, event, 0 * folds, folds[None]).value
    return found


def by_default(folder):
    score = read_survival_summary(folder / "survival" / "summary.json").image_score
    return {
        "pooled": score.pooled.c_index,
        "within hospitals": score.c_index,
        "  95% interval from": score.c_index_low,
        "  to": score.c_index_high,
        "  p": score.p,
    }


def built(cancer, name, *options):
    path = CACHE / cancer / name / "cohort.h5"
    path.parent.mkdir(exist_ok=True)
    run_tool("cohort-build", *options, "--clinical", table(cancer, "clinical.csv"), "-o", path)
    return path


def with_genes(cancer, folder):
    features = sorted(folder.glob("slides/*.features.parquet"))
    options = ["--slides", slide_sheet(cancer), "--expression", table(cancer, "expression.csv.gz")]
    path = built(cancer, "genes", "--features", *features, *options)
    summary, _ = fit(path, "with-genes", "--site", "none", "--permutations", 1)
    (gain,) = summary.gains
    gains = {"gain from the image": gain.gain, "  95% interval from": gain.gain_low, "  to": gain.gain_high}
    return {model.name: model.c_index for model in summary.models} | gains


def show(title, by_cohort):
    rows = pd.DataFrame(by_cohort)
    if len(by_cohort) > 1:
        rows["mean"] = rows.mean(axis=1, skipna=False).where(~rows.index.str.startswith(" "))
    print(f"\n{title}\n{rows.to_string(float_format='{:.3f}'.format, na_rep='')}", flush=True)
    return rows


def main():
    folders = {cancer: results(cancer) for cancer in CANCERS}
    default = show(
        "Defaults: five times five folds", {cancer: by_default(folders[cancer]) for cancer in CANCERS}
    )
    published = {
        cancer: {name: each.get(cancer, np.nan) for name, each in PUBLISHED.items()} for cancer in CANCERS
    }
    split = show(
        "Sites pooled, all on the same five folds",
        {cancer: on_one_split(folders[cancer] / "cohort.h5") | published[cancer] for cancer in CANCERS},
    )
    show("With genes, sites pooled", {cancer: with_genes(cancer, folders[cancer]) for cancer in CANCERS})

    path = built("luad", "interpretable", "--features", table("luad", "interpretable_features.csv"))
    fit(path, "interpretable/survival")
    show("Interpretable features", {"luad": by_default(path.parent) | on_one_split(path)})

    print()
    ours = split["mean"][OURS]
    show_figure("mean C-index, sites pooled, on the published folds", ours, at_least=0.64)
    show_figure("the same, against the aim", ours, at_least=0.66, aim=True)
    for name in (PAPER, *PEERS):
        show_figure(f"lead over {name}", ours - split["mean"][name], at_least=0)
    for cancer in ("kirc", "lihc"):
        show_figure(f"p within hospitals, {cancer}", default[cancer]["  p"], at_most=0.05)


if __name__ == "__main__":
    main()
