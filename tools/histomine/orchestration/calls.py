"""Calls of a tool inside this process, by its own parser.

Parsing costs more than a small slide, and grows with the square of a list of files. So a command line is
parsed once for its shape, with stand-ins for the files and the slide's id, which are then put in.
"""

from collections.abc import Callable, Sequence
from dataclasses import is_dataclass, replace
from functools import lru_cache
from inspect import BoundArguments
from itertools import groupby
from pathlib import Path
from typing import Any

from histomine.orchestration.planning.graph import tool_app
from histomine.shared.command.app import parse

_SLIDE_FLAG = "--slide-id="
_LONG_LIST = 4


@lru_cache(64)
def _parsed(tool: str, shape: tuple[str, ...]) -> tuple[Callable[..., Any], BoundArguments]:
    return parse(tool_app(tool), shape)


def _filled(value: Any, meanings: dict[str, list[Any]]) -> Any:
    if isinstance(value, str | Path):
        return type(value)(meanings[str(value)][0]) if str(value) in meanings else value
    if isinstance(value, list | tuple):
        return type(value)(each for item in value for each in meanings.get(str(item), [item]))
    if is_dataclass(value) and not isinstance(value, type):
        return replace(value, **{name: _filled(each, meanings) for name, each in vars(value).items()})
    return value


def parse_call(tool: str, words: Sequence[str | Path]) -> tuple[Callable[..., Any], BoundArguments]:
    meanings: dict[str, list[Any]] = {}

    def stand_in(values: list[Any]) -> str:
        name = f"<stand-in {len(meanings)}>"
        meanings[name] = values
        return name

    shape: list[str] = []
    for is_file, run in groupby(words, lambda word: isinstance(word, Path)):
        group = list(run)
        if is_file:
            shape += map(stand_in, [group] if len(group) >= _LONG_LIST else ([file] for file in group))
            continue
        for word in map(str, group):
            is_id = word.startswith(_SLIDE_FLAG)
            shape.append(_SLIDE_FLAG + stand_in([word.removeprefix(_SLIDE_FLAG)]) if is_id else word)
    command, bound = _parsed(tool, tuple(shape))
    arguments = {name: _filled(value, meanings) for name, value in bound.arguments.items()}
    return command, BoundArguments(bound.signature, arguments)
