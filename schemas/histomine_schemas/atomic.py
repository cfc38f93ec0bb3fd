"""Outputs appear whole or not at all, and replace nothing but an earlier output of their kind."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from histomine_schemas.errors import OutputError
from histomine_schemas.recognition import kind_of, tool_of


def _beside(path: Path) -> Path:
    return path.with_name(f".histomine-{os.urandom(6).hex()}.partial")


@contextmanager
def as_output_error(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = f"cannot be written ({error.strerror or error})"
        raise OutputError(path, cause, "choose a writable place with free space") from error


def require_replaceable(path: Path, replacement: Path | None = None) -> None:
    """Refuse unless `path` is absent, empty, or an output of ours of the replacement's kind."""
    if not path.exists() or (path.is_file() and not path.stat().st_size):
        return
    kind, remedy = kind_of(path), "name another output, or delete it first"
    if not kind:
        raise OutputError(path, "is not an earlier output of histomine, so it stays", remedy)
    if replacement and kind != kind_of(replacement):
        raise OutputError(path, f"is an output of another kind, `{kind}`, so it stays", remedy)


def write_bytes(path: Path, content: bytes | memoryview, *, vouched_for: bool = False) -> None:
    """Write beside `path`, then rename. Missing parent folders are made.

    `vouched_for` says that the caller knows any file there to be its own.
    """
    with as_output_error(path):
        if path.exists() and not path.is_file():
            raise OSError("it is not a regular file")
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = _beside(path)
        try:
            partial.write_bytes(content)
            if not vouched_for:
                require_replaceable(path, partial)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


@contextmanager
def output_folder(folder: Path, *, owned: tuple[str, ...], vouched_for: bool = False) -> Iterator[Path]:
    """Yield a scratch folder whose files move into `folder` once all are written.

    `owned` names every file that the tool can write. Those of an earlier run are removed first, so
    two runs never mix; what the tool did not write stays. They move in this order: put the summary last.
    """
    scratch = _beside(folder / "scratch")
    made_here = not folder.exists()
    with as_output_error(folder):
        scratch.mkdir(parents=True)
    try:
        yield scratch
        with as_output_error(folder):
            written = sorted(scratch.iterdir(), key=lambda file: owned.index(file.name))
            for file in [] if vouched_for else written:
                require_replaceable(folder / file.name, file)
            tool = None if vouched_for else next(filter(None, map(tool_of, written)), None)
            for name in reversed(owned):
                if vouched_for or (tool and tool_of(folder / name) == tool):
                    (folder / name).unlink(missing_ok=True)
            for file in written:
                file.replace(folder / file.name)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        if made_here:
            with suppress(OSError):  # only an empty folder goes
                folder.rmdir()
