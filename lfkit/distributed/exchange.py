"""Send rows from every task to every part, by Dask's shuffle between workers.

Each sender makes a parcel for each part, so the senders are the rows of a matrix of parcels, and the parts read its
columns. Dask transposes that matrix with far fewer copies of the data than its shuffle of data frames makes.
"""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple
from uuid import uuid4

import dask.array as da
import numpy as np
import polars as pl
from dask.delayed import Delayed
from dask.sizeof import sizeof

from lfkit.arrays import Ints

Column = np.ndarray | pl.DataFrame  # either has an entry for each row that is sent


class Parcels(np.ndarray):
    """What one task sends: a row of the matrix."""

    @classmethod
    def of(cls, contents: Iterable[Sequence[Column]]) -> "Parcels":
        """Return a parcel for each part in turn."""
        packed = (tuple(_Frame.of(one) if isinstance(one, pl.DataFrame) else one for one in own) for own in contents)
        return np.fromiter(packed, object)[None].view(cls)

    @classmethod
    def addressed(cls, to: Ints, n_parts: int, *columns: Column) -> "Parcels":
        """Put each row of the columns in the parcel for the part that it goes ``to``."""
        order = np.argsort(to.astype(np.min_scalar_type(n_parts)), kind="stable")  # small numbers sort in one pass
        by_part = np.split(order, np.cumsum(np.bincount(to, minlength=n_parts))[:-1])
        return cls.of([one[rows] for one in columns] for rows in by_part)


Arrivals = np.ndarray  # what one part receives: a column of the matrix

# Dask would count only the pointers, and let senders run ahead until memory is full.
sizeof.register(Parcels, lambda parcels: sum(map(sizeof, parcels.flat)))


def exchange(senders: Sequence[Delayed], n_parts: int) -> list[Delayed]:
    """Return each part's `Arrivals` from tasks that give `Parcels`."""
    name, shape = f"parcels-{uuid4().hex}", (1, n_parts)
    matrix = da.concatenate([da.from_delayed(one, shape, object, name=f"{name}{at}") for at, one in enumerate(senders)])
    return list(matrix.rechunk((len(senders), 1), method="p2p").to_delayed().flat)


def opened(arrivals: Arrivals) -> list[Any]:
    """Return each column with the rows from all senders, in the order of those."""
    return [
        pl.concat(map(_Frame.read, pieces), rechunk=True) if isinstance(pieces[0], _Frame) else np.concatenate(pieces)
        for pieces in zip(*arrivals.flat, strict=True)
    ]


class _Frame(NamedTuple):
    """A frame as Arrow's bytes, which are quick to pass on."""

    data: bytes
    schema: pl.Schema

    @classmethod
    def of(cls, frame: pl.DataFrame) -> "_Frame":
        # In the newer layout, each parcel might carry the text of the whole frame.
        return cls(frame.write_ipc(None, compat_level=pl.CompatLevel.oldest()).getvalue(), frame.schema)

    def read(self) -> pl.DataFrame:
        frame = pl.read_ipc(self.data)
        return frame if frame.schema == self.schema else frame.cast(self.schema)
