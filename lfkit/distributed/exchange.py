"""Tasks on polars frames, and Dask's shuffle between them."""

from collections.abc import Callable, Sequence
from typing import Any

import dask
import dask.dataframe as dd
import pandas as pd
import polars as pl
from dask.delayed import Delayed, delayed

from lfkit.parallel import in_this_thread, without_blas_threads

TO = "to"


def task(work: Callable[..., Any], *arguments: Any) -> Delayed:
    """Return ``work(*arguments)`` as a task. It keeps to one core, since a worker runs a task on each."""
    lazy = (one if isinstance(one, Delayed) else constant(one) for one in arguments)
    result: Delayed = delayed(_on_one_core, name=work.__name__)(constant(work), *lazy)
    return result


def constant(value: Any) -> Delayed:
    """Return a value that is sent once however many tasks read it, and is not searched for tasks."""
    result: Delayed = delayed(_Opaque(value), traverse=False).value
    return result


def exchange(pieces: Sequence[Delayed], n_parts: int, schema: pl.Schema, *, plain: bool = False) -> list[Delayed]:
    """Send each row of the pieces to the part that its column `TO` names. Rows arrive in any order.

    ``plain`` pieces hold only numbers and no blanks, and travel much faster.
    """
    # Dask would turn Arrow's strings into its own kind, and back.
    with dask.config.set({"dataframe.convert-string": False}):
        meta = _to_pandas(schema.to_frame(), plain)
        rows = dd.from_delayed([task(_to_pandas, piece, plain) for piece in pieces], meta=meta, verify_meta=False)
        parts = rows.set_index(TO, divisions=list(range(n_parts + 1))).to_delayed()
    return [task(_to_polars, part, schema) for part in parts]


class _Opaque:
    def __init__(self, value: Any) -> None:
        self.value = value


@without_blas_threads
@in_this_thread()
def _on_one_core(work: Callable[..., Any], *arguments: Any) -> Any:
    return work(*arguments)


def _to_pandas(frame: pl.DataFrame, plain: bool) -> pd.DataFrame:
    # Arrow's types keep whole numbers whole beside a blank.
    rows = frame.drop(TO).to_pandas(use_pyarrow_extension_array=not plain)
    return rows.assign(**{TO: frame[TO].cast(pl.Int64).to_numpy()})


def _to_polars(frame: pd.DataFrame, schema: pl.Schema) -> pl.DataFrame:
    return pl.from_pandas(frame).cast({name: kind for name, kind in schema.items() if name != TO})
