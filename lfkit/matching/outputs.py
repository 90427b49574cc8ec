"""Results as frames, in the users' own ids and row order."""

import numpy as np
import pandas as pd
import polars as pl

from lfkit.arrays import Floats, Ints
from lfkit.matching.clustering import components
from lfkit.matching.fusion import fuse
from lfkit.matching.records import Records
from lfkit.matching.task import PairTask
from lfkit.tables.frames import as_text


def matches(task: PairTask, chosen: Ints, probability: Floats) -> pd.DataFrame:
    records = task.records
    left, right = records.rows[task.first[chosen]], records.rows[task.second[chosen]]
    if records.one_table:
        left, right = np.minimum(left, right), np.maximum(left, right)
    order = np.lexsort((right, left))
    return pl.DataFrame(
        {
            "left_id": records.table(0).ids.gather(left[order]),
            "right_id": records.table(1).ids.gather(right[order]),
            "probability": probability[chosen[order]].astype(float).round(6),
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


def numbered(records: Records, labels: Ints) -> Ints:
    """Number the clusters from 0 in the order of their lowest ids, which does not depend on the order of the rows."""
    by_id = records.ids.to_frame("id").select(pl.arg_sort_by(pl.col("id").str.len_bytes(), "id")).to_series().to_numpy()
    numbers = np.empty(records.size, np.int64)
    numbers[by_id] = pd.factorize(labels[by_id])[0]
    return numbers


def entities(task: PairTask, chosen: Ints, labels: Ints | None) -> pd.DataFrame:
    """Return each cluster's number and fused values. With two tables, the records' ids are listed too."""
    records = task.records
    if labels is None:
        labels = numbered(records, components(records.size, task.first[chosen], task.second[chosen]))
    by_row = pl.Series(_by_row(records, labels))
    members = pl.DataFrame({"cluster": by_row})
    frame = records.table(0).frame
    if not records.one_table:
        left, right = records.aligned(0), records.aligned(1)
        types = {name: (left[name].dtype, right[name].dtype) for name in left.columns if name in right.columns}
        unlike = [
            name
            for name, (one, other) in types.items()
            if one != other and not (one.is_numeric() and other.is_numeric())
        ]
        sides = [side.with_columns(as_text(side[name]) for name in unlike) for side in (left, right)]
        frame = pl.concat(sides, how="diagonal_relaxed")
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
    result[records.rows + (np.arange(records.size) >= len(records.tables[0])) * len(records.tables[0])] = labels
    return result


def _to_pandas(frame: pl.DataFrame) -> pd.DataFrame:
    """Convert without turning whole numbers into floats because one is missing."""
    result = frame.to_pandas()
    for column in frame:
        if column.dtype.is_integer() and column.has_nulls():
            result[column.name] = pd.Series(column.to_list(), dtype=str(column.dtype))
    return result
