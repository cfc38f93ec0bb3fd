"""From a cohort file to the association folder."""

from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from histomine.assoc_stats.cca import canonical
from histomine.assoc_stats.correlation import (
    FEWEST_DIMENSIONS,
    Correlation,
    Partners,
    confirmed,
)
from histomine.assoc_stats.group_tests import compare_groups
from histomine.assoc_stats.heatmap import leading_grid
from histomine.assoc_stats.options import Inputs, Options
from histomine.assoc_stats.pathways import find_pathways, read_image_score
from histomine.assoc_stats.screen import Survey, by_strength, strongest_pairs, survey
from histomine.assoc_stats.sums import summed_frequencies
from histomine.assoc_stats.variables import Variables
from histomine.assoc_stats.wording import closing_lines
from histomine.shared.command.messages import say
from histomine.shared.command.provenance import provenance
from histomine.shared.phrases import counted
from histomine.shared.signatures import Signature, load_signature
from histomine.shared.statistics.adjustment import Adjustment
from histomine.shared.statistics.arrays import Floats, in_pieces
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
_PATIENTS_PER_COMPONENT = 10
_STRONGEST = 2000
_SEARCHED = 50_000


class Pairs(NamedTuple):
    rows: pd.DataFrame
    """By falling robust |r|. `feature` and `gene` are row numbers."""
    passing: int
    values: Correlation
    ranks: Survey
    pooled: Correlation


def correlate(features: Floats, genes: Partners, options: Options, min_r: float = np.inf) -> Pairs:
    count, patients = genes.values.shape
    values = survey(genes.of_values(features), count, min_r)
    ranks = survey(genes.of_ranks(features, options.seed), count)
    pooled = Partners(genes.values, Adjustment.pooled(patients)).of_values(features)
    listed = max(min(values.passing, options.max_pairs), _SEARCHED)
    rows = strongest_pairs({"": (values, listed), "robust_": (ranks, _SEARCHED)}, pooled)
    rows["q"] = confirmed(rows["q"].to_numpy(), rows["robust_q"].to_numpy())
    return Pairs(by_strength(rows, "robust_r", len(rows)), values.passing, values.correlation, ranks, pooled)


