"""Tasks on polars frames, and Dask's shuffle between them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

import dask
import dask.dataframe as dd
import pandas as pd
import polars as pl
import pyarrow as pa
from dask.delayed import Delayed, delayed

from lfkit.parallel import in_this_thread

TO, _PARCEL = "to", "parcel"
_LAZY = ...  # stands for another task's result, and is still itself when it has been sent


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


def exchange(pieces: Sequence[Delayed], n_parts: int, schema: pl.Schema) -> list[Delayed]:
    """Send each row of the pieces to the part that its column `TO` names. Rows arrive in any order."""
    # Dask would take the parcels for text.
    with dask.config.set({"dataframe.convert-string": False}):
        parcels = [task(_packed, piece) for piece in pieces]
        rows = dd.from_delayed(parcels, meta=_packed(schema.to_frame()), verify_meta=False)
        parts = rows.set_index(TO, divisions=list(range(n_parts + 1))).to_delayed()
    return [task(_unpacked, part, schema) for part in parts]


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


def _packed(frame: pl.DataFrame) -> pd.DataFrame:
    """Return a parcel of Arrow's bytes for each part. Dask shuffles a few of these far faster than many rows."""
    groups = frame.partition_by(TO, include_key=False, as_dict=True)
    # In the newer layout, each parcel might carry the text of the whole frame.
    parcels = [rows.write_ipc(None, compat_level=pl.CompatLevel.oldest()).getvalue() for rows in groups.values()]
    addresses = pd.Series([to for (to,) in groups], dtype="int64")
    return pd.DataFrame({TO: addresses, _PARCEL: pd.arrays.ArrowExtensionArray(pa.array(parcels, pa.large_binary()))})


def _unpacked(parcels: pd.DataFrame, schema: pl.Schema) -> pl.DataFrame:
    empty = schema.to_frame().drop(TO)
    frames = (pl.read_ipc(one).select(empty.columns).cast(empty.schema) for one in parcels[_PARCEL])
    return pl.concat([empty, *frames], rechunk=True)
