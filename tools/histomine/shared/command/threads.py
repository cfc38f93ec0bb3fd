"""The CPU budget.

BLAS and OpenMP stay on one thread, because their sums depend on how the work is divided. Tools divide it
themselves, into pieces whose size ignores the thread count, and so give the same numbers on any machine size.
"""

import math
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

_SERIAL = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_count = 1


def available_cpus() -> int:
    """The CPUs granted to this process by affinity, by a container's quota and by Slurm."""
    limits = [len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1]
    with suppress(OSError, ValueError):
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        limits.append(math.ceil(int(quota) / int(period)))
    with suppress(KeyError, ValueError):
        limits.append(int(os.environ["SLURM_CPUS_PER_TASK"]))
    return max(min(limits), 1)


def limit(threads: int | None) -> None:
    global _count
    _count = threads or available_cpus()
    os.environ.update(dict.fromkeys(_SERIAL, "1"))
    os.environ["OPENCV_FOR_THREADS_NUM"] = str(_count)
    os.environ.setdefault("NUMBA_NUM_THREADS", "1")


def thread_count() -> int:
    return _count


def thread_map(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Like `map`, in order, on the allowed threads. Only a few items are in flight, which bounds memory."""
    if _count == 1:
        yield from map(function, items)
        return
    from concurrent.futures import Future, ThreadPoolExecutor

    with ThreadPoolExecutor(_count) as pool:
        pending: deque[Future[R]] = deque()
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > 2 * _count:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
