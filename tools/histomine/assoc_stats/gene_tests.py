"""Image features and their sums against genes: pair by pair, as a signature, and as whole blocks."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from histomine.assoc_stats.cca import canonical
from histomine.assoc_stats.correlation import FEWEST_DIMENSIONS, Correlation, Partners, confirmed
from histomine.assoc_stats.heatmap import leading_grid
from histomine.assoc_stats.options import AssocOptions
from histomine.assoc_stats.screen import Survey, by_strength, strongest_pairs, survey
from histomine.assoc_stats.variables import Variables
from histomine.shared.command.messages import say
from histomine.shared.signatures import Signature
from histomine.shared.statistics.adjustment import Adjustment
from histomine.shared.statistics.arrays import Floats, in_pieces
from histomine_schemas import assoc

_PATIENTS_PER_COMPONENT = 10
_STRONGEST = 2000
_SEARCHED = 50_000


class Pairs(NamedTuple):
    rows: pd.DataFrame
    """By falling robust |r|. `feature` and `gene` are row numbers."""
    passing: int
    values: Correlation
    ranks: Survey
    pooled: Correlation | None


def correlate(features: Floats, genes: Partners, options: AssocOptions, min_r: float = np.inf) -> Pairs:
    count = len(genes.values)
    values = survey(genes.of_values(features), count, min_r)
    ranks = survey(genes.of_ranks(features, options.seed), count)
    pooled = genes.pooled.of_values(features) if genes.pooled else None
    listed = max(min(values.passing, options.max_pairs), _SEARCHED)
    rows = strongest_pairs({"": (values, listed), "robust_": (ranks, _SEARCHED)}, pooled)
    rows["q"] = confirmed(rows["q"].to_numpy(), rows["robust_q"].to_numpy())
    return Pairs(by_strength(rows, "robust_r", len(rows)), values.passing, values.correlation, ranks, pooled)


@dataclass
class GeneTests:
    """Each method adds its tables and notes, and returns its part of the summary."""

    image: Variables
    sums: Variables
    adjustment: Adjustment
    options: AssocOptions
    notes: list[str]
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    tests: dict[str, int] = field(default_factory=dict)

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
            summed = correlate(self.sums.values, partners.for_sums, options)
            self._add_pairs("sums", summed.rows[:_STRONGEST], self.sums, genes)
        if listed < pairs.passing:
            self.notes.append(f"Of {pairs.passing:,} passing pairs, the strongest {listed:,} are listed.")
        pooled = pairs.passing
        if pairs.pooled:
            least = self._least_r(pairs.pooled.df + 1)
            rough = replace(pairs.pooled, features=pairs.pooled.features.astype(np.float32))
            pooled = sum(in_pieces(lambda at: int(np.sum(np.abs(rough.r(at)) >= least)), len(genes)))
        say(
            f"{pairs.passing:,} of {len(image) * len(genes):,} feature-gene pairs have |r| >= "
            f"{options.min_r:g} and p < {options.max_p:g}{f' ({pooled:,} pooled)' * bool(pairs.pooled)}; "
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
            if not self.adjustment.is_pooled
            else cca
        )
        say(f"CCA of image features and genes: p = {cca.p:.2g} by permutation.")
        return cca.model_copy(update={"pooled_r": pooled.dimensions[0].r, "pooled_p": pooled.p})
