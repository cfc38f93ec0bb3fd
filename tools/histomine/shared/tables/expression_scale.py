"""Expression on a log scale, and counts at one sequencing depth."""

from pathlib import Path

import numpy as np

from histomine.shared.phrases import counted
from histomine.shared.tables import counts
from histomine.shared.tables.account import Account
from histomine.shared.tables.matrix import Values
from histomine.shared.tables.options import TableOptions
from histomine_schemas.errors import InputError, UsageError

_LARGEST_LOG = 40.0  # above any log2 count, and any PCR cycle number
_STATE_THE_SCALE = "put all values on one scale, or give --log-expression yes or --log-expression no"


def _needs_log(path: Path, values: Values) -> bool:
    """Logged and centred values are small or often negative. Counts, TPM and RSEM are neither."""
    highest, lowest = np.fmax.reduce(values, axis=0), np.fmin.reduce(values, axis=0)
    large = highest > _LARGEST_LOG
    if not large.any():
        return False
    if not (lowest < 0).any() and counts.whole_share(values) == 1:
        return True
    if (lowest < 0).any() and (values < 0).mean() > 0.1:
        if (np.nanmedian(values[:, large & (lowest >= 0)], axis=0) > _LARGEST_LOG).any():
            raise InputError(path, "has unlogged genes beside centred ones", _STATE_THE_SCALE)
        return False
    # Unlogged values tail off smoothly; a few large genes above a gap are something else, such as age.
    near = ((highest > _LARGEST_LOG / 2) & ~large).sum()
    share = large.sum() / (highest > 0).sum()
    if share < 0.01 or (share <= 0.5 and 50 * near < large.sum()):
        cause = f"looks logged but for {counted(int(large.sum()), 'gene')}, up to {np.nanmax(highest):g}"
        raise InputError(path, cause, _STATE_THE_SCALE)
    by_sample = np.fmax.reduce(values, axis=1)
    if (
        large.sum() >= 20
        and ((by_sample > 0) & (by_sample < _LARGEST_LOG)).any()
        and np.nanmax(by_sample) > 1000
    ):
        raise InputError(path, "has logged samples beside unlogged ones", _STATE_THE_SCALE)
    return True


def _normalised(values: Values, stated: bool, account: Account) -> bool:
    """In place, unless the samples have one depth already."""
    if not ((values > 0).any() if stated else counts.depths_differ(values)):
        account.choose("Counts were not normalised, since they show no difference in sequencing depth.")
        return False
    factors, method = counts.size_factors(values)
    thinned = counts.normalise(values, factors)
    account.choose(
        f"Counts were normalised for sequencing depth by {method}, with "
        f"size factors from {np.nanmin(factors):.3g} to {np.nanmax(factors):.3g}."
    )
    if failed := int(np.isnan(factors).sum()):
        account.choose(f"{counted(failed, 'sample')} with under 1% of the usual reads counted as missing.")
    if thinned:
        account.choose(
            f"For {counted(thinned, 'gene')} with under {counts.FEW_READS} reads, whose zeros follow the "
            "depth, reads were first thinned at random to one depth."
        )
    return True


def on_log_scale(path: Path, values: Values, options: TableOptions, account: Account) -> Values:
    """`values` is samples x genes, and may be overwritten."""
    stated, asked = options.log_expression != "auto", options.normalise == "yes"
    unlogged = options.log_expression == "yes" if stated else asked or _needs_log(path, values)
    if not unlogged:
        if asked:
            raise UsageError("--normalise yes takes unlogged counts. Leave out --log-expression no.")
        if not stated and options.normalise == "auto" and counts.are_logged_counts(values):
            account.choose("Expression was read as log2(count + 1).")
            reads = (np.exp2(values) - 1).round()
            return np.log2(reads + 1) if _normalised(reads, False, account) else values
        why = "as asked" if stated else "since it looks logged or standardised"
        account.choose(f"Expression was used as given, with no log transform, {why}.")
        return values
    negative = int((values < 0).sum())
    if negative > 0.1 * values.size:
        remedy = "leave out --log-expression and --normalise"
        raise InputError(path, "has many negative values, so it is logged already", remedy)
    np.maximum(values, 0, out=values)
    if asked or (options.normalise == "auto" and counts.are_counts(values)):
        _normalised(values, asked, account)
    why = (
        "as asked" if stated or asked else f"since it has values above {_LARGEST_LOG:g} and so looks unlogged"
    )
    raised = f"; {counted(negative, 'negative value')} counted as 0" if negative else ""
    account.choose(f"Expression was transformed by log2(x + 1), {why}{raised}.")
    return np.log2(np.add(values, 1, out=values), out=values)
