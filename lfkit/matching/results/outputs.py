"""Results as frames, in the users' own ids and row order."""

import numpy as np
import pandas as pd
import polars as pl

from lfkit.arrays import Ints
from lfkit.matching.incremental.new_records import stack
from lfkit.matching.profiling.records import Records
from lfkit.matching.resolving.clustering import components
from lfkit.matching.resolving.links import Links
from lfkit.matching.results.fusion import fuse
from lfkit.tables.frames import as_text


def matches(records: Records, chosen: Links) -> pd.DataFrame:
    left, right = records.rows[chosen.first], records.rows[chosen.second]
    if records.one_table:
        left, right = np.minimum(left, right), np.maximum(left, right)
    order = np.lexsort((right, left))
    return pl.DataFrame(
        {
            "left_id": records.table(0).ids.gather(left[order]),
            "right_id": records.table(1).ids.gather(right[order]),
            "probability": chosen.probability[order].astype(float).round(6),
        }
    ).to_pandas()


def clusters(records: Records, labels: Ints) -> pd.DataFrame:
    return pl.DataFrame({"id": records.table(0).ids, "cluster": _by_row(records, labels)}).to_pandas()


def with_records(result: pd.DataFrame, records: Records) -> pd.DataFrame:
    """Add the table's columns to clusters, or both tables' columns, prefixed by their side, to matches."""
    frame = pl.from_pandas(result)
    if records.one_table:
        return _to_pandas(beside(frame, records.table(0).frame))
    for side, table in enumerate(records.tables):
        rows = records.rows[records.require(side, as_text(frame[f"{table.name}_id"]))]
        frame = beside(frame, table.frame[rows].select(pl.all().name.prefix(f"{table.name}_")))
    return _to_pandas(frame)


def numbered(labels: Ints, by_id: Ints, earlier: Ints | None = None) -> Ints:
    """Number the clusters from 0 in the order of their lowest ids, which does not depend on the order of the rows.

    A cluster with ``earlier`` records keeps the lowest of their numbers, and new clusters follow the last of all.
    """
    numbers = np.full(len(labels), -1)
    if earlier is not None:
        old = np.flatnonzero(earlier >= 0)
        numbers[labels[old]] = earlier[old]
        np.minimum.at(numbers, labels[old], earlier[old])
    new = pd.unique(labels[by_id])
    new = new[numbers[new] < 0]
    numbers[new] = np.arange(len(new)) + (0 if earlier is None else earlier.max(initial=-1) + 1)
    return numbers[labels]


def entities(records: Records, chosen: Links, labels: Ints | None) -> pd.DataFrame:
    """Return each cluster's number and fused values. With two tables, the records' ids are listed too."""
    if labels is None:
        labels = numbered(components(records.size, *chosen.pairs), records.by_id)
    by_row = pl.Series(_by_row(records, labels))
    members = pl.DataFrame({"cluster": by_row})
    frame = records.table(0).frame
    if not records.one_table:
        frame = stack([records.aligned(0), records.aligned(1)])
        ids = [as_text(table.ids).to_frame(f"{table.name}_ids") for table in records.tables]
        members = members.hstack(pl.concat(ids, how="diagonal"))
    listed = members.group_by("cluster").agg(pl.all().drop_nulls().str.join("|").replace("", None)).sort("cluster")
    return _to_pandas(beside(listed, fuse(frame, by_row)))


def beside(own: pl.DataFrame, users: pl.DataFrame) -> pl.DataFrame:
    """Put the user's columns after lfkit's. One that has the name of another gains underscores."""
    for column in users:
        name = column.name
        while name in own.columns or (name != column.name and name in users.columns):
            name += "_"
        own = own.with_columns(column.alias(name))
    return own


def _by_row(records: Records, labels: Ints) -> Ints:
    result = np.empty_like(labels)
    result[records.rows + records.offsets] = labels
    return result


def _to_pandas(frame: pl.DataFrame) -> pd.DataFrame:
    """Convert without turning whole numbers into floats because one is missing."""
    result = frame.to_pandas()
    for column in frame:
        if column.dtype.is_integer() and column.has_nulls():
            result[column.name] = pd.Series(column.to_list(), dtype=str(column.dtype))
    return result
