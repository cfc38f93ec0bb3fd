"""Descriptor files by name, without opening them."""

from pathlib import Path

_SUFFIXES = (".desc.h5", ".h5", ".hdf5")


def is_descriptor_file(path: Path) -> bool:
    return path.name.lower().endswith(_SUFFIXES)


def default_slide_id(path: Path) -> str:
    """For a file with no header: its name without the suffix. Other dots stay."""
    suffix = next((suffix for suffix in _SUFFIXES if path.name.lower().endswith(suffix)), "")
    return path.name[: len(path.name) - len(suffix)] or path.name
