"""Run array code on every core, with a result that does not depend on how many there are."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, wraps
from typing import ParamSpec, TypeVar

from joblib import cpu_count
from threadpoolctl import threadpool_limits

P = ParamSpec("P")
T = TypeVar("T")
R = TypeVar("R")

_thread, _cores = threading.local(), cache(cpu_count)


def each(work: Callable[[T], R], inputs: Iterable[T]) -> list[R]:
    """Call ``work`` on every input. Work that is itself one of many, as on a cluster, stays in its thread."""
    inputs = list(inputs)
    if len(inputs) < 2 or getattr(_thread, "is_worker", False):
        return list(map(work, inputs))
    with ThreadPoolExecutor(_cores(), initializer=setattr, initargs=(_thread, "is_worker", True)) as pool:
        return list(pool.map(work, inputs))


@contextmanager
def in_this_thread() -> Iterator[None]:
    before, _thread.is_worker = getattr(_thread, "is_worker", False), True
    try:
        yield
    finally:
        _thread.is_worker = before


def in_chunks(work: Callable[[slice], R], total: int, size: int) -> list[R]:
    """Call ``work`` on consecutive slices of ``range(total)``, at least once."""
    return each(work, [slice(start, min(start + size, total)) for start in range(0, max(total, 1), size)])


def without_blas_threads(work: Callable[P, R]) -> Callable[P, R]:
    """Keep BLAS to one thread during the work. Beside the threads above, its own would only wait on each other."""

    @wraps(work)
    def limited(*args: P.args, **kwargs: P.kwargs) -> R:
        with threadpool_limits(limits=1, user_api="blas"):
            return work(*args, **kwargs)

    return limited
