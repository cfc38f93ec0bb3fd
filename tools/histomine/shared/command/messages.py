"""Messages and progress, on stderr."""

import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

_quiet = False
_always_announce = False


def set_quiet(quiet: bool) -> None:
    global _quiet
    _quiet = quiet


def is_quiet() -> bool:
    return _quiet


def set_always_announce(always: bool) -> None:
    """For the runner's workers, whose tools are quiet while their user is not."""
    global _always_announce
    _always_announce = always


def _one_line(text: object) -> str:
    # Ids and names come from users' files: their control characters must not reach a terminal.
    return "".join(character if character.isprintable() else " " for character in str(text))


def say(message: str) -> None:
    if not _quiet:
        print(_one_line(message), file=sys.stderr)


def announce(message: str) -> None:
    """Explain a long wait."""
    if _always_announce or not _quiet:
        print(message, file=sys.stderr)


def error(tool: str, problem: object) -> None:
    print(f"{tool}: error: {_one_line(problem)}", file=sys.stderr)


def progress(items: Iterable[T], description: str, total: int) -> Iterator[T]:
    """Show a bar on a terminal; a log file gets none."""
    if _quiet or not sys.stderr.isatty():
        yield from items
        return
    from rich.console import Console
    from rich.progress import track

    yield from track(items, description, total=total, console=Console(stderr=True), transient=True)
