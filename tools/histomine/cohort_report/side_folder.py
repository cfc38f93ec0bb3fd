"""The folder of figures and tables beside the page, which may also hold the user's own files.

A list of digests says which files an earlier report wrote. Only those are ever replaced or removed, and
only while they are as that report left them.
"""

import hashlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path

from histomine.shared.command.messages import say
from histomine.shared.command.threads import thread_map
from histomine_schemas.atomic import output_folder, write_bytes
from histomine_schemas.errors import OutputError

Files = Mapping[str, bytes | Callable[[], bytes]]

_DIGESTS = ".sha256sums"


def _line(name: str, content: bytes) -> str:
    return f"{hashlib.sha256(content).hexdigest()}  {name}"


def _written_earlier(folder: Path, files: Files) -> set[str]:
    listed = {_line(name, content) for name, content in files.items() if isinstance(content, bytes)}
    with suppress(OSError):
        listed |= set((folder / _DIGESTS).read_text("utf-8", "replace").splitlines())
    names = {line.partition("  ")[2] for line in listed}
    present = [path for path in folder.glob("*") if path.name in names and path.is_file()]
    return {path.name for path in present if _line(path.name, path.read_bytes()) in listed}


def write_side_folder(folder: Path, files: Files) -> dict[str, str]:
    """Return the name that each file got: its own, unless a file of the user's has that name."""
    if folder.exists() and not folder.is_dir():
        raise OutputError(folder, "is a file, where the figures need a folder", "give the page another name")
    ours = _written_earlier(folder, files)
    taken = {path.name.casefold() for path in folder.glob("*") if path.name not in ours}
    names = {}
    for name in files:
        stem, suffix = name.rsplit(".", 1)
        choices = (f"{stem}.{number}.{suffix}" if number > 1 else name for number in count(1))
        names[name] = next(choice for choice in choices if choice not in taken)
        if names[name] != name:
            say(f"{folder / name} is yours or was edited, so it stays; the new one is {names[name]}.")
    with output_folder(
        folder, owned=(*sorted({*ours, *names.values()}), _DIGESTS), vouched_for=True
    ) as scratch:
        lines = ""
        contents = thread_map(lambda given: given if isinstance(given, bytes) else given(), files.values())
        for name, content in zip(files, contents, strict=True):
            write_bytes(scratch / names[name], content)
            lines += f"{_line(names[name], content)}\n"
        write_bytes(scratch / _DIGESTS, lines.encode())
    return names
