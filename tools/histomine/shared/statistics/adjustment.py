"""Taking sites and covariates out of variables, by least squares."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from histomine.shared.statistics.arrays import NEGLIGIBLE, Flags, Floats, Indices, span, standardise, without


@dataclass(frozen=True)
class Adjustment:
    """A mean for each site and a slope for each term. Variables are rows, and patients are columns."""

    sites: Indices
    """All alike when patients are pooled."""
    terms: Floats
    """They may be collinear, with one another or with the sites."""

    @classmethod
    def pooled(cls, patients: int) -> "Adjustment":
        return cls(np.zeros(patients, np.intp), np.empty((0, patients)))

    @cached_property
    def basis(self) -> Floats:
        return span(np.vstack([self.sites == np.unique(self.sites)[:, None], standardise(self.terms)]))

    @property
    def is_pooled(self) -> bool:
        """Whether it takes out only the mean."""
        return len(self.basis) == 1

    @property
    def by_site(self) -> "Adjustment":
        """Without the covariates."""
        return Adjustment(self.sites, self.terms[:0])

    @property
    def dimensions(self) -> int:
        """How many patients' worth of variation is left."""
        return len(self.sites) - len(self.basis)

    def subset(self, kept: Flags | Indices) -> "Adjustment":
        return Adjustment(self.sites[kept], self.terms[:, kept])

    def residuals(self, variables: Floats) -> Floats:
        return without(variables, self.basis)

    def unit(self, variables: Floats) -> Floats:
        """Residuals of length one, whose products are partial correlations; zeros where nothing is left."""
        left = self.residuals(standardise(variables))
        squares = np.vecdot(left, left)[..., None]
        left /= np.where(squares > NEGLIGIBLE * left.shape[-1], np.sqrt(squares), np.inf)
        return left

    def shuffles(self, count: int, random: np.random.Generator) -> Iterator[Indices]:
        """Orders of the patients in which each takes the place of one from the same site."""
        places = np.argsort(np.argsort(self.sites, kind="stable"))
        for _ in range(count):
            yield np.lexsort([random.random(len(places)), self.sites])[places]
