"""What a score rests on: by feature, by block and by codeword."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np

from histomine.shared.learning.frozen import contributions
from histomine.shared.learning.validation import HeldOut
from histomine.shared.statistics.adjustment import Adjustment
from histomine.shared.statistics.arrays import Floats
from histomine_schemas.codewords import parse_feature
from histomine_schemas.cohort import Block, Cohort
from histomine_schemas.linear_score import (
    BlockShare,
    CodewordShare,
    Explanation,
    FrozenScore,
    SelectedFeature,
)

_LEADING = 10


def _shares(frozen: FrozenScore, block: Block, adjustment: Adjustment) -> tuple[dict[str, float], Floats]:
    """Each feature's share of the adjusted score's variance, and that score."""
    parts = contributions(frozen, block)
    score = adjustment.residuals(parts.sum(axis=0))
    shares = parts @ score / max(float(score @ score), 1e-300)
    return dict(zip((term.feature for term in frozen.terms), shares.tolist(), strict=True)), score


def leading_features(
    frozen: FrozenScore,
    block: Block,
    adjustment: Adjustment,
    held_out: HeldOut | None = None,
    target: int = 0,
) -> list[SelectedFeature]:
    """The heaviest terms by their share, or all in their order if they weigh the same.

    `block` holds what the folds were learned from.
    """
    shares, _ = _shares(frozen, block, adjustment)
    alike = frozen.terms[0].weight == frozen.terms[-1].weight
    terms = frozen.terms if alike else sorted(frozen.terms[:_LEADING], key=lambda term: -shares[term.feature])
    chosen = Counter(
        block.names[row]
        for fold in (held_out.folds if held_out else [])
        for row in np.argsort(-np.abs(fold.model.weights[target]), kind="stable")[: len(terms)]
    )
    return [
        SelectedFeature(
            feature=term.feature,
            sign=term.sign,
            share=shares[term.feature],
            fold_share=chosen[term.feature] / len(held_out.folds) if held_out else None,
        )
        for term in terms
    ]


def _codewords(
    image: Block, shares: dict[str, float], unit: Floats, adjustment: Adjustment
) -> Iterator[CodewordShare]:
    totals: dict[str, float] = defaultdict(float)
    frequencies = {}
    for column, name in enumerate(image.names):
        if found := parse_feature(name):
            totals[found.codeword] += shares.get(name, 0)
            if found.statistic == "freq":
                frequencies[found.codeword] = column
    for codeword, column in frequencies.items():
        correlation = float(adjustment.unit(image.values[:, column]) @ unit)
        yield CodewordShare(feature=image.names[column], share=totals[codeword], correlation=correlation)


def explain(frozen: FrozenScore, cohort: Cohort, adjustment: Adjustment) -> Explanation:
    shares, score = _shares(frozen, cohort.image, adjustment)
    blocks = []
    for block, columns in cohort.image_blocks.items():
        own = [shares[name] for column in columns if (name := cohort.image.names[column]) in shares]
        blocks.append(BlockShare(block=block, features=len(own), share=sum(own)))
    codewords = _codewords(cohort.image, shares, adjustment.unit(score), adjustment)
    return Explanation(
        blocks=sorted(blocks, key=lambda each: -each.share),
        codewords=sorted(codewords, key=lambda each: -abs(each.correlation)),
    )
