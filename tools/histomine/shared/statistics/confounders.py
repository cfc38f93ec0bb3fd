"""What `--site` and `--covariates` come to in a cohort."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from histomine.shared.statistics.adjustment import Adjustment
from histomine.shared.statistics.covariates import Design, design_matrix, find_column
from histomine.shared.statistics.sites import Sites, find_sites
from histomine_schemas.cohort import Cohort
from histomine_schemas.errors import InputError


@dataclass(frozen=True)
class Confounders:
    cohort: Cohort
    """The patients who have every covariate. Its header lists the others among the exclusions."""
    sites: Sites | None
    design: Design
    notes: list[str]

    @property
    def covariates(self) -> list[str]:
        return list(dict.fromkeys(self.design.columns))

    def adjustment(self, but: str | None = None) -> Adjustment:
        """`but` names a clinical column that is under test, and so is no covariate of its own."""
        codes = self.sites.codes if self.sites else np.zeros(len(self.design.values), np.intp)
        return Adjustment(codes, self.design.values.T[[column != but for column in self.design.columns]])


def find_confounders(
    cohort: Cohort, site: str | None, covariates: Sequence[str], source: Path
) -> Confounders:
    notes, columns = [], dict.fromkeys(find_column(cohort.clinical, name, source) for name in covariates)
    for column in columns:
        known = np.array([bool(cell.strip()) for cell in cohort.clinical[column]])
        if not known.any():
            raise InputError(source, f"has no patient left with the covariate `{column}`", "leave it out")
        if not known.all():
            notes.append(f"{np.sum(~known)} of {len(known)} patients are left out: they have no {column}.")
        cohort = cohort.only(known, f"no value for {column}")
    sites = find_sites(cohort, site, source)
    design = design_matrix(cohort.clinical, covariates, len(cohort.patient_id), source)
    notes += [
        f"The covariate {column} is left out: it is the same in all patients."
        for column in columns
        if column not in design.columns
    ]
    return Confounders(cohort, sites, design, [sites.sentence, *notes] if sites else notes)
