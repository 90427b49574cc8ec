"""Run array code on every core, with a result that does not depend on how many there are."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from joblib import cpu_count

T = TypeVar("T")
R = TypeVar("R")


def each(work: Callable[[T], R], inputs: Iterable[T]) -> list[R]:
    with ThreadPoolExecutor(cpu_count()) as pool:
        return list(pool.map(work, inputs))


def in_chunks(work: Callable[[slice], R], total: int, size: int) -> list[R]:
    """Call ``work`` on consecutive slices of ``range(total)``, at least once."""
    return each(work, [slice(start, min(start + size, total)) for start in range(0, max(total, 1), size)])
