"""Functions as Dask's tasks."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

import polars as pl
from dask.delayed import Delayed, delayed
from dask.sizeof import sizeof

from lfkit.matching.resolving.links import Links
from lfkit.parallel import in_this_thread
from lfkit.tables.table import Table

_LAZY = ...  # stands for another task's result, and is still itself when it has been sent

# By the sizes of results, Dask chooses what to spill to disk, and runs a task where most of its input is.
sizeof.register((pl.DataFrame, pl.Series), lambda data: data.estimated_size())
sizeof.register((Table, Links), lambda data: sizeof(vars(data)))


def task(work: Callable[..., Any], *arguments: Any) -> Delayed:
    """Return ``work(*arguments)`` as a task. It keeps to one core, since a worker runs a task on each."""
    lazy = [one for one in arguments if isinstance(one, Delayed)]
    # The other arguments travel inside the task, since a task for each would keep the scheduler busy.
    call = _Call(work, [_LAZY if isinstance(one, Delayed) else one for one in arguments])
    result: Delayed = delayed(call, name=f"call-{uuid4().hex}", traverse=False)(
        *lazy, dask_key_name=f"{work.__name__}-{uuid4().hex}"
    )
    return result


def constant(value: Any) -> Delayed:
    """Return a value that is sent once however many tasks read it, and is not searched for tasks."""
    return task(_itself, value)


@dataclass(frozen=True, eq=False)
class _Call:
    work: Callable[..., Any]
    arguments: list[Any]

    @in_this_thread()
    def __call__(self, *results: Any) -> Any:
        given = iter(results)
        return self.work(*(next(given) if one is _LAZY else one for one in self.arguments))


def _itself(value: Any) -> Any:
    return value
