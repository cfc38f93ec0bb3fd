"""Image features against genes, the signature and clinical groups."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from pandas import DataFrame, Series

from histomine.cohort_report.blocks import Block, Chart, Fact, Finding, Section, Table, Text
from histomine.cohort_report.plots import genes as plots
from histomine.cohort_report.references import BENJAMINI
from histomine.cohort_report.results import Results
from histomine.cohort_report.sections.adjusted import beyond, scope
from histomine.cohort_report.wording import LEVEL, feature_words, is_significant, p_is
from histomine.shared.phrases import counted, listing
from histomine_schemas import assoc
from histomine_schemas.assoc import AssocSummary, Cca, Comparison, Screen
from histomine_schemas.parquet import TableHeader

_PAGE_PAIRS = 5000
_LOADINGS_SHOWN = 12
_ROBUST = (
    "“Robust” figures come from ranks, so that a few extreme patients cannot produce them. Judge by robust q."
)
_POOLED = " “Pooled” figures are as a paper would give them: all patients together, adjusted for nothing."


def _held(table: DataFrame) -> DataFrame:
    return table[table["robust_q"] < LEVEL]


def _r_words(pairs: DataFrame) -> "Series[str]":
    """Of the ranks, which the verdict rests on. Release 0.1.0 wrote only Pearson's."""
    return (
        pairs["robust_r"].map("robust r = {:.2f}".format)
        if "robust_r" in pairs
        else pairs["r"].map("r = {:.2f}".format)
    )


def _pair_words(pairs: DataFrame) -> str:
    best = pairs.iloc[0]
    return (
        f"{feature_words(best['feature'])} with {best['gene']}, {_r_words(pairs[:1]).iloc[0]}, "
        f"{p_is(best['robust_q'], 'robust q')}"
    )


def _gene_finding(summary: AssocSummary, screen: Screen, listed: DataFrame, strongest: DataFrame) -> Finding:
    cca, subject = summary.cca, "gene expression" + beyond(summary.covariates)
    overall = f" Overall (CCA): {p_is(cca.p)}." if cca else ""
    within = " within sites" * bool(summary.site)
    if len(held := _held(strongest)):
        strong = _held(listed)
        count = f"{'at least ' * (screen.listed < screen.passing)}{len(strong):,}"
        evidence = f"Best{within}: {_pair_words(held)}. "
        evidence += f"Significant pairs with Pearson |r| ≥ {screen.min_r:g}: {count}.{overall}"
        is_strong = (strong.get("robust_r", strong["r"]).abs() >= screen.min_r).any()
        return Finding(
            f"Image features {'weakly ' * (not is_strong)}track {subject}.", evidence, significant=True
        )
    evidence = (
        f"None of {counted(screen.features * screen.genes, 'pair')} has robust q < 0.05{within}.{overall}"
    )
    if cca and is_significant(cca.p):
        return Finding(
            f"Image features track {subject} overall, but in no single pair.", evidence, significant=True
        )
    return Finding(f"No evidence that image features track {subject}.", evidence, significant=False)


def _group_finding(summary: AssocSummary, tests: DataFrame) -> Finding:
    held, ending = _held(tests)["variable"], beyond(summary.covariates)
    if not set(summary.covariates).isdisjoint(tests["variable"]):
        ending = " beyond the other covariates" * (
            len(summary.covariates) > 1 or tests["variable"].nunique() > 1
        )
    counts = {name: int(np.sum(held == name)) for name in tests["variable"].unique()}
    differing, alike = ([name for name in counts if bool(counts[name]) == side] for side in (True, False))
    if not differing:
        claim = f"No evidence that image features differ by {listing(alike, 4, 'or')}{ending}."
        return Finding(claim, f"None of {counted(len(tests), 't-test')} has robust q < 0.05.", False)
    evidence = (
        listing(f"{counted(counts[name], 'feature')} for {name}" for name in differing)
        + " at robust q < 0.05"
    )
    evidence += f"; none for {listing(alike, 4, 'or')}." if alike else "."
    return Finding(f"Image features differ by {listing(differing, 4)}{ending}.", evidence, significant=True)


