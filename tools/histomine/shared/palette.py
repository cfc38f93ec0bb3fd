"""The colours of the codewords, the same in the report and in QuPath."""

from collections import Counter
from collections.abc import Iterable

Rgb = tuple[int, int, int]

# Okabe and Ito's hues, ordered so that the first three are the furthest apart for colour-blind readers.
GROUP_COLOURS: tuple[Rgb, ...] = (
    (0, 114, 178),
    (230, 159, 0),
    (0, 158, 115),
    (213, 94, 0),
    (86, 180, 233),
    (204, 121, 167),
    (240, 228, 66),
)


def _shade(colour: Rgb, position: float) -> Rgb:
    """From darker at position -1, through the colour itself at 0, to lighter at 1."""
    target, weight = (255, 0.55 * position) if position > 0 else (0, -0.4 * position)
    red, green, blue = (round(value + (target - value) * weight) for value in colour)
    return red, green, blue


def codeword_colours(groups: Iterable[int]) -> list[Rgb]:
    """From each codeword's Ward group (`Codebook.group`): a hue per group, and a lightness per member."""
    members = [int(group) for group in groups]
    sizes, seen = Counter(members), Counter[int]()
    colours = []
    for group in members:
        position = (2 * seen[group] + 1) / sizes[group] - 1
        colours.append(_shade(GROUP_COLOURS[group % len(GROUP_COLOURS)], position))
        seen[group] += 1
    return colours
