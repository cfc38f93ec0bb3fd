"""Parts of a frozen model and of its summary that do not depend on the kind of outcome."""

from typing import Literal

from pydantic import Field

from histomine_schemas.header import Model


class Term(Model):
    """Its value is `sign * weight * (clip(x, low, high) - mean) / sd`."""

    feature: str
    sign: Literal[-1, 1]
    weight: float = Field(default=1, ge=0, description="The weights of a score average 1.")
    low: float
    high: float
    mean: float
    sd: float = Field(gt=0)


class FrozenScore(Model):
    """The mean of its terms."""

    terms: list[Term] = Field(min_length=1)

    def slopes(self) -> dict[str, float]:
        """The change of the score per unit of each feature, between its `low` and `high`."""
        return {term.feature: term.sign * term.weight / term.sd / len(self.terms) for term in self.terms}

    def centres(self) -> dict[str, float]:
        """The value of each feature at which it adds nothing."""
        return {term.feature: term.mean for term in self.terms}


class Roster(Model):
    """The training patients, by which `apply` knows them again. It holds no id and no outcome."""

    salt: str
    keys: list[str] = Field(description="The first 16 hex digits of the SHA-256 of salt and id, sorted.")
    sketches: list[str] = Field(
        description="For each key, 16 sums of the patient's scaled features with pseudo-random signs: "
        "little-endian float32, in Base64. With `further`, 16 sums of those features follow."
    )
    further: dict[str, tuple[float, float]] = Field(
        default_factory=dict,
        description="The mean and sd of other features, where the score has too few to tell patients apart.",
    )


class SelectedFeature(Model):
    feature: str
    sign: Literal[-1, 1] = Field(description="1 when a high value means a high score.")
    fold_share: float | None = Field(
        default=None, description="Share of the folds in which it is among as many leading features."
    )
    share: float | None = Field(default=None, description="Of the score's variance, as for a block.")


class BlockShare(Model):
    block: str
    features: int = Field(description="How many of its features are in the score.")
    share: float = Field(
        description="Its part's covariance with the score over the score's variance, within sites and given "
        "the covariates. Shares sum to 1, and one can be slightly negative."
    )


class CodewordShare(Model):
    feature: str = Field(description="The codeword's frequency feature, which names it.")
    share: float = Field(description="Of all of the codeword's own features, as for a block.")
    correlation: float = Field(
        description="Of its frequency with the score, within sites and given the covariates. This also shows "
        "what pooled descriptors carry. Positive when more of it means a high score."
    )


class Explanation(Model):
    """What a score rests on, in the patients that it was fitted to. It describes, and tests nothing."""

    blocks: list[BlockShare] = Field(description="Largest share first.")
    codewords: list[CodewordShare] = Field(description="Largest absolute correlation first.")
