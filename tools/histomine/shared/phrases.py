"""Counts and lists of names, as they stand in a sentence."""

from collections.abc import Iterable


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listing(names: Iterable[str], most: int = 5, last: str = "and") -> str:
    shown = [name if len(name) <= 80 else f"{name[:77]}..." for name in dict.fromkeys(names)]
    if len(shown) > most:
        shown[most:] = [f"{len(shown) - most:,} more"]
    return f" {last} ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))
