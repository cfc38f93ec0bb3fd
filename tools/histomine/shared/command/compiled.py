"""numba's cache, placed so that an installation compiles once, whoever runs it and on whatever CPU.

A package with numba code calls `use_cache()` in its `__init__`, and makes its first calls inside
`compiling()`. A cache file is machine code, so none is read that another user could have written.
"""

import atexit
import fcntl
import hashlib
import os
import shutil
import stat
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, Self, TypeVar, cast

from histomine import __version__
from histomine.shared.command import messages
from histomine_schemas.errors import OutputError

F = TypeVar("F", bound=Callable[..., Any])

_INSTALLED = Path(sys.prefix, "var", "cache", "histomine")


def use_cache() -> None:
    """Call before numba loads. Code for the baseline CPU runs on every node that shares the cache."""
    os.environ["NUMBA_CACHE_LOCATOR_CLASSES"] = f"{__name__}.Locator"
    os.environ["NUMBA_CPU_NAME"] = "generic"
    if "numba" in sys.modules:
        sys.modules["numba"].core.config.reload_config()


def kernel(function: F) -> F:
    """Compile a loop on its first call, cached, and free of the GIL so that threads can share the work."""
    from numba import njit

    return cast("F", njit(cache=True, nogil=True)(function))


def _trusted(path: Path) -> bool:
    """Only this user, root or the owner of our own code can change it."""
    readable = os.access(path, os.R_OK)
    try:
        status = path.lstat()
    except FileNotFoundError:  # another process has just renamed its temporary file
        return True
    owners = (os.geteuid(), 0, Path(__file__).stat().st_uid)
    shared = status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)
    return status.st_uid in owners and readable and not shared


def _candidates() -> Iterator[Path]:
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        yield Path(chosen, "histomine")
    yield _INSTALLED
    with suppress(RuntimeError):  # no home
        yield Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "histomine")
    with suppress(OSError):
        yield Path(tempfile.gettempdir(), f"histomine-{os.geteuid()}")
        private = tempfile.mkdtemp(prefix="histomine-")
        atexit.register(shutil.rmtree, private, ignore_errors=True)
        yield Path(private)


@cache
def _writable_root() -> Path:
    for root in _candidates():
        with suppress(OSError):
            root.mkdir(0o755, parents=True, exist_ok=True)
            if os.access(root, os.W_OK) and all(map(_trusted, [root, *root.rglob("*")])):
                return root
    return _INSTALLED / os.urandom(8).hex()  # holds nothing; an error comes only if something must be saved


@cache
def _folder(source: str) -> Path:
    """Named for all that a module's machine code depends on: one that exists is up to date."""
    versions = (__version__, sys.modules["numba"].__version__, sys.version, os.uname().machine)
    digest = hashlib.sha256(repr(versions).encode() + Path(source).read_bytes()).hexdigest()
    name = f"{Path(source).stem}-{digest[:16]}"
    with suppress(OSError):
        if all(map(_trusted, [_INSTALLED, _INSTALLED / name, *(_INSTALLED / name).iterdir()])):
            return _INSTALLED / name
    return _writable_root() / name


class Locator:
    """numba's cache-locator interface. Its own locators pass over a cache that they can't write."""

    def __init__(self, function: Callable[..., Any], source: str) -> None:
        self._py_file = source  # numba quotes this in its warnings
        self._line = function.__code__.co_firstlineno

    @classmethod
    def from_function(cls, function: Callable[..., Any], source: str) -> Self:
        return cls(function, source)

    def get_cache_path(self) -> str:
        return str(_folder(self._py_file))

    def ensure_cache_path(self) -> None:
        _folder(self._py_file).mkdir(0o755, exist_ok=True)

    def get_source_stamp(self) -> str:
        return _folder(self._py_file).name

    def get_disambiguator(self) -> str:
        return str(self._line)


@contextmanager
def compiling(what: str) -> Iterator[None]:
    """If anything in the block has to be compiled, say so, and let one process do it while others wait."""
    from numba.core import event

    class FirstCompile(event.Listener):  # type: ignore[misc]
        seen = False

        def on_start(self, _: object) -> None:
            if self.seen:
                return
            self.seen = True
            messages.announce(f"Compiling {what}. This happens once; it is kept in {_writable_root()}.")
            held.callback(os.umask, os.umask(0o022))  # all may read the cache, and only we write it
            with suppress(OSError):  # some network storage has no locks: each process compiles
                fcntl.flock(held.enter_context((_writable_root() / "lock").open("a")), fcntl.LOCK_EX)

        def on_end(self, _: object) -> None:
            pass

    try:
        with ExitStack() as held, event.install_listener("numba:compile", FirstCompile()):
            yield
    except OSError as error:
        cause = f"cannot keep compiled code ({error.strerror})"
        remedy = "make it writable, with free space, or name another folder in NUMBA_CACHE_DIR"
        raise OutputError(error.filename or _writable_root(), cause, remedy) from error
