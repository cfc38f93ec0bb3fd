"""How the sections on genes, pathways and labels say what their tests were adjusted for."""

from histomine.shared.phrases import listing
from histomine_schemas.assoc import AssocSummary
from histomine_schemas.labels import LabelSummary


def beyond(covariates: list[str]) -> str:
    """For the end of a headline."""
    return f" beyond {listing(covariates, 4)}" if covariates else ""


def scope(summary: AssocSummary | LabelSummary) -> str:
    """Such as "within 12 sites (from TCGA barcodes) and given age"; empty when nothing was adjusted for."""
    parts = [f"within {summary.sites:,} sites (from {summary.site})"] * bool(summary.site)
    parts += [f"given {listing(summary.covariates, 50)}"] * bool(summary.covariates)
    return " and ".join(parts)