@dataclass
class Tester:
    """Each method adds its tables and notes, and returns its part of the summary."""

    image: Variables
    sums: Variables
    adjustment: Adjustment
    options: Options
    notes: list[str]
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    tests: dict[str, int] = field(default_factory=dict)

    @property
    def adjusts(self) -> bool:
        return len(self.adjustment.basis) > 1

    def _add_pairs(self, name: str, pairs: pd.DataFrame, features: Variables, genes: Variables) -> None:
        self.tables[name] = pairs.assign(
            feature=features.names[pairs["feature"]], gene=genes.names[pairs["gene"]]
        )
        self.tests[name] = len(features) * len(genes)

    def _least_r(self, dimensions: int) -> float:
        """The |r| that meets both --min-r and --max-p."""
        critical = np.sqrt(1 - betaincinv((dimensions - 1) / 2, 0.5, self.options.max_p))
        return max(self.options.min_r, float(critical))

    def screen(self, genes: Variables) -> assoc.Screen:
        image, options, partners = self.image, self.options, Partners(genes.values, self.adjustment)
        pairs = correlate(image.values, partners, options, self._least_r(self.adjustment.dimensions))
        listed = min(pairs.passing, options.max_pairs)
        self._add_pairs("correlations", by_strength(pairs.rows, "r", listed), image, genes)
        self._add_pairs("strongest", pairs.rows[:_STRONGEST], image, genes)
        self._add_pairs("heatmap", leading_grid(pairs.rows, pairs.values, pairs.ranks), image, genes)
        if self.sums:
            summed = correlate(self.sums.values, partners, options)
            self._add_pairs("sums", summed.rows[:_STRONGEST], self.sums, genes)
        if listed < pairs.passing:
            self.notes.append(f"Of {pairs.passing:,} passing pairs, the strongest {listed:,} are listed.")
        pooled = pairs.passing
        if self.adjusts:
            least = self._least_r(pairs.pooled.df + 1)
            rough = replace(pairs.pooled, features=pairs.pooled.features.astype(np.float32))
            pooled = sum(in_pieces(lambda at: int(np.sum(np.abs(rough.r(at)) >= least)), len(genes)))
        say(
            f"{pairs.passing:,} of {len(image) * len(genes):,} feature-gene pairs have "
            f"|r| >= {options.min_r:g} and p < {options.max_p:g}{f' ({pooled:,} pooled)' * self.adjusts}; "
            f"the smallest robust q is {pairs.rows['robust_q'].min():.2g}."
        )
        return assoc.Screen(
            features=len(image),
            genes=len(genes),
            min_r=options.min_r,
            max_p=options.max_p,
            passing=pairs.passing,
            pooled_passing=pooled,
            listed=listed,
        )

    def correlate_signature(self, signature: Signature) -> str | None:
        self.notes += signature.notes
        known = ~np.isnan(signature.values)
        given = self.adjustment.subset(known)
        if (
            known.sum() > FEWEST_DIMENSIONS
            and given.dimensions >= FEWEST_DIMENSIONS
            and (
                score := Variables(signature.values[None, known], np.array([signature.name])).testable(given)
            )
            and (features := (self.image + self.sums).among(known).testable(given))
        ):
            self._add_pairs(
                "signature",
                correlate(features.values, Partners(score.values, given), self.options).rows,
                features,
                score,
            )
            if not known.all():
                self.notes.append(f"The signature's tests leave out {np.sum(~known)} patients who lack it.")
            return signature.name
        self.notes.append(
            "The signature was not tested: too few patients have it, or it is constant once adjusted."
        )
        return None

    def relate_blocks(self, genes: Variables) -> assoc.Cca | None:
        options = self.options
        components = min(options.cca_components, (self.adjustment.dimensions + 1) // _PATIENTS_PER_COMPONENT)
        if not components:
            self.notes.append(
                f"The CCA needs {_PATIENTS_PER_COMPONENT} patients, beyond sites and covariates."
            )
            return None
        variance = np.concatenate(in_pieces(lambda at: genes.values[at].std(axis=1), len(genes)))
        blocks = self.image, genes[np.sort(np.argsort(-variance, kind="stable")[: options.cca_genes])]
        sizes = components, options.permutations, options.seed
        cca, self.tables["cca_loadings"] = canonical(*blocks, self.adjustment, *sizes)
        pooled = (
            canonical(*blocks, Adjustment.pooled(len(self.adjustment.sites)), *sizes)[0]
            if self.adjusts
            else cca
        )
        say(f"CCA of image features and genes: p = {cca.p:.2g} by permutation.")
        return cca.model_copy(update={"pooled_r": pooled.dimensions[0].r, "pooled_p": pooled.p})


def _testable_blocks(
    given: Confounders, source: Path, notes: list[str]
) -> tuple[Variables, Variables | None]:
    cohort, adjustment = given.cohort, given.adjustment()
    patients, adjusts = len(cohort.patient_id), len(adjustment.basis) > 1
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


def analyse(source: Path, output: Path, inputs: Inputs, options: Options) -> None:
    cohort, identity = read_cohort(source), identify(source)
    given = find_confounders(cohort, inputs.site, inputs.covariates, source)
    patients, adjustment, notes = given.cohort.patient_id, given.adjustment(), list(given.notes)
    image, genes = _testable_blocks(given, source, notes)
    if inputs.gene_sets and not genes:
        raise InputError(source, "has no expression for the gene sets", "build it with --expression")
    signature = load_signature(given.cohort, source, inputs.signature, inputs.signature_column)
    score = read_image_score(inputs.scores, patients, identity) if inputs.scores else None
    tester = Tester(image, summed_frequencies(image, adjustment, options.sum_r), adjustment, options, notes)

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
