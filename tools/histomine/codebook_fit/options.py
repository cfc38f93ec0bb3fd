"""The options of codebook-fit."""

import re
from dataclasses import dataclass
from typing import Annotated, Any

from cyclopts import Parameter
from cyclopts.validators import Number

from histomine.shared.command.app import Count, Positive, Seed

DEFAULT_K = 70
DEFAULT_K_RANGE = (10, 100, 10)
MAX_K = 1000


def _check_range(_: Any, k_range: tuple[int, int, int] | None) -> None:
    if k_range and not (k_range[0] >= 2 and k_range[2] >= 1 and k_range[0] < k_range[1] <= MAX_K):
        raise ValueError(f"Give LOW HIGH STEP with 2 <= LOW < HIGH <= {MAX_K} and STEP of 1 or more.")


def _check_name(_: Any, name: str | None) -> None:
    from histomine_schemas.codewords import CODEBOOK_NAME

    if name is not None and not re.fullmatch(CODEBOOK_NAME, name):
        raise ValueError("Give up to 32 letters, digits, - and _, starting with a letter.")


@dataclass(frozen=True)
class FitOptions:
    """How the codebook is learnt.

    Parameters
    ----------
    k
        Number of codewords. Default: 70.
    k_range
        LOW HIGH STEP: choose K in this range, by Ψ with --examples, or else by the gap statistic.
    name
        For a second codebook of one study: the prefix of its codewords and features.
    examples_mpp
        µm per pixel of the example images, in place of what they state.
    k_penalty
        Weight of log K in Ψ.
    gap_references
        Uniform reference sets of the gap statistic.
    per_slide
        Most descriptors drawn from one slide, or from one example region.
    memory_mb
        Most memory for the drawn descriptors. Fewer are drawn from each slide to stay within it.
    groups
        Number of Ward groups.
    exemplars
        Real windows recorded per codeword.
    refits
        Refits on resampled slides, for the stability figures. 0 skips them.
    skip_damaged
        Name and leave out a file that cannot be read, in place of refusing.
    """

    k: Annotated[int | None, Parameter(name=["-k", "--codewords"], validator=Number(gte=2, lte=MAX_K))] = None
    k_range: Annotated[tuple[int, int, int] | None, Parameter(validator=_check_range)] = None
    name: Annotated[str | None, Parameter(validator=_check_name)] = None
    examples_mpp: Positive | None = None
    k_penalty: Annotated[float, Parameter(validator=Number(gte=0, lte=100))] = 0.75
    gap_references: Annotated[int, Parameter(validator=Number(gte=2, lte=1000))] = 5
    per_slide: Count = 3000
    memory_mb: Count = 400
    groups: Count = 3
    exemplars: Count = 8
    refits: Annotated[int, Parameter(validator=Number(gte=0, lte=1000))] = 5
    skip_damaged: bool = False
    seed: Seed = 0
