"""The options of `histomine run` from names and values, as Nextflow delivers them."""

import re
from collections.abc import Mapping
from difflib import get_close_matches
from typing import get_args, get_origin, get_type_hints

from histomine.orchestration.runner.arguments import flag
from histomine.orchestration.runner.options import NOTHING_GIVEN, Study
from histomine.shared.command.app import new_app, parse
from histomine_schemas.errors import UsageError

_HINTS = {
    name: hint for group in get_type_hints(Study).values() for name, hint in get_type_hints(group).items()
}
_app = new_app("histomine run", example="")


@_app.default
def _study(*, study: Study = NOTHING_GIVEN) -> Study:
    return study


def _text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _words(name: str, value: object) -> list[str]:
    if name not in _HINTS:
        hint = "".join(f" Did you mean {flag(near, True)[0]}?" for near in get_close_matches(name, _HINTS, 1))
        raise UsageError(f"The workflow has no option --{name.replace('_', '-')}.{hint}")
    hint = _HINTS[name]
    if hint is bool and _text(value) in ("true", "false"):
        return flag(name, _text(value) == "true")
    items = [_text(item) for item in value] if isinstance(value, list) else [_text(value)]
    several = next((get_args(kind) for kind in (hint, *get_args(hint)) if get_origin(kind) is tuple), None)
    if several and ... not in several:  # a fixed count of numbers
        return [*flag(name, True), *re.split(r"[,\s]+", ",".join(items).strip())]
    if several and not isinstance(value, list):
        items = [item.strip() for item in items[0].split(",")]
    if several and items and not any(item.startswith("-") for item in items):
        return [*flag(name, True), *items]  # thousands of repeated flags take seconds to parse
    return flag(name, items)


def study_from(options: Mapping[str, object]) -> Study:
    """Names are spelled with underscores. Several values come as a list, or as text with commas."""
    study: Study = parse(_app, [word for name, value in options.items() for word in _words(name, value)])()
    return study
