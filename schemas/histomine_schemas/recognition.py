"""Whether a file is an output of ours, and of which kind, judged by its content."""

import re
from importlib import import_module
from pathlib import Path
from typing import Any

from histomine_schemas.errors import InputError
from histomine_schemas.header import header_fields, require_file

_CONTAINERS = {b"\x89HDF": "hdf5", b"PAR1": "parquet"}
# Pages and GeoJSON have no header, and those of release 0.1.0 no mark: they are known by how they begin.
_MARKS = {
    "report": rb'<meta name="generator" content="histomine|"data:,">\n<style>:root \{\n  --ink: #1c2430;',
    "codeword_regions": rb'^\{\s*"histomine":\s*\{\s*"kind":\s*"codeword_regions"',
}
_FIRST_REGIONS = (b'{"type":"FeatureCollection","features":[{"type":"Feature","geo', b'"isLocked":true}}]}')


def _start(path: Path) -> bytes:
    require_file(path)
    with path.open("rb") as stream:
        return stream.read(1000)


def header_text(path: Path) -> str | bytes | None:
    start = _start(path)
    if container := _CONTAINERS.get(start[:4]):
        module = import_module(f"histomine_schemas.{container}")  # an image may hold just one's library
        with getattr(module, f"open_{container}")(path) as file:
            return module.header_text(file)  # type: ignore[no-any-return]
    if start.lstrip().startswith(b"{"):
        return path.read_bytes()
    raise InputError(path, "is not an HDF5, Parquet or JSON file", "give a file that a histomine tool wrote")


def _our_header(path: Path) -> dict[str, Any]:
    try:
        fields = header_fields(path, header_text(path))
    except (InputError, ModuleNotFoundError, OSError):
        return {}
    return fields if "tool_version" in fields else {}


def tool_of(path: Path) -> str | None:
    return _our_header(path).get("tool")


def kind_of(path: Path) -> str | None:
    """None for a file that is not ours, or too damaged to tell."""
    try:
        start = _start(path)
        if kind := next((kind for kind, mark in _MARKS.items() if re.search(mark, start)), None):
            return kind
        if start.startswith(_FIRST_REGIONS[0]) and path.read_bytes().endswith(_FIRST_REGIONS[1]):
            return "codeword_regions"
    except (InputError, OSError):
        return None
    return _our_header(path).get("kind")
