"""Read counts, samples x genes: telling them from other values, and removing the sequencing depth."""

import numpy as np
from numpy.typing import NDArray
from scipy import special

Values = NDArray[np.float64]

FEWEST_GENES = 5
FEW_READS = 30
"""Below this, the mean of a count's logarithm depends on the depth, however the count is scaled."""
_LEVEL = 0.01
_PANEL = 100


def _some(values: Values) -> Values:
    """The positive values of a few thousand genes."""
    some = values[:, :: values.shape[1] // 2000 + 1]
    return some[some > 0]


def whole_share(values: Values) -> float:
    positive = _some(values)
    return float((positive % 1 == 0).sum() / max(len(positive), 1))


def are_counts(values: Values) -> bool:
    """RSEM's and Salmon's estimates are whole for many genes. TPM and FPKM are not, and total alike.

    Counts scaled by gene length are never whole, but their typical gene follows the total, which in
    normalised values only the largest genes move. A small panel's genes may rise and fall together.
    """
    if (is_whole := whole_share(values) > 0.25) or values.shape[1] < _PANEL:
        return is_whole
    totals = np.nansum(values, axis=1)
    shallow, deep = np.percentile(totals, [10, 90])
    if not 1.25 * shallow < deep <= 2 * shallow:
        return bool(deep > 2 * shallow)
    rows = totals >= shallow
    typical = np.log1p(np.nan_to_num(values[rows, :: values.shape[1] // 2000 + 1])).mean(axis=1)
    return bool(np.ptp(typical) and np.corrcoef(typical, np.log(totals[rows]))[0, 1] > 0.9)


def are_logged_counts(values: Values) -> bool:
    """Xena gives log2(count + 1): the smallest values stand for different whole numbers."""
    logs = np.unique(_some(values))[:10]
    if len(logs) < 10 or (logs % 1 == 0).all() or np.nanmin(values) < 0:
        return False
    counts = np.exp2(logs) - 1
    return bool(np.abs(counts - counts.round()).max() < 0.06 and (np.diff(counts.round()) > 0).all())


def _log_ratios(counts: Values) -> Values:
    """To each gene's geometric mean; NaN for a zero."""
    logs = np.log(np.where(counts > 0, counts, np.nan))
    return np.asarray(logs - np.nanmean(logs, axis=0))


def depths_differ(counts: Values) -> bool:
    """The F test of samples in a two-way analysis of variance. Otherwise size factors would be noise."""
    ratios = _log_ratios(counts[:, (counts > 0).mean(axis=0) > 0.5])
    samples, genes = ratios.shape
    if samples < 2 or genes < FEWEST_GENES:
        return False
    filled = np.nan_to_num(ratios)
    between = genes * filled.mean(axis=1).var(ddof=1)
    within = filled.var(axis=1, ddof=1).sum() / (samples - 1)
    return bool(between > within * special.fdtri(samples - 1, (samples - 1) * (genes - 1), 1 - _LEVEL))


def size_factors(counts: Values) -> tuple[Values, str]:
    """The factors, NaN for a failed sample with under 1% of the usual reads, and the method in words.

    The median of ratios is DESeq2's. It needs genes without a zero, which very sparse counts lack.
    """
    totals = np.nansum(counts, axis=1)
    factors, rows = np.full(len(counts), np.nan), totals > np.median(totals) / 100
    seen = (counts > 0)[rows].mean(axis=0)
    if 5 * (seen == 1).sum() > (seen > 0.5).sum():
        factors[rows] = np.exp(np.median(_log_ratios(counts[np.ix_(rows, seen == 1)]), axis=1))
        return factors, "the median of ratios (Anders and Huber 2010)"
    factors[rows] = np.exp(_log_ratios(totals[rows]))
    return factors, "their totals, since few genes have reads in every sample"


def _follow(values: Values, factors: Values) -> bool:
    level = np.log1p(np.nan_to_num(values)).mean(axis=1)
    if np.ptp(level) < 1e-9 or np.ptp(factors) == 0:
        return False
    z = np.corrcoef(level, np.log(factors))[0, 1] * np.sqrt(len(factors) - 1)
    return bool(abs(z) > special.ndtri(1 - _LEVEL / 2))


def normalise(counts: Values, factors: Values) -> int:
    """Divide by the size factors, in place, and return the number of genes that were thinned first.

    A shallow sample has more zeros than a deep one, which no scaling mends. If the genes with few reads
    still follow the depth, each of their reads is kept with the chance that gives all samples one depth.
    """
    counts /= factors[:, None]
    rows = np.flatnonzero(np.isfinite(factors))
    factors = factors[rows]
    shallow = np.percentile(factors, 2)
    few = np.flatnonzero(np.median(np.nan_to_num(counts[rows]), axis=0) * shallow < FEW_READS)
    if not len(few) or not _follow(counts[np.ix_(rows, few)], factors):
        return 0
    rng = np.random.default_rng(0)
    for row, factor in zip(rows, factors, strict=True):
        if factor > shallow:
            genes = few[(counts[row, few] > 0) & (counts[row, few] < 2**40)]
            reads = (counts[row, genes] * factor).round().astype(np.int64)
            counts[row, genes] = rng.binomial(reads, shallow / factor) / shallow
    return len(few)