def _heat_map(grid: DataFrame, held: DataFrame) -> Chart:
    if "robust_r" in grid:
        what, r = "Rank correlations", grid["robust_r"]
    else:  # as release 0.1.0 wrote it
        what, r = "Correlations", grid["r"]
        grid = grid.merge(held[["feature", "gene", "robust_q"]], how="left")
    features, genes = (list(dict.fromkeys(grid[name])) for name in ("feature", "gene"))
    flags = (grid["robust_q"] < LEVEL).to_numpy().reshape(len(features), len(genes))
    marks = "Dots mark robust q < 0.05." if flags.any() else "None of these is significant."
    return Chart(
        "heat-map",
        "Image features against genes",
        f"{what} of the features and genes that have the best evidence. {marks}",
        plots.heat_map(r.to_numpy().reshape(flags.shape), flags, list(map(feature_words, features)), genes),
    )


def _cca_blocks(cca: Cca, loadings: DataFrame) -> Iterator[Block]:
    blocks = {}
    for title, block in (("Image features", "image"), ("Genes", "expression")):
        rows = loadings[(loadings["block"] == block) & (loadings["dimension"] == 1)]
        top = rows.loc[rows["loading"].abs().nlargest(_LOADINGS_SHOWN).index]
        blocks[title] = list(map(feature_words, top["variable"])), top["loading"].to_numpy()
    pooled = f"; pooled, {p_is(cca.pooled_p)}" if cca.pooled_r not in (None, cca.dimensions[0].r) else ""
    verdict = "" if is_significant(cca.p) else " That is not significant, so these loadings may be noise."
    yield Chart(
        "cca-loadings",
        "The first canonical dimension",
        f"The variables that follow it most closely. Its apparent correlation is {cca.dimensions[0].r:.2f}, "
        f"between the leading principal components of the features and of {counted(cca.genes, 'gene')}. "
        f"Wilks' test, by permutation: {p_is(cca.p)}{pooled}.{verdict}",
        plots.loadings(blocks),
    )
    yield Table(
        "cca-loadings",
        "Canonical loadings",
        "Correlations with the variates.",
        loadings,
        _PAGE_PAIRS,
        folded=True,
    )


def _group_blocks(comparisons: list[Comparison], tests: DataFrame) -> Iterator[Block]:
    held, confounded = _held(tests)["variable"], set(tests["variable"][tests["status"] == "confounded"])
    yield Table(
        "clinical-groups",
        "Clinical groups",
        "The groups that the t-tests compare, and the features that differ between them at robust q < 0.05.",
        {
            "variable": [each.variable for each in comparisons],
            "first_group": [f"{each.labels[0]} ({each.sizes[0]:,})" for each in comparisons],
            "second_group": [f"{each.labels[1]} ({each.sizes[1]:,})" for each in comparisons],
            "in_neither": [
                listing(f"{value or 'missing'} ({many:,})" for value, many in each.left_out.items())
                for each in comparisons
            ],
            "features_that_differ": [
                "decided by site or covariates"
                if each.variable in confounded
                else f"{np.sum(held == each.variable):,}"
                for each in comparisons
            ],
        },
    )
    ordered = tests.sort_values("robust_p", kind="stable")
    yield Table(
        "t-tests", "Features against clinical groups", "Welch's t-tests.", ordered, _PAGE_PAIRS, folded=True
    )


def _describe(section: Section, summary: AssocSummary, ranks_alone: bool) -> None:
    if summary.comparisons:
        columns = listing((each.variable for each in summary.comparisons), 50)
        section.describe(f"Features were compared between groups of {columns} by Welch's t-test.")
    if summary.screen:
        sums = " and summed frequencies of mutually correlated codewords" * bool(summary.sums)
        features, genes = counted(summary.screen.features, "feature"), counted(summary.screen.genes, "gene")
        section.describe(
            f"Of those that varied, {features}{sums} were tested against {genes} by Pearson correlation."
        )
    if summary.comparisons or summary.screen:
        repeated = "on the feature's ranks (ties broken at random) and the larger p was taken"
        if ranks_alone:
            repeated = (
                "on normal scores (the features' ties broken at random), and findings rest on that test"
            )
        section.describe(
            f"Each such test was repeated {repeated}; false discovery rates (q) were computed over all "
            "tests made.",
            BENJAMINI,
        )
        if adjusted := scope(summary):
            section.describe(f"All tests of association were made {adjusted}, by least-squares adjustment.")
    if cca := summary.cca:
        section.describe(
            f"Canonical correlation between {cca.image_components} principal components of the features and "
            f"{cca.expression_components} of expression ({counted(cca.genes, 'gene')}, the most variable) "
            f"was tested by Wilks' lambda with {counted(cca.permutations, 'permutation')}."
        )


