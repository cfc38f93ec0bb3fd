"""How evenly each codeword is spread over hospitals. One that follows them may be a stain, not a tissue."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from histomine.cohort_report.codebooks import Branch
from histomine.cohort_report.results import Results
from histomine.shared.phrases import counted
from histomine.shared.statistics.sites import Sites, find_sites
from histomine_schemas.errors import InputError

_MOST_BARS = 24


class Spread(NamedTuple):
    explained: float
    """The share of the variance of its ranks that lies between sites, beyond chance (epsilon squared)."""
    words: str
    by_site: Sequence[tuple[str, float]]
    """Its mean share of a patient's tissue, at the largest sites."""


def _sites(results: Results) -> Sites | None:
    """Those of the analyses. A pooled analysis is all the more reason to show them."""
    named = (header.parameters.get("site") for header in results.sources.headers)
    column = next((each for each in named if isinstance(each, str) and each.casefold() != "none"), None)
    try:
        return find_sites(results.cohort, column, results.root) if results.cohort else None
    except InputError:  # the column of another cohort
        return None


def site_spreads(results: Results, branch: Branch) -> dict[int, Spread]:
    """By row of the codebook."""
    cohort, sites = results.cohort, _sites(results)
    if not (cohort and sites) or len(sites.names) >= len(cohort.patient_id):
        return {}
    rows = {at: branch.row_of(name) for at, name in enumerate(cohort.image.names) if name.endswith("_freq")}
    columns = {row: cohort.image.values[:, at] for at, row in rows.items() if row is not None}
    if not columns:
        return {}
    shares = pd.DataFrame(columns)
    ranks, by_site = shares.rank(), shares.groupby(sites.codes)
    within = ((ranks - ranks.groupby(sites.codes).transform("mean")) ** 2).sum() / (
        len(ranks) - len(sites.names)
    )
    explained = (1 - within / ranks.var()).fillna(0).clip(lower=0)
    means, present = by_site.mean().head(_MOST_BARS), (by_site.max() > 0).sum()
    return {
        row: Spread(
            explained[row],
            f"At {present[row]:,} of {counted(len(sites.names), 'site')}, which explain "
            f"{explained[row]:.0%} of its variation between patients.",
            list(zip(sites.names, means[row].tolist(), strict=False)),
        )
        for row in columns
    }
