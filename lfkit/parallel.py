"""Run array code on several cores, with a result that does not depend on how many there are."""

import multiprocessing
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import cache
from numbers import Integral
from typing import ParamSpec, TypeVar

from joblib import cpu_count
from threadpoolctl import threadpool_limits

from lfkit.errors import InputError

P = ParamSpec("P")
T = TypeVar("T")
R = TypeVar("R")

_LOADED_IN = os.getpid()
_PATIENCE = 3  # seconds, for a query that takes a millisecond
_all_cores, _limiting_blas = cache(cpu_count), threading.Lock()
_allowed = ContextVar[int | None]("allowed", default=None)


def cores() -> int:
    """How many cores the running work may use."""
    return _allowed.get() or int(_all_cores())


def each(work: Callable[[T], R], inputs: Iterable[T]) -> list[R]:
    """Call ``work`` on every input. Work that is itself one of many, as on a cluster, stays in its thread."""
    inputs = list(inputs)
    if len(inputs) < 2 or cores() == 1:
        return list(map(work, inputs))
    with ThreadPoolExecutor(cores(), initializer=_allowed.set, initargs=(1,)) as pool:
        return list(pool.map(work, inputs))


def in_chunks(work: Callable[[slice], R], total: int, size: int) -> list[R]:
    """Call ``work`` on consecutive slices of ``range(total)``, at least once."""
    return each(work, [slice(start, min(start + size, total)) for start in range(0, max(total, 1), size)])


@contextmanager
def meanwhile(work: Callable[[], object]) -> Iterator[None]:
    """Fill some caches on a spare core, if there is one, beside a block that uses only one."""
    with ThreadPoolExecutor(1, initializer=_allowed.set, initargs=(1,)) as pool:
        if cores() > 1:
            pool.submit(work)
        yield


@contextmanager
def in_this_thread() -> Iterator[None]:
    with _on_cores(1):
        yield


@contextmanager
def within(n_jobs: int | None) -> Iterator[None]:
    """Keep the block to ``n_jobs`` cores. As in joblib, -1 is all of them and -2 all but one."""
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise InputError(f"n_jobs must be a number of cores, or -1 for all; got {n_jobs!r}")
    limit = cores() if n_jobs is None else int(n_jobs) if n_jobs > 0 else max(_all_cores() + 1 + n_jobs, 1)
    with ExitStack() as limits:
        if limit < cores():
            limits.enter_context(_on_cores(limit))
            limits.enter_context(_one_blas_thread())
            limits.enter_context(threadpool_limits(limit, "openmp"))
        yield


@contextmanager
def _on_cores(limit: int) -> Iterator[None]:
    token = _allowed.set(limit)
    try:
        yield
    finally:
        _allowed.reset(token)


@contextmanager
def _one_blas_thread() -> Iterator[None]:
    # The limit is the whole process's. Work that started second would find it in force, and restore it for good.
    with ExitStack() as limits:
        if _limiting_blas.acquire(blocking=False):
            limits.callback(_limiting_blas.release)
            limits.enter_context(threadpool_limits(limits=1, user_api="blas"))
        yield


def without_blas_threads(work: Callable[P, R]) -> Callable[P, R]:
    """Keep BLAS to one thread during the work. Beside the threads above, its own would only wait on each other."""
    return _one_blas_thread()(work)


def refuse_lost_threads() -> None:
    """Fail where polars would wait forever: a forked process has none of the threads that its parent had started."""
    is_child = multiprocessing.parent_process() is not None and multiprocessing.get_start_method() == "fork"
    if (is_child or os.getpid() != _LOADED_IN) and not _polars_answers(os.getpid()):
        raise RuntimeError(
            "lfkit can't run in a process that was forked after its parent had used lfkit or polars. "
            'Start workers with multiprocessing.get_context("spawn") or "forkserver", or use threads.'
        )


@cache
def _polars_answers(process: int) -> bool:
    import polars as pl

    query = threading.Thread(target=pl.LazyFrame({"process": [process, 0]}).sort("process").collect, daemon=True)
    query.start()
    query.join(_PATIENCE)
    return not query.is_alive()
