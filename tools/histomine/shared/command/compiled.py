"""Loops compiled by numba, and kept in numba's own cache."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit
from numba.core import caching, event

from histomine.shared.command import messages
from histomine_schemas.errors import OutputError

F = TypeVar("F", bound=Callable[..., Any])

_ELSEWHERE = "name a writable folder with free space in NUMBA_CACHE_DIR"


class ReadOnlyLocator(caching.InTreeCacheLocator):  # type: ignore[misc]
    """For NUMBA_CACHE_LOCATOR_CLASSES in an image: numba passes over a cache that it can't write."""

    def ensure_cache_path(self) -> None:
        Path(self.get_cache_path()).mkdir(exist_ok=True)


def kernel(function: F) -> F:
    """Compile a loop on its first call, cached, and free of the GIL so that threads can share the work."""
    try:
        return cast("F", njit(cache=True, nogil=True, error_model="numpy")(function))
    except RuntimeError as error:
        raise OutputError(Path(__file__).parents[2], "cannot keep compiled code", _ELSEWHERE) from error


@contextmanager
def compiling(what: str) -> Iterator[None]:
    """If anything in the block has to be compiled, say so."""

    class FirstCompile(event.Listener):  # type: ignore[misc]
        seen = False

        def on_start(self, _: object) -> None:
            if not self.seen:
                messages.announce(f"Compiling {what}. This happens once.")
            self.seen = True

        def on_end(self, _: object) -> None:
            pass

    try:
        with event.install_listener("numba:compile", FirstCompile()):
            yield
    except OSError as error:
        cause = f"cannot keep compiled code ({error.strerror})"
        raise OutputError(error.filename or "numba's cache", cause, _ELSEWHERE) from error
