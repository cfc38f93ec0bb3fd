"""Image features against genes, the signature and clinical groups."""

from collections.abc import Callable, Iterator

import numpy as np
from pandas import DataFrame

from histomine.cohort_report.blocks import Block, Chart, Fact, Finding, Section, Table, Text
from histomine.cohort_report.plots import genes as plots
from histomine.cohort_report.references import BENJAMINI
from histomine.cohort_report.results import Results
from histomine.cohort_report.wording import LEVEL, is_significant, p_is
from histomine.shared.phrases import counted, listing
from histomine_schemas import assoc
from histomine_schemas.assoc import AssocSummary, Cca, Comparison, Screen

Words = Callable[[str], str]

_PAGE_PAIRS = 5000
_LOADINGS_SHOWN = 12
_ROBUST = (
    "“Robust” p and q also require the result to hold on the feature's ranks, so that a few extreme patients "
    "cannot produce it. Judge by robust q."
)


def _held(table: DataFrame) -> DataFrame:
    return table[table["robust_q"] < LEVEL]


def _pair_words(pairs: DataFrame, words: Words) -> str:
    best = pairs.iloc[0]
    return f"{words(best['feature'])} with {best['gene']}, r = {best['r']:.2f}, {p_is(best['robust_q'], 'q')}"


def _gene_finding(
    screen: Screen, listed: DataFrame, strongest: DataFrame, cca: Cca | None, words: Words
) -> Finding:
    overall = f" Overall (CCA): {p_is(cca.p)}." if cca else ""
    if strong := len(held := _held(listed)):
        passing = f"{'At least ' * (screen.listed < screen.passing)}{counted(strong, 'significant pair')}"
        evidence = f"{passing} with |r| ≥ {screen.min_r:g}; the strongest is {_pair_words(held, words)}."
        return Finding("Image features track gene expression.", evidence + overall, significant=True)
    if len(held := _held(strongest)):
        evidence = (
            f"No significant pair reaches |r| = {screen.min_r:g}; the best is {_pair_words(held, words)}."
        )
        return Finding("Image features track gene expression weakly.", evidence + overall, significant=True)
    evidence = f"None of {counted(screen.features * screen.genes, 'pair')} has robust q < 0.05.{overall}"
    if cca and is_significant(cca.p):
        return Finding(
            "Images and genes are related overall, but in no single pair.", evidence, significant=True
        )
    return Finding("No evidence that image features track gene expression.", evidence, significant=False)


def _group_finding(comparisons: list[Comparison], tests: DataFrame) -> Finding:
    held = _held(tests)["variable"]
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


def _heat_map(grid: DataFrame, marked: set[tuple[str, str]], words: Words) -> Chart:
    features, genes = (list(dict.fromkeys(grid[name])) for name in ("feature", "gene"))
    flags = np.array([[(feature, gene) in marked for gene in genes] for feature in features])
    marks = "Dots mark listed pairs with robust q < 0.05." if flags.any() else "None of these is significant."
    return Chart(
        "heat-map",
        "Image features against genes",
        f"The features and genes of the pairs with the best evidence. {marks}",
        plots.heat_map(grid["r"].to_numpy().reshape(flags.shape), flags, list(map(words, features)), genes),
    )


def _cca_blocks(cca: Cca, loadings: DataFrame, words: Words) -> Iterator[Block]:
    blocks = {}
    for title, block in (("Image features", "image"), ("Genes", "expression")):
        rows = loadings[(loadings["block"] == block) & (loadings["dimension"] == 1)]
        top = rows.loc[rows["loading"].abs().nlargest(_LOADINGS_SHOWN).index]
        blocks[title] = list(map(words, top["variable"])), top["loading"].to_numpy()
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


def _group_blocks(comparisons: list[Comparison], tests: DataFrame) -> Iterator[Block]:
    held = _held(tests)["variable"]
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
    ordered = tests.sort_values("robust_p", kind="stable")
    yield Table(
        "t-tests", "Features against clinical groups", "Welch's t-tests.", ordered, _PAGE_PAIRS, folded=True
    )


def _describe(section: Section, summary: AssocSummary) -> None:
    if summary.comparisons:
        columns = listing((each.variable for each in summary.comparisons), 50)
        section.describe(f"Features were compared between groups of {columns} by Welch's t-test.")
    if summary.screen:
        sums = " and summed frequencies of mutually correlated codewords" * bool(summary.sums)
        section.describe(f"Features{sums} were tested against each gene by Pearson correlation.")
    if summary.comparisons or summary.screen:
        section.describe(
            "Each such test was repeated on the feature's ranks (ties broken at random) and the larger p was "
            "taken; false discovery rates (q) were computed over all tests made.",
            BENJAMINI,
        )
    if cca := summary.cca:
        section.describe(
            f"Canonical correlation between {cca.image_components} principal components of the features and "
            f"{cca.expression_components} of the {counted(cca.genes, 'most variable gene')} was tested by "
            f"Wilks' lambda with {counted(cca.permutations, 'permutation')}."
        )


def sections(results: Results) -> Iterator[Section]:
    folder, words = results.folder("assoc"), results.feature_words
    if not (summary := folder.document("summary.json", AssocSummary)):
        return
    section = Section("association", "Genes and groups" if summary.screen else "Clinical groups")
    section.notes += summary.notes
    _describe(section, summary)
    listed, strongest, sums, signature = (
        folder.table(f"{name}.parquet", assoc.CorrelationsHeader)
        for name in ("correlations", "strongest", "sums", "signature")
    )
    if (screen := summary.screen) and listed is not None and strongest is not None:
        section.findings.append(_gene_finding(screen, listed, strongest, summary.cca, words))
        pairs = {
            (feature, gene): r
            for table in (listed, strongest)
            for feature, gene, r in _held(table)[["feature", "gene", "r"]].to_numpy()
        }
        section.facts += [
            Fact(feature, "Genes", f"{gene}, r = {r:.2f}") for (feature, gene), r in pairs.items()
        ]
        all_tests = f"q counts all {counted(screen.features * screen.genes, 'test')}."
        rule = f"Pairs with |r| ≥ {screen.min_r:g} and p < {screen.max_p:g}"
        uncorrected = f"The uncorrected rule of Popovici et al. {all_tests}"
        grid = folder.table("heatmap.parquet", assoc.CorrelationGridHeader)
        section.add(
            None if grid is None else _heat_map(grid, set(pairs), words),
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
            evidence = f"{counted(len(held), 'feature')} at q < 0.05; the best is {_pair_words(held, words)}."
            section.findings.append(
                Finding("Image features track the signature.", evidence, significant=True)
            )
    if summary.cca and (loadings := folder.table("cca_loadings.parquet", assoc.LoadingsHeader)) is not None:
        section.add(*_cca_blocks(summary.cca, loadings, words))
    if (tests := folder.table("ttests.parquet", assoc.GroupTestsHeader)) is not None:
        section.findings.append(_group_finding(summary.comparisons, tests))
        section.add(*_group_blocks(summary.comparisons, tests))
        section.facts += [
            Fact(feature, "Clinical groups", variable)
            for feature, variable in _held(tests)[["feature", "variable"]].to_numpy()
        ]
    if section.blocks:
        section.blocks.insert(0, Text(_ROBUST))
    yield section
