"""Large tables: the order of their records, which any machine can find from a row alone, and samples in it."""

from collections.abc import Sequence, Sized

import numpy as np
import polars as pl

from lfkit.arrays import Ints
from lfkit.similarity.hashing import fingerprints
from lfkit.tables.frames import as_text
from lfkit.tables.table import Table

LARGE = 80_000  # records, in all
SURVEYED = 60_000


def is_large(tables: Sequence[Sized]) -> bool:
    return sum(map(len, tables)) > LARGE


def row_keys(table: Table) -> Ints:
    """Return a scrambled number for each row: of its id, or of its cells if the ids are only row numbers."""
    if not table.numbered:
        return fingerprints(as_text(table.ids))
    return sum((fingerprints(as_text(column)) for column in table.frame), np.zeros(len(table), np.int64)) & 2**63 - 1


def scrambled_rows(table: Table) -> Ints:
    return np.argsort(row_keys(table), kind="stable" if table.numbered else None)


def surveyed(sides: Sequence[range]) -> Ints:
    """Return the records from which the profile of large tables is made: an equal number of each, evenly spread."""
    return np.concatenate([np.array(side[:: len(side) * len(sides) // SURVEYED + 1], np.int64) for side in sides])


def order_of_ids(ids: pl.Series) -> Ints:
    """Return the order of ids that are text, in which 9 comes before 10."""
    numbers = ids.cast(pl.Int64, strict=False)
    if not numbers.has_nulls() and not ids.str.contains(r"^[-+0].").any():
        return np.argsort(numbers.to_numpy())
    return ids.to_frame("id").select(pl.arg_sort_by(pl.col("id").str.len_bytes(), "id")).to_series().to_numpy()


def taken(table: Table, rows: Ints) -> Table:
    return Table(
        table.name,
        table.ids.gather(rows),
        table.frame[rows] if table.frame.width else table.frame.clear(len(rows)),
        numbered=table.numbered,
        respelt=None if table.respelt is None else table.respelt[rows],
    )
