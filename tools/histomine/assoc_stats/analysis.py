"""From a cohort file to the association folder."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np
from scipy.special import betaincinv

from histomine.assoc_stats.cca import canonical
from histomine.assoc_stats.columns import distinct_ranks, varies
from histomine.assoc_stats.groups import LEFT_OUT, two_groups
from histomine.assoc_stats.heatmap import leading_grid
from histomine.assoc_stats.options import Options
from histomine.assoc_stats.pearson import Pairs, strongest_pairs
from histomine.assoc_stats.sums import summed_frequencies
from histomine.assoc_stats.welch import welch_tests
from histomine.shared.command.messages import say
from histomine.shared.command.provenance import Provenance, provenance
from histomine.shared.signatures import Signature, load_signature
from histomine.shared.statistics.arrays import Floats, Indices
from histomine.shared.statistics.column_names import names_an_outcome
from histomine.shared.statistics.covariates import find_column
from histomine.shared.statistics.multiple_testing import q_values
from histomine_schemas import assoc
from histomine_schemas.atomic import output_folder
from histomine_schemas.cohort import Block, Cohort, read_cohort
from histomine_schemas.document import write_document
from histomine_schemas.errors import InputError
from histomine_schemas.identity import identify
from histomine_schemas.parquet import write_table

_TABLES = ("ttests", "correlations", "strongest", "heatmap", "sums", "signature", "cca_loadings")
_OWNED = (*(f"{name}.parquet" for name in _TABLES), "summary.json")
_FEWEST_PATIENTS = 5
_SMALLEST_GROUP = 3
_PATIENTS_PER_COMPONENT = 10
_STRONGEST = 2000


def _pick(names: Sequence[str], columns: Indices) -> list[str]:
    return [names[column] for column in columns.tolist()]


def _varying(block: Block) -> Block:
    columns = np.flatnonzero(varies(block.values))
    return Block(block.values[:, columns], _pick(block.names, columns))


@dataclass
class Tester:
    """Each method writes its tables into `folder` and returns its part of the summary."""

    source: Path
    folder: Path
    made_by: Provenance
    options: Options
    notes: list[str] = field(default_factory=list)

    def compare_groups(self, cohort: Cohort, named: Sequence[str]) -> list[assoc.Comparison]:
        asked = {find_column(cohort.clinical, name, self.source) for name in named}
        comparisons, tests = [], []
        for name, column in cohort.clinical.items():
            is_outcome = name == cohort.header.endpoint or names_an_outcome(name)
            if is_outcome and name not in asked:
                continue
            found = two_groups(name, column, scales_only=bool(asked) and name not in asked)
            if found and min(found[0].sizes) >= _SMALLEST_GROUP:
                comparison, group = found
                rows = group != LEFT_OUT
                comparisons.append(comparison)
                tests.append(welch_tests(cohort.image.values[rows], group[rows] == 1, self.options.seed))
            elif name in asked:
                cause = f"column `{name}` does not make two groups of at least {_SMALLEST_GROUP} patients"
                raise InputError(self.source, cause, "recode it to two values, or leave it out of --groups")
            elif found:
                self.notes.append(f"`{name}` was not tested: a group has under {_SMALLEST_GROUP} patients.")
        if not tests:
            self.notes.append("No clinical column makes two groups, so there are no t-tests.")
            return []
        numbers = {key: np.concatenate([test[key] for test in tests]) for key in tests[0]}
        columns = {
            "variable": [each.variable for each in comparisons for _ in cohort.image.names],
            "feature": cohort.image.names * len(tests),
            **numbers,
            "q": q_values(numbers["p"]),
            "robust_q": q_values(numbers["robust_p"]),
            "status": np.where(np.isnan(numbers["p"]), "constant", "ok"),
        }
        header = assoc.GroupTestsHeader(**self.made_by)
        write_table(self.folder / "ttests.parquet", header, {name: columns[name] for name in header.COLUMNS})
        return comparisons

    def _pairs(self, features: Floats, genes: Floats, columns: Indices, min_r: float, fewest: int) -> Pairs:
        ranks, most = distinct_ranks(features, self.options.seed), self.options.max_pairs
        return strongest_pairs(features, ranks, genes, columns, min_r=min_r, fewest=fewest, most=most)

    def _write_pairs(self, name: str, pairs: Pairs, features: Block, genes: Block, rows: Indices) -> None:
        header = assoc.CorrelationsHeader(tests=pairs.tests, **self.made_by)
        columns = {column: getattr(pairs, column)[rows] for column in header.COLUMNS}
        columns["feature"] = _pick(features.names, columns["feature"])
        columns["gene"] = _pick(genes.names, columns["gene"])
        write_table(self.folder / f"{name}.parquet", header, columns)

    def screen(self, image: Block, sums: Block, genes: Block, columns: Indices) -> assoc.Screen:
        options = self.options
        min_r = max(options.min_r, np.sqrt(1 - betaincinv(len(image.values) / 2 - 1, 0.5, options.max_p)))
        pairs = self._pairs(image.values, genes.values, columns, min_r, _STRONGEST)
        listed = min(pairs.passing, options.max_pairs)
        self._write_pairs("correlations", pairs, image, genes, np.arange(listed))
        self._write_pairs("strongest", pairs, image, genes, pairs.most_robust(_STRONGEST))
        rows, leading, r = leading_grid(pairs, image.values, genes.values)
        grid = {
            "feature": _pick(image.names, rows.repeat(len(leading))),
            "gene": _pick(genes.names, leading) * len(rows),
            "r": r.ravel(),
        }
        write_table(self.folder / "heatmap.parquet", assoc.CorrelationGridHeader(**self.made_by), grid)
        if sums.names:
            summed = self._pairs(sums.values, genes.values, columns, np.inf, _STRONGEST)
            self._write_pairs("sums", summed, sums, genes, summed.most_robust(_STRONGEST))
        if listed < pairs.passing:
            self.notes.append(f"Of {pairs.passing:,} passing pairs, the strongest {listed:,} are listed.")
        say(
            f"{pairs.passing:,} of {pairs.tests:,} feature-gene pairs have |r| >= {options.min_r:g} "
            f"and p < {options.max_p:g}; the smallest robust q is {pairs.robust_q.min():.2g}."
        )
        return assoc.Screen(
            features=len(image.names),
            genes=len(columns),
            min_r=options.min_r,
            max_p=options.max_p,
            passing=pairs.passing,
            listed=listed,
        )

    def correlate_signature(self, image: Block, sums: Block, signature: Signature) -> str | None:
        self.notes += signature.notes
        rows = ~np.isnan(signature.values)
        score = Block(signature.values[rows, None], [signature.name])
        features = Block(np.hstack([image.values, sums.values])[rows], image.names + sums.names)
        if rows.sum() < _FEWEST_PATIENTS or not varies(score.values)[0] or not varies(features.values).any():
            self.notes.append("The signature was not tested: it is constant, or too few patients have it.")
            return None
        if not rows.all():
            self.notes.append(f"The signature's tests leave out {np.sum(~rows)} patients who lack it.")
        features = _varying(features)
        pairs = self._pairs(features.values, score.values, np.arange(1), np.inf, len(features.names))
        self._write_pairs("signature", pairs, features, score, pairs.most_robust(pairs.tests))
        return signature.name

    def relate_blocks(self, image: Block, genes: Block, columns: Indices) -> assoc.Cca | None:
        options = self.options
        components = min(options.cca_components, len(image.values) // _PATIENTS_PER_COMPONENT)
        if not components:
            self.notes.append(f"The CCA needs at least {_PATIENTS_PER_COMPONENT} patients.")
            return None
        columns = np.sort(
            columns[np.argsort(-genes.values.var(axis=0)[columns], kind="stable")[: options.cca_genes]]
        )
        fit = canonical(
            image.values, genes.values[:, columns], components, options.permutations, options.seed
        )
        names, dimensions = image.names + _pick(genes.names, columns), len(fit.dimensions)
        table = {
            "block": (["image"] * len(image.names) + ["expression"] * len(columns)) * dimensions,
            "variable": names * dimensions,
            "dimension": np.arange(1, dimensions + 1).repeat(len(names)),
            "loading": fit.loadings.T.ravel(),
            "cross_loading": fit.cross_loadings.T.ravel(),
        }
        write_table(self.folder / "cca_loadings.parquet", assoc.LoadingsHeader(**self.made_by), table)
        say(f"CCA of image features and genes: p = {fit.p:.2g} by permutation.")
        return assoc.Cca(
            p=fit.p,
            permutations=options.permutations,
            image_components=fit.components[0],
            expression_components=fit.components[1],
            genes=len(columns),
            dimensions=fit.dimensions,
        )


def analyse(
    source: Path,
    output: Path,
    groups: Sequence[str],
    gene_list: Path | None,
    signature_column: str | None,
    options: Options,
) -> None:
    cohort = read_cohort(source)
    patients = len(cohort.patient_id)
    if patients < _FEWEST_PATIENTS:
        raise InputError(source, f"has {patients} patients", f"the tests need at least {_FEWEST_PATIENTS}")
    image = _varying(cohort.image)
    if not image.names:
        raise InputError(source, "no image feature differs between patients", "check the feature files")
    signature = load_signature(cohort, source, gene_list, signature_column)
    genes = cohort.expression or Block(np.empty((patients, 0)), [])
    gene_columns = np.flatnonzero(varies(genes.values))
    sums = _varying(summed_frequencies(image, options.sum_r))
    parameters = asdict(options) | {"groups": sorted(groups), "signature_column": signature_column}
    made_by = provenance("assoc-stats", parameters, map(identify, filter(None, [source, gene_list])))

    with output_folder(output, owned=_OWNED) as folder:
        tester = Tester(source, folder, made_by, options)
        constant = len(cohort.image.names) - len(image.names), len(genes.names) - len(gene_columns)
        if any(constant):
            tester.notes.append("Constant, and so not tested: {} features and {} genes.".format(*constant))
        if not len(gene_columns):
            tester.notes.append("The cohort has no expression to correlate with.")
        summary = assoc.AssocSummary(
            patients=patients,
            comparisons=tester.compare_groups(cohort, groups),
            screen=tester.screen(image, sums, genes, gene_columns) if len(gene_columns) else None,
            signature=tester.correlate_signature(image, sums, signature) if signature else None,
            sums=[name.split("+") for name in sums.names],
            cca=tester.relate_blocks(image, genes, gene_columns) if len(gene_columns) else None,
            notes=tester.notes,
            **made_by,
        )
        write_document(folder / "summary.json", summary)
    for each in summary.comparisons:
        (first, second), (in_first, in_second) = each.labels, each.sizes
        say(f"t-tests on {each.variable}: {first} ({in_first} patients) against {second} ({in_second}).")
    for note in summary.notes:
        say(note)
