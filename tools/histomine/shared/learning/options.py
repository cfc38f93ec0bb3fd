"""The options of the tools that learn a score. Nothing numerical is imported here."""

import shlex
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Annotated

from cyclopts import Parameter
from cyclopts.validators import Number

from histomine.shared.command.app import Count, Seed


@Parameter(name="*", group="Score and validation")
@dataclass(frozen=True)
class Method:
    """How a score is learned and validated.

    Parameters
    ----------
    top
        Make the score the mean of this many features, as Popovici et al. do with 5. Default: learn a weight
        for every feature.
    trim
        Share of the patients at each end of a feature whose values are pulled in before it is standardised.
    folds
        Folds of the cross-validation.
    repeats
        Times that the cross-validation is repeated on a new split. Default: 5, and fewer above 500 patients.
    fold_column
        A clinical column that gives each patient's fold, in place of random splits.
    permutations
        Times that all of it is repeated on permuted outcomes. The smallest p is 1 / (permutations + 1).
    """

    top: Count | None = None
    trim: Annotated[float, Parameter(validator=Number(gte=0, lte=0.25))] = 0.025
    folds: Annotated[int, Parameter(validator=Number(gte=2, lte=20))] = 5
    repeats: Annotated[int | None, Parameter(validator=Number(gte=1, lte=100))] = None
    fold_column: str | None = None
    permutations: Annotated[int, Parameter(validator=Number(gte=1, lte=1_000_000))] = 1000
    seed: Seed = 0


METHOD = Method()


def also_for_apply(fit_args: str, names: Iterable[str]) -> Iterator[str]:
    """Of the words that `histomine run` hands to `fit`, these options with their values.

    The validation cohort must be asked the discovery cohort's question.
    """
    flags, is_shared = {f"--{name.replace('_', '-')}" for name in names}, False
    for word in shlex.split(fit_args):
        if word.startswith("--"):
            is_shared = word.partition("=")[0] in flags
        if is_shared:
            yield word