def sections(results: Results) -> Iterator[Section]:
    folder = results.folder("assoc")
    if not (summary := folder.document("summary.json", AssocSummary)):
        return
    section = Section("association", "Genes and groups" if summary.screen else "Clinical groups")
    section.notes += summary.notes
    section.exclusions["tests of association"] = summary.exclusions
    _describe(section, summary, ranks_alone="site" in summary.parameters)

    def read(name: str, header: type[TableHeader]) -> DataFrame | None:
        """Pooled figures are left out where they only repeat the others."""
        table = folder.table(f"{name}.parquet", header)
        return table if table is None or scope(summary) else table.filter(regex="^(?!pooled_)")

    listed, strongest, sums, signature = (
        read(name, assoc.CorrelationsHeader) for name in ("correlations", "strongest", "sums", "signature")
    )
    if (screen := summary.screen) and listed is not None and strongest is not None:
        section.findings.append(_gene_finding(summary, screen, listed, strongest))
        held = pd.concat([_held(strongest), _held(listed[:_PAGE_PAIRS])]).drop_duplicates(["feature", "gene"])
        section.facts += [
            Fact(feature, "Genes", f"{gene}, {r}")
            for feature, gene, r in zip(held["feature"], held["gene"], _r_words(held), strict=True)
        ]
        all_tests = f"q counts all {counted(screen.features * screen.genes, 'test')}."
        rule = f"Pairs with |r| ≥ {screen.min_r:g} and p < {screen.max_p:g}"
        uncorrected = f"The uncorrected rule of Popovici et al. {all_tests}"
        if scope(summary):
            uncorrected += f" Pooled, {counted(screen.pooled_passing or 0, 'pair')} would pass."
        grid = folder.table("heatmap.parquet", assoc.CorrelationGridHeader)
        section.add(
            None if grid is None else _heat_map(grid, held),
            Table("best-pairs", "The feature-gene pairs with the best evidence", all_tests, strongest),
            Table("correlations", rule, uncorrected, listed, _PAGE_PAIRS, folded=True),
        )
    if sums is not None:
        caption = "Codewords that rise and fall together, summed without a look at the genes."
        section.add(
            Table("summed-frequencies", "Summed frequencies against genes", caption, sums, folded=True)
        )
    if signature is not None:
        columns = signature.drop(columns="gene")
        section.add(
            Table("signature", "Features against the signature", "Pearson tests.", columns, folded=True)
        )
        if len(held := _held(signature)):
            evidence = f"{counted(len(held), 'feature')} at robust q < 0.05; the best is {_pair_words(held)}."
            section.findings.append(
                Finding(
                    f"Image features track the signature{beyond(summary.covariates)}.",
                    evidence,
                    significant=True,
                )
            )
    if summary.cca and (loadings := folder.table("cca_loadings.parquet", assoc.LoadingsHeader)) is not None:
        section.add(*_cca_blocks(summary.cca, loadings))
    if (tests := read("ttests", assoc.GroupTestsHeader)) is not None:
        if len(made := tests[tests["status"] != "confounded"]):
            section.findings.append(_group_finding(summary, made))
        section.add(*_group_blocks(summary.comparisons, tests))
        section.facts += [
            Fact(feature, "Clinical groups", f"differs by {variable}")
            for feature, variable in _held(tests)[["feature", "variable"]].to_numpy()
        ]
    if section.blocks:
        section.blocks.insert(
            0, Text(_ROBUST + f" Patients are compared {scope(summary)}.{_POOLED}" * bool(scope(summary)))
        )
    yield section
