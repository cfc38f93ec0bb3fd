"""Every file kind with its reader, for the commands that take any contract file."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules

import histomine_schemas
from histomine_schemas.errors import InputError
from histomine_schemas.header import Header, header_fields, parse_header
from histomine_schemas.recognition import header_text

Reader = Callable[[Path], object]


def all_kinds() -> dict[type[Header], Reader]:
    """Gather the READERS that each kind's module declares."""
    modules = [
        import_module(f"histomine_schemas.{found.name}") for found in iter_modules(histomine_schemas.__path__)
    ]
    return {model: reader for module in modules for model, reader in getattr(module, "READERS", {}).items()}


def validate(path: Path) -> Header:
    """Read the whole file as the kind that it declares, and return its header."""
    if any(part.startswith(".histomine-") for part in path.parts[-2:]):
        raise InputError(path, "was left by a tool that was stopped while writing", "delete it")
    text = header_text(path)
    kind = header_fields(path, text)["kind"]
    for model, reader in all_kinds().items():
        if model.kind_name() == kind:
            reader(path)
            return parse_header(path, text, model)
    if kind == "study":
        cause = "is an export for AnnData, which no tool reads back"
        raise InputError(path, cause, "give the results that it was made from")
    raise InputError(path, f"is of the unknown kind `{kind}`", "upgrade histomine, or see docs/formats.md")
