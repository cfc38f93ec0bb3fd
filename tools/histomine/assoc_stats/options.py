"""The constants of the association analyses."""

from dataclasses import dataclass
from typing import Annotated

from cyclopts import Parameter
from cyclopts.validators import Number

from histomine.shared.command.app import Count, Seed, Share


@Parameter(name="*", group="Method")
@dataclass(frozen=True)
class Options:
    """Options of assoc-stats.

    Parameters
    ----------
    min_r
        List a feature-gene pair when |r| is at least this.
    max_p
        List a feature-gene pair when p is below this.
    max_pairs
        List at most this many pairs, the strongest.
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
    sum_r: Share = 0.3
    cca_components: Annotated[int, Parameter(validator=Number(gte=1, lte=100))] = 10
    cca_genes: Count = 2000
    permutations: Annotated[int, Parameter(validator=Number(gte=19, lte=100_000))] = 999
    seed: Seed = 0


OPTIONS = Options()
