"""Between a learned score and its form in `model.json`."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

from histomine.shared.learning.learner import LinearScore, Scaling
from histomine.shared.phrases import listing
from histomine.shared.statistics.arrays import Floats
from histomine_schemas.codewords import parse_feature, prefixed
from histomine_schemas.cohort import Block, Cohort
from histomine_schemas.errors import InputError
from histomine_schemas.linear_score import FrozenScore, Term
from histomine_schemas.survival_model import MODEL_FILE


def freeze(model: LinearScore, names: Sequence[str], target: int = 0) -> FrozenScore:
    """The features that have a weight, strongest first. There must be one."""
    weights = model.weights[target].astype(float)
    order = np.argsort(-np.abs(weights), kind="stable") if model.ranking is None else model.ranking[target]
    used = order[: np.count_nonzero(weights)]
    sizes = np.abs(weights) / np.abs(weights[used]).mean()
    low, high, mean, sd = model.scaling
    return FrozenScore(
        terms=[
            Term(
                feature=names[row],
                sign=1 if weights[row] > 0 else -1,
                weight=float(f"{sizes[row]:.6g}"),
                low=low[row],
                high=high[row],
                mean=mean[row],
                sd=sd[row],
            )
            for row in used
        ]
    )


def features_of(names: Iterable[str], block: Block) -> Floats:
    """Names x patients, as the cohort has them."""
    column = {name: at for at, name in enumerate(block.names)}
    return block.values.T[[column[name] for name in names]]


def contributions(frozen: FrozenScore, block: Block) -> Floats:
    """Terms x patients. Their sum is the score."""
    *scaling, weights = np.array(
        [(term.low, term.high, term.mean, term.sd, term.sign * term.weight) for term in frozen.terms]
    ).T
    features = features_of((term.feature for term in frozen.terms), block)
    return np.asarray(Scaling(*scaling).apply(features) * weights[:, None] / len(weights))


def frozen_scores(frozen: FrozenScore, block: Block) -> Floats:
    return np.asarray(contributions(frozen, block).sum(axis=0))


def beside_a_fit(output: Path) -> Path:
    """Where `apply` writes: its files have the names of a fit's, and must not replace them."""
    return output / "applied" if (output / MODEL_FILE).exists() else output


def require_same_features(
    frozen: FrozenScore, families: Mapping[str, str], cohort: Cohort, source: Path
) -> None:
    """`families` are the fitted cohort's. C01 of one codebook is not C01 of another, so codeword features
    must show where they came from."""
    needed, given = [term.feature for term in frozen.terms], cohort.header.families
    compared = families.keys() & given.keys()
    compared |= {prefixed(found.codebook, "codebook") for found in map(parse_feature, needed) if found}
    for family in sorted(compared):
        if families.get(family) != given.get(family):
            theirs, ours = (each.get(family, "not recorded")[:40] for each in (given, families))
            origin = "another codebook" if "codebook" in family else f"other {family} settings"
            cause = f"its features come from {origin} ({theirs}) than the model's ({ours})"
            raise InputError(source, cause, "make them with the fitted cohort's codebook and settings")
    present = set(cohort.image.names)
    if absent := [name for name in needed if name not in present]:
        raise InputError(source, f"lacks the model's features {listing(absent, 5)}", "build it with them")
