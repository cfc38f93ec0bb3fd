"""Image features against genes, the signature and clinical groups."""

from collections.abc import Iterator

import numpy as np

from histomine.cohort_report.blocks import Block, Chart, Finding, Section, Table, Text
from histomine.cohort_report.plots import genes as plots
from histomine.cohort_report.results import Association, rows_of
from histomine.cohort_report.wording import LEVEL, feature_words, is_significant, p_is
from histomine.shared.phrases import counted, listing
from histomine_schemas.assoc import Cca, Comparison, Screen
from histomine_schemas.parquet import Columns

_PAGE_PAIRS = 5000
_LOADINGS_SHOWN = 12
_PAIR_TABLES = ("correlations", "strongest")
_ROBUST = (
    "“Robust” p and q also require the result to hold on the feature's ranks, so that a few extreme patients "
    "cannot produce it. Judge by robust q."
)


def significant_rows(table: Columns) -> Columns:
    return rows_of(table, table["robust_q"] < LEVEL)


def significant_pairs(association: Association) -> set[tuple[str, str]]:
    held = [significant_rows(association.tables[name]) for name in _PAIR_TABLES if name in association.tables]
    return {pair for table in held for pair in zip(table["feature"], table["gene"], strict=True)}


def _pair_words(pairs: Columns) -> str:
    named = f"{feature_words(pairs['feature'][0])} with {pairs['gene'][0]}"
    return f"{named}, r = {pairs['r'][0]:.2f}, {p_is(pairs['robust_q'][0], 'q')}"


def _gene_finding(screen: Screen, listed: Columns, strongest: Columns, cca: Cca | None) -> Finding:
    overall = f" Overall (CCA): {p_is(cca.p)}." if cca else ""
    if strong := len((held := significant_rows(listed))["r"]):
        passing = f"{'At least ' * (screen.listed < screen.passing)}{counted(strong, 'significant pair')}"
        evidence = f"{passing} with |r| ≥ {screen.min_r:g}; the strongest is {_pair_words(held)}."
        return Finding("Image features track gene expression.", evidence + overall, significant=True)
    if len((held := significant_rows(strongest))["r"]):
        evidence = f"No significant pair reaches |r| = {screen.min_r:g}; the best is {_pair_words(held)}."
        return Finding("Image features track gene expression weakly.", evidence + overall, significant=True)
    evidence = f"None of {counted(screen.features * screen.genes, 'pair')} has robust q < 0.05.{overall}"
    if cca and is_significant(cca.p):
        return Finding(
            "Images and genes are related overall, but in no single pair.", evidence, significant=True
        )
    return Finding("No evidence that image features track gene expression.", evidence, significant=False)


def _group_finding(comparisons: list[Comparison], tests: Columns) -> Finding:
    held = significant_rows(tests)["variable"]
    counts = {each.variable: int(np.sum(held == each.variable)) for each in comparisons}
    differing, alike = ([name for name in counts if bool(counts[name]) == side] for side in (True, False))
    if not differing:
        claim = f"No evidence that image features differ by {listing(alike, 4, 'or')}."
        return Finding(claim, f"None of {counted(len(tests['p']), 't-test')} has robust q < 0.05.", False)
    evidence = (
        listing(f"{counted(counts[name], 'feature')} for {name}" for name in differing) + " at q < 0.05"
    )
    evidence += f"; none for {listing(alike, 4, 'or')}." if alike else "."
    return Finding(f"Image features differ by {listing(differing, 4)}.", evidence, significant=True)


def _heat_map(grid: Columns, marked: set[tuple[str, str]]) -> Chart:
    features, genes = (list(dict.fromkeys(grid[name])) for name in ("feature", "gene"))
    flags = np.array([[(feature, gene) in marked for gene in genes] for feature in features])
    marks = "Dots mark listed pairs with robust q < 0.05." if flags.any() else "None of these is significant."
    return Chart(
        "heat-map",
        "Image features against genes",
        f"The features and genes of the pairs with the best evidence. {marks}",
        plots.heat_map(grid["r"].reshape(flags.shape), flags, list(map(feature_words, features)), genes),
    )


def _cca_blocks(cca: Cca, loadings: Columns) -> Iterator[Block]:
    blocks = {}
    for title, block in (("Image features", "image"), ("Genes", "expression")):
        rows = np.flatnonzero((loadings["block"] == block) & (loadings["dimension"] == 1))
        top = rows_of(loadings, rows[np.argsort(-np.abs(loadings["loading"][rows]))[:_LOADINGS_SHOWN]])
        blocks[title] = list(map(feature_words, top["variable"])), top["loading"]
    verdict = "" if is_significant(cca.p) else " That is not significant, so these loadings may be noise."
    yield Chart(
        "cca-loadings",
        "The first canonical dimension",
        f"The variables that follow it most closely. Its apparent correlation is {cca.dimensions[0].r:.2f}, "
        f"between the leading principal components of the features and of {counted(cca.genes, 'gene')}. "
        f"Wilks' test, by permutation: {p_is(cca.p)}.{verdict}",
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


def _group_blocks(comparisons: list[Comparison], tests: Columns) -> Iterator[Block]:
    held = significant_rows(tests)["variable"]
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
            "features_that_differ": [int(np.sum(held == each.variable)) for each in comparisons],
        },
    )
    ordered = rows_of(tests, np.argsort(tests["robust_p"], kind="stable"))
    yield Table(
        "t-tests", "Features against clinical groups", "Welch's t-tests.", ordered, _PAGE_PAIRS, folded=True
    )


def association_section(association: Association) -> Section:
    summary, tables = association.summary, association.tables
    section = Section("association", "Genes and groups" if summary.screen else "Clinical groups")
    if (screen := summary.screen) and tables.keys() >= set(_PAIR_TABLES):
        listed, strongest = tables["correlations"], tables["strongest"]
        section.findings.append(_gene_finding(screen, listed, strongest, summary.cca))
        all_tests = f"q counts all {counted(screen.features * screen.genes, 'test')}."
        rule = f"Pairs with |r| ≥ {screen.min_r:g} and p < {screen.max_p:g}"
        uncorrected = f"The uncorrected rule of Popovici et al. {all_tests}"
        section.add(
            _heat_map(tables["heatmap"], significant_pairs(association)) if "heatmap" in tables else None,
            Table("best-pairs", "The feature-gene pairs with the best evidence", all_tests, strongest),
            Table("correlations", rule, uncorrected, listed, _PAGE_PAIRS, folded=True),
        )
    if sums := tables.get("sums"):
        caption = "Codewords that rise and fall together, summed without a look at the genes."
        section.add(
            Table("summed-frequencies", "Summed frequencies against genes", caption, sums, folded=True)
        )
    if signature := tables.get("signature"):
        columns = {name: column for name, column in signature.items() if name != "gene"}
        section.add(
            Table("signature", "Features against the signature", "Pearson tests.", columns, folded=True)
        )
        if len((held := significant_rows(signature))["r"]):
            evidence = f"{counted(len(held['r']), 'feature')} at q < 0.05; the best is {_pair_words(held)}."
            section.findings.append(
                Finding("Image features track the signature.", evidence, significant=True)
            )
    if summary.cca and "cca_loadings" in tables:
        section.add(*_cca_blocks(summary.cca, tables["cca_loadings"]))
    if tests := tables.get("ttests"):
        section.findings.append(_group_finding(summary.comparisons, tests))
        section.add(*_group_blocks(summary.comparisons, tests))
    if section.blocks:
        section.blocks.insert(0, Text(_ROBUST))
    return section
