"""Telling our files from a user's that only have their names."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from histomine_schemas.errors import InputError
from histomine_schemas.header import H, Header, parse_header
from histomine_schemas.recognition import header_text, kind_of

T = TypeVar("T")


def _may_be_ours(path: Path, model: type[Header]) -> bool:
    """Of a file that cannot be read. A whole one says what it is; one that is cut short may be ours."""
    if kind := kind_of(path):
        return kind == model.kind_name()
    if path.suffix == ".json":
        return f'"kind": "{model.kind_name()}"'.encode() in path.read_bytes()
    try:
        header_text(path)
    except InputError:
        return True
    return False


def read_if_ours(path: Path, model: type[Header], read: Callable[[Path], T]) -> T | None:
    try:
        return read(path)
    except InputError:
        if not (path.is_file() and _may_be_ours(path, model)):
            return None
        raise


def read_header(path: Path, model: type[H]) -> H:
    return parse_header(path, header_text(path), model)
