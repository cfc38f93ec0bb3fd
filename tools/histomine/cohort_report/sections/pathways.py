"""Gene sets against the image features and the image score."""

from collections.abc import Iterator
from dataclasses import replace

from pandas import DataFrame

from histomine.cohort_report.blocks import Chart, Fact, Finding, Section, Table, Text
from histomine.cohort_report.plots import genes as plots
from histomine.cohort_report.references import BENJAMINI
from histomine.cohort_report.results import Results
from histomine.cohort_report.sections.adjusted import beyond, scope
from histomine.cohort_report.wording import LEVEL, feature_words, p_is
from histomine.shared.phrases import counted
from histomine_schemas.assoc import IMAGE_SCORE, AssocSummary, GeneSets, GeneSetsHeader

_PAGE_ROWS, _SETS_SHOWN, _FEATURES_SHOWN, _FACTS_PER_FEATURE = 5000, 15, 14, 4


def _finding(tests: DataFrame, subject: str, best_words: str, sets: GeneSets, ending: str) -> Finding:
    count, best = tests["gene_set"][tests["q"] < LEVEL].nunique(), tests.iloc[0]
    if not count:
        evidence = f"None of {counted(sets.sets, 'gene set')} has q < {LEVEL}."
        return Finding(
            f"No evidence that a pathway goes with {subject}{ending}.", evidence, significant=False
        )
    evidence = (
        f"{count:,} of {counted(sets.sets, 'gene set')} at q < {LEVEL}; the strongest is {best['gene_set']}"
        f"{best_words}, r = {best['r']:.2f}, {p_is(best['q'], 'q')}."
    )
    return Finding(f"Pathways go with {subject}{ending}.", evidence, significant=True)


def _score_chart(tests: DataFrame) -> Chart:
    top = tests[:_SETS_SHOWN].sort_values("r", ascending=False)
    significant = top["q"].to_numpy() < LEVEL
    marks = f"Grey bars have q ≥ {LEVEL}." if significant.any() else "None of these is significant."
    return Chart(
        "pathways-score",
        "Pathways and the image score",
        f"The gene sets that follow the validated score most closely. Positive means more active in patients "
        f"whom the image puts at higher risk. {marks}",
        plots.bars(top["gene_set"].tolist(), top["r"].to_numpy(), significant, "Correlation with the score"),
    )


def _feature_chart(tests: DataFrame) -> Chart:
    features = tests["feature"].unique()[:_FEATURES_SHOWN]
    theirs = tests[tests["feature"].isin(features)]
    in_turns = theirs.assign(turn=theirs.groupby("feature").cumcount()).sort_values("turn", kind="stable")
    sets = in_turns["gene_set"].unique()[:_SETS_SHOWN]
    shown = theirs[theirs["gene_set"].isin(sets)]
    r, q = (
        shown.pivot(index="gene_set", columns="feature", values=name).loc[sets, features] for name in "rq"
    )
    rows, columns = r.iloc[:, 0].sort_values().index, r.iloc[0].sort_values().index
    marked = q.loc[rows, columns].to_numpy() < LEVEL
    marks = f"Dots mark q < {LEVEL}." if marked.any() else "None of these is significant."
    values = r.loc[rows, columns].to_numpy()
    return Chart(
        "pathways-features",
        "Pathways and image features",
        f"The features with the best evidence, and the gene sets that follow them most closely. {marks}",
        plots.heat_map(values, marked, rows.tolist(), list(map(feature_words, columns)), of_genes=False),
    )


def sections(results: Results) -> Iterator[Section]:
    folder = results.folder("assoc")
    summary = folder.document("summary.json", AssocSummary)
    if not summary or not (sets := summary.gene_sets):
        return
    if (tests := folder.table("gene_sets.parquet", GeneSetsHeader)) is None:
        return
    section, ending = Section("pathways", "Pathways"), beyond(summary.covariates)
    partners = "each image feature" + " and the validated image score" * bool(sets.scored_patients)
    method = (
        f"Each of {counted(sets.sets, 'gene set')} with at least {sets.min_genes} genes in the cohort was "
        "scored in each patient as the mean of its genes' normal scores, and correlated by ranks with "
        f"{', '.join(filter(None, [partners, scope(summary)]))}. The patient, not the gene, was the unit."
    )
    section.describe(f"{method} False discovery rates were computed over all features and sets.", BENJAMINI)
    section.add(Text(f"{method} Sets overlap, so one process can show up under several names."))
    of_score, of_features = (tests[(tests["feature"] == IMAGE_SCORE) == side] for side in (True, False))
    best = f" with {feature_words(of_features['feature'].iloc[0])}"
    section.findings.append(_finding(of_features, "image features", best, sets, ending))
    if len(of_score):
        finding = _finding(of_score, "the image score", "", sets, ending)
        section.findings.append(replace(finding, headline=False))
        caption = f"In {counted(sets.scored_patients, 'patient')}. q counts these tests alone."
        section.add(
            _score_chart(of_score),
            Table(
                "pathways-score",
                "Gene sets against the image score",
                caption,
                of_score.drop(columns="feature"),
                folded=True,
            ),
        )
    all_tests = f"q counts all {counted(sets.features * sets.sets, 'test')}."
    untested = DataFrame(
        [(name, *sizes) for name, sizes in sets.untested.items()],
        columns=["gene_set", "genes_found", "genes_listed"],
    )
    section.add(
        _feature_chart(of_features),
        Table("pathways", "Gene sets against image features", all_tests, of_features, _PAGE_ROWS),
        Table(
            "pathways-untested",
            "Gene sets that were not tested",
            "Too few of their genes vary in the cohort.",
            untested,
            _PAGE_ROWS,
            folded=True,
        ),
    )
    held = of_features[of_features["q"] < LEVEL].groupby("feature").head(_FACTS_PER_FEATURE)
    section.facts += [
        Fact(feature, "Pathways", f"{name}, r = {r:.2f}")
        for feature, name, r in held[["feature", "gene_set", "r"]].to_numpy()
    ]
    yield section
