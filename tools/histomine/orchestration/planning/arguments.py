"""The flags that all jobs of a stage get from the study's options."""

import os
import shlex
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from histomine.orchestration.calls import parse_call
from histomine.orchestration.planning.options import args_option, spelled
from histomine.shared.command.app import OUTPUT_PARAMETERS, paths_in
from histomine.shared.command.stage import Draft, Stage
from histomine_schemas.errors import UsageError
from histomine_schemas.jobs import File, Job

_ANY_FILE = Path("<file>")


def flag(name: str, value: object) -> list[str]:
    """Text is joined to its flag by `=`, so that a leading dash stays text."""
    word = f"-{name}" if len(name) == 1 else spelled(name)
    if value is None or value is False:
        return []
    if value is True:
        return [word]
    values = list(value) if isinstance(value, tuple | list) else [value]
    if all(isinstance(item, str) for item in values):
        return [f"{word}={item}" for item in values]
    return [word, *map(str, values)]


def extra_words(stage: Stage, options: Mapping[str, Any]) -> list[str]:
    text = options.get(args_option(stage), "")
    try:
        return shlex.split(text.replace("\\", "/") if os.name == "nt" else text)  # there, it parts folders
    except ValueError as error:
        raise UsageError(f"--{stage.name}-args: {error}.") from error


def _value_of(word: str) -> str:
    return word.partition("=")[2] if word.startswith("-") else word


def words_of(arguments: Iterable[str | File], place: Callable[[File], Path]) -> list[str | Path]:
    words: list[str | Path] = []
    for argument in arguments:
        words += (
            [argument] if isinstance(argument, str) else [*filter(None, [argument.flag]), place(argument)]
        )
    return words


def shared_arguments(draft: Draft, job: Job) -> list[str | File]:
    """The tool's own parser checks them before any work, and says which words of `--TOOL-args` are files."""
    stage, passed = draft.stage, list[str | File]()
    for name in filter(draft.options.__contains__, stage.passes):
        value = draft.options[name]
        passed += [draft.given(path, spelled(name)) for path in paths_in(value)] or flag(name, value)
    extra = extra_words(stage, draft.options)
    _, bound = parse_call(job.tool, words_of([*job.arguments, *passed, *extra], lambda _: _ANY_FILE))
    for name in OUTPUT_PARAMETERS & bound.arguments.keys():
        if bound.arguments[name] not in (None, _ANY_FILE):
            remedy = "Use --geojson" if name == "geojson" else f"Run {job.tool} by itself"
            raise UsageError(
                f"--{stage.name}-args names an output, which each of its jobs would write. {remedy}."
            )
    files = set(paths_in(list(bound.arguments.values())))
    for word in extra:
        value = _value_of(word)
        is_file = value and Path(value) in files
        passed.append(draft.given(value, word.removesuffix(value)[:-1] or None) if is_file else word)
    return passed
