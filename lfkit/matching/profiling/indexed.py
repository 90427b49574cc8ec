"""pandas frames keyed by their index, and pairs of index labels, as recordlinkage has them."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from lfkit.arrays import Ints
from lfkit.errors import InputError
from lfkit.matching.pairs import Pairs
from lfkit.matching.profiling.records import Records
from lfkit.tables.frames import as_text
from lfkit.tables.reading import Source, read_frame
from lfkit.tables.table import Table, find_column, load_table

ID_LIKE = re.compile(r"(.*[ _])?id", re.IGNORECASE)


@dataclass(frozen=True)
class IndexedTable(Table):
    """A table that came as a pandas frame with a unique index."""

    given: pd.DataFrame


def load_indexed(source: Source, *, name: str, id: str | None, by_index: bool) -> Table:
    """As `load_table`. Without an id column, the ids are the index if ``by_index``, or if it has a name like rec_id."""
    if not isinstance(source, pd.DataFrame) or source.index.nlevels > 1 or not source.index.is_unique:
        return load_table(source, name=name, id=id)
    frame, key = source, source.index.name
    is_key = by_index or ID_LIKE.fullmatch(str(key))
    if id is None and is_key and find_column(read_frame(source.head(0)), "id") is None:
        id = "id" if key is None or key in source.columns else str(key)
        frame = source.rename_axis(id)
    table = load_table(frame, name=name, id=id)
    return IndexedTable(table.name, table.ids, table.frame, source, numbered=table.numbered)


def blockers_of(blocking: Any) -> list[Any]:
    return blocking if isinstance(blocking, list) else [blocking]


def is_indexer(blocker: Any) -> bool:
    return callable(getattr(blocker, "index", None)) and not isinstance(blocker, str | tuple | list)


def speaks_of_index(blocking: Any, features: Any) -> bool:
    """Say whether these options of a matcher take one of recordlinkage's forms."""
    blockers = blockers_of(blocking)
    return isinstance(features, pd.DataFrame) or any(isinstance(b, pd.MultiIndex) or is_indexer(b) for b in blockers)


def indexer_pairs(records: Records, indexer: Any) -> Pairs:
    """Return the pairs that a recordlinkage indexer finds in the tables as they were given."""
    frames = [
        table.given if isinstance(table, IndexedTable) else table.frame.with_columns(table.ids).to_pandas()
        for table in records.tables
    ]
    try:
        index = indexer.index(*frames)
    except KeyError as error:
        raise InputError(f"the indexer needs the column {error}, which a table lacks; check its name") from error
    if not len(index):
        return np.empty(0, int), np.empty(0, int)
    left, right = (_labelled(records, side, frames[-side].index, index.get_level_values(side)) for side in (0, 1))
    if min(left.min(), right.min()) < 0:
        raise InputError("the indexer returned labels that are not in the tables; it must give pairs of index labels")
    return left, right


def indexed_pairs(records: Records, index: "pd.Index[Any]") -> Pairs:
    """Return the records that pairs of index labels, or of ids, stand for. Refuse pairs that could be either."""
    if not isinstance(index, pd.MultiIndex) or index.nlevels != 2:
        raise InputError(f"an index of pairs has two levels, left and right; got {index.nlevels}")
    if any((codes < 0).any() for codes in index.codes):
        raise InputError("a pair in the index has a blank id; drop it")
    return _named(records, 0, index), _named(records, 1, index)


def _named(records: Records, side: int, index: pd.MultiIndex) -> Ints:
    table, level, codes = records.table(side), index.levels[side], index.codes[side]
    ids = as_text(read_frame(pd.DataFrame({"id": level}))["id"])
    readings = [records.find(side, ids)]
    names_ids = re.sub(r"_[12]$", "", str(index.names[side])) in ("left_id", "right_id", table.ids.name)
    if isinstance(table, IndexedTable) and not names_ids:
        readings.append(_labelled(records, side, table.given.index, level))
    # recordlinkage's levels hold labels that no pair uses, and those too tell what the labels are.
    fitting = [found for found in readings if (found >= 0).all()] or [f for f in readings if (f[codes] >= 0).all()]
    if not fitting:
        absent = level[codes[readings[-1][codes].argmin()]]
        raise InputError(f"the {table.name} table has no id '{absent}'; give pairs of its ids, the left one first")
    if not np.array_equal(fitting[0][codes], fitting[-1][codes]):
        raise InputError(
            f"the pairs could be labels of the {table.name} table's index or values of its column {table.ids.name!r}; "
            "name the levels left_id and right_id for the column, or make it the index before making the pairs"
        )
    return np.asarray(fitting[0][codes])


def _labelled(records: Records, side: int, index: "pd.Index[Any]", labels: "pd.Index[Any]") -> Ints:
    """Return the records that have these labels in their table's index, or -1."""
    span = records.sides[side]
    of_row = span.start + np.argsort(records.rows[span.start : span.stop])
    return np.asarray(np.append(of_row, -1)[index.get_indexer(labels)])
