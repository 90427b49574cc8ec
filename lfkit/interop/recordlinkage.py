"""lfkit's blocker and matches in recordlinkage's shapes. recordlinkage itself is not needed."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import polars as pl

from lfkit.arrays import Ints
from lfkit.errors import InputError
from lfkit.matching.blocking.automatic import propose_pairs
from lfkit.matching.matcher import Matcher
from lfkit.matching.profiling.records import Records
from lfkit.tables.frames import as_text
from lfkit.tables.reading import read_frame
from lfkit.tables.table import Table, find_column

__all__ = ["Blocker", "match_index"]


class Blocker:
    """lfkit's automatic blocking, as an algorithm for ``recordlinkage.Index.add``.

    Parameters
    ----------
    ignore
        Columns that say nothing about identity. The index and a column called id are never read.

    Examples
    --------
    >>> people = pd.DataFrame({"name": ["Ann Lee", "ANN LEE"]}, index=["a", "b"])
    >>> Blocker().index(people).tolist()
    [('b', 'a')]
    """

    def __init__(self, *, ignore: Sequence[str] = ()) -> None:
        self.ignore = ignore

    def index(self, x: pd.DataFrame, x_link: pd.DataFrame | None = None) -> pd.MultiIndex:
        """Return the candidate pairs of index labels. Within one frame, the later row comes first."""
        frames = _checked(x, x_link)
        tables = [_table(name, frame) for name, frame in zip(("left", "right"), frames, strict=False)]
        records = Records.of(tables, {}, {}, [self.ignore] if isinstance(self.ignore, str) else self.ignore)
        first, second = propose_pairs(records)
        return _pair_index(frames, records.rows[first], records.rows[second])


def match_index(matcher: Matcher, x: pd.DataFrame, x_link: pd.DataFrame | None = None) -> pd.MultiIndex:
    """Return a matcher's matches as pairs of index labels of the frames that it was fitted to.

    Within one frame they are all the pairs that share a cluster, with the later row first.

    Examples
    --------
    >>> people = pd.DataFrame({"name": ["Ann Lee", "Bo Chan", "ANN LEE"]}, index=["a", "b", "c"])
    >>> match_index(Matcher().fit(people), people).tolist()
    [('c', 'a')]
    """
    frames, result, records = _checked(x, x_link), matcher.result(), matcher.outcome_.records
    if len(frames) != len(records.tables) or not all(map(_is_source, frames, records.tables)):
        raise InputError("these are not the frames that the matcher was fitted to; give the same, in the same order")
    if records.one_table:
        members = result[["cluster"]].assign(row=np.arange(len(result)))
        pairs = members.merge(members, on="cluster").query("row_x > row_y")
        return _pair_index(frames, pairs["row_x"].to_numpy(), pairs["row_y"].to_numpy())
    ids = (as_text(pl.from_pandas(result[column])) for column in ("left_id", "right_id"))
    return _pair_index(frames, *(records.rows[records.require(side, own)] for side, own in enumerate(ids)))


def _checked(x: pd.DataFrame, x_link: pd.DataFrame | None) -> list[pd.DataFrame]:
    frames = [x] if x_link is None else [x, x_link]
    for frame in frames:
        if not isinstance(frame, pd.DataFrame):
            raise InputError(f"give pandas frames, whose index names the records; got {type(frame).__name__}")
        if not frame.index.is_unique:
            repeated = frame.index[frame.index.duplicated()].tolist()[0]
            raise InputError(f"the index repeats the label {repeated!r}; make it unique, as by reset_index")
    return frames


def _table(name: str, given: pd.DataFrame) -> Table:
    frame = read_frame(given.reset_index(drop=True))
    return Table(name, pl.int_range(len(given), eager=True).alias("id"), frame.drop(find_column(frame, "id") or []))


def _is_source(given: pd.DataFrame, table: Table) -> bool:
    frame = read_frame(given)
    return set(table.frame.columns) <= set(frame.columns) and frame[table.frame.columns].equals(table.frame)


def _pair_index(frames: Sequence[pd.DataFrame], left: Ints, right: Ints) -> pd.MultiIndex:
    if len(frames) == 1:
        left, right = np.maximum(left, right), np.minimum(left, right)
    indexes = frames[0].index, frames[-1].index
    names = [index.name for index in indexes]
    if names[0] is not None and names[0] == names[1]:
        names = [f"{names[0]}_1", f"{names[0]}_2"]
    order = np.lexsort((right, left))
    return pd.MultiIndex(levels=indexes, codes=[left[order], right[order]], names=names)  # type: ignore[arg-type, list-item]
