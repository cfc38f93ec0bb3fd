"""Work that other processes start on while this one does something else."""

import multiprocessing
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from histomine.shared.command.processes import end_with_parent

T = TypeVar("T")
R = TypeVar("R")

_ITEMS_A_BATCH = 20


def _batch(function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    return list(map(function, items))


@contextmanager
def begun(function: Callable[[T], R], items: Sequence[T], helpers: int) -> Iterator[Callable[[], list[R]]]:
    """Yield a call that joins in from the far end, and returns all the results in order."""
    if helpers < 1 or multiprocessing.current_process().daemon:  # a daemon may start no process
        yield lambda: _batch(function, items)
        return
    batches = [items[start : start + _ITEMS_A_BATCH] for start in range(0, len(items), _ITEMS_A_BATCH)]
    pool = ProcessPoolExecutor(helpers, multiprocessing.get_context("spawn"), end_with_parent)
    try:
        futures = [pool.submit(_batch, function, batch) for batch in batches]

        def finish() -> list[R]:
            pairs = zip(reversed(futures), reversed(batches), strict=True)
            done = [
                _batch(function, batch) if future.cancel() else future.result() for future, batch in pairs
            ]
            return [result for results in reversed(done) for result in results]

        yield finish
    finally:
        pool.shutdown(cancel_futures=True)
