"""What to test, and the constants of the tests."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter
from cyclopts.validators import Number

from histomine.shared.command.app import Count, Seed, Several, Share
from histomine.shared.statistics.options import Covariates, Site
from histomine_schemas.errors import UsageError


@Parameter(name="*")
@dataclass(frozen=True)
class Inputs:
    """What the features are tested against, and what the tests are adjusted for.

    Parameters
    ----------
    groups
        Two-group clinical columns to test, beside T, grade and stage. Default: all that are not outcomes.
    signature
        A list of genes; their mean expression is the signature.
    signature_column
        A clinical column, or a gene, that holds a ready signature.
    gene_sets
        Pathways or other gene sets, as a GMT file.
    gene_map
        A table with the cohort's gene ids in one column and the sets' in another, when they differ.
    scores
        The scores.parquet of survival-model, to test the validated image score against the gene sets too.
    """

    groups: Annotated[tuple[str, ...], Several] = ()
    signature: Path | None = None
    signature_column: str | None = None
    gene_sets: Path | None = None
    gene_map: Path | None = None
    scores: Path | None = None
    site: Site = None
    covariates: Covariates = ()

    def __post_init__(self) -> None:
        if (self.gene_map or self.scores) and not self.gene_sets:
            raise UsageError("--gene-map and --scores serve the gene sets. Give --gene-sets too.")

    @property
    def files(self) -> list[Path]:
        return list(filter(None, [self.signature, self.gene_sets, self.gene_map, self.scores]))

    @property
    def parameters(self) -> dict[str, object]:
        columns = {"groups": sorted(self.groups), "covariates": self.covariates}
        return {**columns, "signature_column": self.signature_column, "site": self.site}


@Parameter(name="*", group="Method")
@dataclass(frozen=True)
class AssocOptions:
    """Options of assoc-stats.

    Parameters
    ----------
    min_r
        List a feature-gene pair when |r| is at least this.
    max_p
        List a feature-gene pair when p is below this.
    max_pairs
        List at most this many pairs, the strongest, with genes and with gene sets.
    min_set_genes
        Test a gene set when the cohort has this many of its genes.
    sum_r
        Sum the frequencies of codewords whose mean correlation with one another is at least this.
    cca_components
        Most principal components of each block in the CCA; never over one per ten patients.
    cca_genes
        The CCA takes this many of the most variable genes.
    permutations
        Permutations behind the CCA's p.
    """

    min_r: Share = 0.5
    max_p: Share = 0.05
    max_pairs: Count = 1_000_000
    min_set_genes: Count = 5
    sum_r: Share = 0.3
    cca_components: Annotated[int, Parameter(validator=Number(gte=1, lte=100))] = 10
    cca_genes: Count = 2000
    permutations: Annotated[int, Parameter(validator=Number(gte=19, lte=100_000))] = 999
    seed: Seed = 0


INPUTS, OPTIONS = Inputs(), AssocOptions()
