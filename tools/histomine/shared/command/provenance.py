"""The header fields that say what made a file."""

from collections.abc import Iterable
from typing import Any, TypedDict

from pydantic import JsonValue
from pydantic_core import to_jsonable_python

from histomine import __version__
from histomine_schemas.header import InputIdentity


class Provenance(TypedDict):
    tool: str
    tool_version: str
    parameters: dict[str, JsonValue]
    inputs: list[InputIdentity]


def provenance(tool: str, parameters: Any, inputs: Iterable[InputIdentity]) -> Provenance:
    """Unpack into a header. `parameters` is a dataclass or a dict, holding no path and no thread count."""
    return Provenance(
        tool=tool,
        tool_version=__version__,
        parameters=to_jsonable_python(parameters),
        inputs=sorted(inputs, key=lambda identity: (identity.name, identity.digest)),
    )
