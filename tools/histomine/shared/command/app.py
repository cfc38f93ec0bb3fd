"""Parsing, the options that every tool has, and the one error routine."""

import atexit
import gc
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, is_dataclass
from functools import cache
from glob import glob
from inspect import BoundArguments
from pathlib import Path
from typing import Annotated, Any

from cyclopts import App, CycloptsError, Parameter
from cyclopts.validators import Number

from histomine import __version__
from histomine.shared.command import messages, threads
from histomine_schemas.errors import HistomineError, InputError, UsageError

Output = Annotated[Path, Parameter(name=["--output", "-o"])]
Seed = Annotated[int, Parameter(validator=Number(gte=0, lt=2**32), help="Seed of the random draws.")]
Count = Annotated[int, Parameter(validator=Number(gte=1))]
Positive = Annotated[float, Parameter(validator=Number(gt=0, lt=float("inf")))]
Share = Annotated[float, Parameter(validator=Number(gte=0, lte=1))]
Several = Parameter(consume_multiple=True, show_default=False)

OUTPUT_PARAMETERS = {"output", "label_map", "geojson", "objects", "qc"}


@cache
def _spare_page_faults() -> None:
    """Once glibc has freed a block this large, it reuses smaller ones."""
    bytes(30 << 20)


@Parameter(name="*", group="Runtime")
@dataclass(frozen=True)
class Runtime:
    """Options of every tool.

    Parameters
    ----------
    threads
        Most CPUs to use. Default: all that this process may use.
    quiet
        Print errors only.
    """

    threads: Count | None = None
    quiet: bool = False

    def start(self) -> None:
        """Call before importing numpy: the numerical libraries read their limits as they load."""
        threads.limit(self.threads)
        messages.set_quiet(self.quiet)
        _spare_page_faults()


RUNTIME = Runtime()


def new_app(name: str, *, example: str, summary: str | None = None) -> App:
    return App(
        name=name,
        help=summary,
        version=f"{name} {__version__}",
        help_format="plaintext",
        help_epilogue=f"Example: {example}",
        default_parameter=Parameter(negative=()),
    )


def paths_in(value: object) -> Iterator[Path]:
    if isinstance(value, Path):
        yield value
    elif isinstance(value, list | tuple):
        for item in value:
            yield from paths_in(item)
    elif is_dataclass(value):
        yield from paths_in(list(vars(value).values()))


def _protect_files(arguments: dict[str, Any]) -> None:
    """Before any work. The writers check again, when they know the kind of what they write."""
    for name in sorted(OUTPUT_PARAMETERS & arguments.keys()):
        output = arguments[name]
        if not output or output.is_dir():
            continue
        others = paths_in([value for other, value in arguments.items() if other != name])
        if output.resolve() in map(Path.resolve, others):
            raise UsageError(f"{output} is given twice, and would be written over. Choose another output.")
        if output.is_file():
            threads.limit(None)  # looking inside it loads numpy
            from histomine_schemas.atomic import require_replaceable

            require_replaceable(output)


def parse(app: App, argv: Sequence[str]) -> tuple[Callable[..., Any], BoundArguments]:
    """Check a command line, and return the call that it stands for."""
    try:
        command, bound, _ = app.parse_args(list(argv), print_error=False, exit_on_error=False)
    except CycloptsError as error:
        raise UsageError(f"{error} See {app.name[0]} --help.") from error
    if command == app.help_print and not {"--help", "-h"} & set(argv):
        raise UsageError(f"A command is required. See {app.name[0]} --help.")
    return command, bound


def invoke(command: Callable[..., Any], bound: BoundArguments) -> Any:
    """Run a parsed command in this process. What the user can act on is raised as HistomineError."""
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # looking for them takes 20 ms
    try:
        _protect_files(bound.arguments)
        return command(*bound.args, **bound.kwargs)
    except PermissionError as error:
        raise InputError(error.filename, "permission denied", "make it readable") from error


def typed_words(words: Sequence[str], platform: str = sys.platform) -> list[str]:
    """The shells of Windows pass wildcards on as they are."""
    if platform != "win32":
        return list(words)
    return [match for word in words for match in sorted(glob(word.replace("[", "[[]"))) or [word]]  # noqa: PTH207


def run_app(app: App, argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status."""
    if argv is None:
        atexit.register(gc.freeze)  # or leaving takes a last search of every library's objects
    try:
        status = invoke(*parse(app, typed_words(sys.argv[1:]) if argv is None else argv))
    except HistomineError as error:
        messages.error(app.name[0], error)
        return error.exit_status
    except MemoryError:
        messages.error(app.name[0], "out of memory; allow the job more, or use fewer --threads")
        return 71
    except KeyboardInterrupt:
        return 130
    return status if isinstance(status, int) else 0
