"""Results as frames, in the users' own ids and row order."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
import pandas as pd
import polars as pl

from lfkit.arrays import Ints
from lfkit.matching.profiling.records import Records
from lfkit.matching.resolving.links import Links
from lfkit.tables.frames import as_text


def matches(records: Records, chosen: Links) -> pd.DataFrame:
    left, right = _rows(records, chosen)
    return named_pairs(records, chosen[np.lexsort((right, left))]).to_pandas()


def named_pairs(records: Records, links: Links) -> pl.DataFrame:
    left, right = _rows(records, links)
    return pl.DataFrame(
        {
            "left_id": records.table(0).ids.gather(left),
            "right_id": records.table(1).ids.gather(right),
            "probability": links.probability.astype(float).round(6),
        }
    )


def clusters(records: Records, labels: Ints) -> pd.DataFrame:
    return pl.DataFrame({"id": records.table(0).ids, "cluster": by_row(records, labels)}).to_pandas()


def with_records(result: pd.DataFrame, records: Records) -> pd.DataFrame:
    """Add the table's columns to clusters, or both tables' columns, prefixed by their side, to matches."""
    frame = pl.from_pandas(result)
    return to_pandas(beside(frame, records.table(0).frame) if records.one_table else with_both_records(frame, records))


def ignored_columns(records: Records, source: str | None) -> list[str]:
    """Return the columns that the user left out, and that are therefore shown to nobody."""
    used = {*chain(*records.profile.columns), source}
    return [name for table in records.tables for name in table.frame.columns if name not in used]


def with_both_records(pairs: pl.DataFrame, records: Records, hidden: Sequence[str] = ()) -> pl.DataFrame:
    for side, name in enumerate(("left", "right")):
        rows = records.rows[records.require(side, as_text(pairs[f"{name}_id"]))]
        shown = records.table(side).frame[rows].drop(hidden, strict=False)
        pairs = beside(pairs, shown.select(pl.all().name.prefix(f"{name}_")))
    return pairs


def beside(own: pl.DataFrame, users: pl.DataFrame) -> pl.DataFrame:
    """Put the user's columns after lfkit's. One that has the name of another gains underscores."""
    for column in users:
        name = column.name
        while name in own.columns or (name != column.name and name in users.columns):
            name += "_"
        own = own.with_columns(column.alias(name))
    return own


def by_row(records: Records, labels: Ints) -> Ints:
    result = np.empty_like(labels)
    result[records.rows + records.offsets] = labels
    return result


def to_pandas(frame: pl.DataFrame) -> pd.DataFrame:
    """Convert without turning whole numbers into floats because one is missing."""
    result = frame.to_pandas()
    for column in frame:
        if column.dtype.is_integer() and column.has_nulls():
            result[column.name] = pd.Series(column.to_list(), dtype=str(column.dtype))
    return result


def _rows(records: Records, links: Links) -> tuple[Ints, Ints]:
    left, right = records.rows[links.first], records.rows[links.second]
    return (np.minimum(left, right), np.maximum(left, right)) if records.one_table else (left, right)
