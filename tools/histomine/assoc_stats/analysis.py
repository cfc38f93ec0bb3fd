"""From a cohort file to the association folder."""

from dataclasses import asdict
from pathlib import Path

from histomine.assoc_stats.correlation import FEWEST_DIMENSIONS
from histomine.assoc_stats.gene_tests import GeneTests
from histomine.assoc_stats.group_tests import compare_groups
from histomine.assoc_stats.options import AssocOptions, Inputs
from histomine.assoc_stats.pathways import find_pathways, read_image_score
from histomine.assoc_stats.sums import summed_frequencies
from histomine.assoc_stats.variables import Variables
from histomine.assoc_stats.wording import closing_lines
from histomine.shared.command.messages import say
from histomine.shared.command.provenance import provenance
from histomine.shared.phrases import counted
from histomine.shared.signatures import load_signature
from histomine.shared.statistics.confounders import Confounders, find_confounders
from histomine_schemas import assoc
from histomine_schemas.atomic import output_folder
from histomine_schemas.cohort import read_cohort
from histomine_schemas.document import write_document
from histomine_schemas.errors import InputError
from histomine_schemas.identity import identify
from histomine_schemas.parquet import TableHeader, write_table

_TABLES: dict[str, type[TableHeader]] = {
    "ttests": assoc.GroupTestsHeader,
    **dict.fromkeys(("correlations", "strongest", "sums", "signature"), assoc.CorrelationsHeader),
    "heatmap": assoc.CorrelationGridHeader,
    "cca_loadings": assoc.LoadingsHeader,
    "gene_sets": assoc.GeneSetsHeader,
}
_OWNED = (*(f"{name}.parquet" for name in _TABLES), "summary.json")


def _testable_blocks(
    given: Confounders, source: Path, notes: list[str]
) -> tuple[Variables, Variables | None]:
    cohort, adjustment = given.cohort, given.adjustment()
    patients, adjusts = len(cohort.patient_id), not adjustment.is_pooled
    if patients <= FEWEST_DIMENSIONS:
        raise InputError(
            source, f"has {patients} patients", f"the tests need at least {FEWEST_DIMENSIONS + 1}"
        )
    fewer = "give --site none, or fewer --covariates"
    if adjustment.dimensions < FEWEST_DIMENSIONS:
        cause = f"has {patients} patients, too few for {len(adjustment.basis)} sites and covariate terms"
        raise InputError(source, cause, fewer)
    beyond = " given the sites and covariates" * adjusts
    if not (image := Variables.of(cohort.image).testable(adjustment)):
        remedy = f"check the feature files; {fewer}" if adjusts else "check the feature files"
        raise InputError(source, f"no image feature differs between patients{beyond}", remedy)
    genes = cohort.expression and Variables.of(cohort.expression).testable(adjustment)
    features = len(cohort.image.names) - len(image)
    constant = len(cohort.expression.names) - len(genes or ()) if cohort.expression else 0
    if features or constant:
        counts = f"{counted(features, 'feature')} and {counted(constant, 'gene')}"
        notes.append(f"Constant{beyond}, and so not tested: {counts}.")
    if not genes:
        notes.append("The cohort has no expression to correlate with.")
    return image, genes or None


def analyse(source: Path, output: Path, inputs: Inputs, options: AssocOptions) -> None:
    cohort, identity = read_cohort(source), identify(source)
    given = find_confounders(cohort, inputs.site, inputs.covariates, source)
    patients, adjustment, notes = given.cohort.patient_id, given.adjustment(), list(given.notes)
    image, genes = _testable_blocks(given, source, notes)
    if inputs.gene_sets and not genes:
        raise InputError(source, "has no expression for the gene sets", "build it with --expression")
    signature = load_signature(given.cohort, source, inputs.signature, inputs.signature_column)
    score = read_image_score(inputs.scores, patients, identity) if inputs.scores else None
    tester = GeneTests(
        image, summed_frequencies(image, adjustment, options.sum_r), adjustment, options, notes
    )

    comparisons, tests = compare_groups(given, inputs.groups, options.seed, source, notes)
    if tests is not None:
        tester.tables["ttests"] = tests
    gene_sets = None
    if inputs.gene_sets and genes:
        gene_sets, tester.tables["gene_sets"] = find_pathways(
            image, score, genes, adjustment, inputs, options, notes
        )
    made_by = provenance(
        "assoc-stats", asdict(options) | inputs.parameters, [identity, *map(identify, inputs.files)]
    )
    summary = assoc.AssocSummary(
        patients=len(patients),
        site=given.sites.column if given.sites else None,
        sites=len(given.sites.names) if given.sites else 1,
        covariates=given.covariates,
        exclusions=given.cohort.header.exclusions[len(cohort.header.exclusions) :],
        comparisons=comparisons,
        screen=tester.screen(genes) if genes else None,
        signature=tester.correlate_signature(signature) if signature else None,
        sums=[name.split("+") for name in tester.sums.names],
        cca=tester.relate_blocks(genes) if genes else None,
        gene_sets=gene_sets,
        notes=notes,
        **made_by,
    )
    with output_folder(output, owned=_OWNED) as folder:
        for name, table in tester.tables.items():
            model = _TABLES[name]
            header = model.model_validate({"tests": tester.tests.get(name), **made_by})
            write_table(
                folder / f"{name}.parquet", header, {each: table[each].to_numpy() for each in model.COLUMNS}
            )
        write_document(folder / "summary.json", summary)
    for each in summary.comparisons:
        (first, second), (in_first, in_second) = each.labels, each.sizes
        say(f"t-tests on {each.variable}: {first} ({in_first} patients) against {second} ({in_second}).")
    for line in [*summary.notes, *closing_lines(output)]:
        say(line)
