"""The options of `histomine run` from names and values, as Nextflow delivers them."""

import re
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from typing import Any, get_args, get_origin

from histomine.orchestration.planning.arguments import flag
from histomine.orchestration.planning.options import HINTS, NOTHING_GIVEN, Study, given_options
from histomine.shared.command.app import new_app, parse
from histomine_schemas.errors import UsageError

_app = new_app("histomine run", example="")


@_app.default
def _study(*, study: Study = NOTHING_GIVEN) -> None:
    """Only parsed."""


def _text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _bare(hint: Any) -> Iterator[Any]:
    """The types within a hint, the outermost first."""
    yield hint
    for inner in get_args(hint):
        yield from _bare(inner)


def _words(name: str, value: object) -> list[str]:
    if name not in HINTS:
        hint = "".join(f" Did you mean {flag(near, True)[0]}?" for near in get_close_matches(name, HINTS, 1))
        raise UsageError(f"The workflow has no option --{name.replace('_', '-')}.{hint}")
    kinds = list(_bare(HINTS[name]))
    if bool in kinds and _text(value) in ("true", "false"):
        return flag(name, _text(value) == "true")
    items = [_text(item) for item in value] if isinstance(value, list) else [_text(value)]
    several = next((get_args(kind) for kind in kinds if get_origin(kind) is tuple), None)
    if several and ... not in several:  # a fixed count of numbers
        return [*flag(name, True), *re.split(r"[,\s]+", ",".join(items).strip())]
    if several and not isinstance(value, list):
        items = [item.strip() for item in items[0].split(",")]
    if several and items and not any(item.startswith("-") for item in items):
        return [*flag(name, True), *items]  # thousands of repeated flags take seconds to parse
    return flag(name, items)


def options_from(named: Mapping[str, object]) -> dict[str, Any]:
    """Names are spelled with underscores. Several values come as a list, or as text with commas."""
    _, bound = parse(_app, [word for name, value in named.items() for word in _words(name, value)])
    return given_options(bound.arguments.get("study", NOTHING_GIVEN))
