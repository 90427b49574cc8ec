"""Pairs that the user supplies: as blocking, or with labels."""

import os
from collections.abc import Sequence
from typing import Any, Protocol, runtime_checkable

import numpy as np
import pandas as pd
import polars as pl
from numpy.typing import ArrayLike

from lfkit.arrays import Ints
from lfkit.errors import InputError
from lfkit.matching.blocking.automatic import pairs_sharing, propose_pairs
from lfkit.matching.evaluation import is_match
from lfkit.matching.pairs import Pairs, distinct_pairs, pair_keys
from lfkit.matching.profiling.columns import require_columns
from lfkit.matching.profiling.indexed import blockers_of, indexed_pairs, indexer_pairs, is_indexer
from lfkit.matching.profiling.records import Records
from lfkit.tables.frames import as_text
from lfkit.tables.reading import Source, read_frame
from lfkit.tables.table import require_column

AUTOMATIC = "auto"


@runtime_checkable
class Blocker(Protocol):
    """Your own way to choose the candidate pairs. Give one in a matcher's ``blocking``, alone or beside "auto"."""

    def pairs(self, left: pd.DataFrame, right: pd.DataFrame) -> tuple[ArrayLike, ArrayLike]:
        """Return the pairs' row positions in the left table and in the right one. One table is given as both."""
        ...


def candidate_pairs(records: Records, blocking: Any) -> Pairs:
    """Return the pairs that any of the blockers gives. See `lfkit.Matcher` for their forms."""
    blockers = blockers_of(blocking)
    if not blockers:
        raise InputError('blocking is an empty list; give at least one key, or "auto"')
    pairs = pairs_of_any(records, blockers)
    if not len(pairs[0]) and not has_automatic(blocking) and min(map(len, records.sides)) > records.one_table:
        shown = [blocker if isinstance(blocker, str | tuple) else type(blocker).__name__ for blocker in blockers]
        raise InputError(f"blocking by {', '.join(map(repr, shown))} gives no pairs; use a key that more records share")
    return pairs


def new_pairs(records: Records, blocking: Any) -> Pairs:
    """As `candidate_pairs`, for records that came after the fit. Lists of pairs say nothing of those."""
    blockers = [one for one in blockers_of(blocking) if isinstance(one, str | tuple | Blocker) or is_indexer(one)]
    return pairs_of_any(records, blockers or [AUTOMATIC])


def pairs_of_any(records: Records, blockers: Sequence[Any]) -> Pairs:
    found = [_pairs_of(records, blocker) for blocker in blockers]
    return found[0] if is_automatic(blockers) else distinct_pairs(found)


def is_automatic(blockers: Sequence[Any]) -> bool:
    return all(isinstance(blocker, str) and blocker == AUTOMATIC for blocker in blockers)


def has_automatic(blocking: Any) -> bool:
    return any(is_automatic([blocker]) for blocker in blockers_of(blocking))


def labelled_pairs(records: Records, source: Source | None) -> tuple[Pairs, Ints]:
    """Read ``left_id``, ``right_id`` and ``label``. A pair whose label is blank or -1 is not labelled."""
    if source is None:
        return (np.empty(0, int), np.empty(0, int)), np.empty(0, int)
    frame = read_frame(source)
    given = (
        as_text(frame[require_column(frame, "label", table="labels")])
        .fill_null("-1")
        .str.strip_chars()
        .str.strip_suffix(".0")
    )
    frame, labels = frame.filter(given != "-1"), is_match(given.filter(given != "-1"), "labels").to_numpy().astype(int)
    first, second = _listed(records, frame, "labels")
    keys = pair_keys(first, second)
    for at in np.flatnonzero((labels == 0) & (np.isin(keys, keys[labels == 1]) | (first == second))).tolist():
        one, other = records.ids.gather([first[at], second[at]])
        raise InputError(f"the labels say that {one} and {other} do not match, and yet they must; keep one label")
    differ = first != second
    return (first[differ], second[differ]), labels[differ]


def answered_pairs(records: Records, keys: Sequence[tuple[str, ...]]) -> Pairs:
    """Return the pairs with these cards' keys, if both records are here."""
    first, second = (records.find(side, [key[side] for key in keys if len(key) == 2]) for side in (0, 1))
    here = np.minimum(first, second) >= 0
    return first[here], second[here]


def _pairs_of(records: Records, blocker: Any) -> Pairs:
    if is_automatic([blocker]):
        return propose_pairs(records)
    if isinstance(blocker, str | tuple):
        names: Sequence[str] = [blocker] if isinstance(blocker, str) else blocker
        require_columns(names, list(records.paired), "the comparison")
        return pairs_sharing(records, names)
    if isinstance(blocker, pd.MultiIndex):
        return indexed_pairs(records, blocker)
    if isinstance(blocker, pd.DataFrame | pl.DataFrame | os.PathLike):
        return _listed(records, read_frame(blocker), "pairs")
    if isinstance(blocker, Blocker):
        return _by_blocker(records, blocker)
    if not is_indexer(blocker):
        raise InputError(f"blocking takes columns, tuples of columns, pairs, a Blocker or an indexer; got {blocker!r}")
    return indexer_pairs(records, blocker)


def _by_blocker(records: Records, blocker: Blocker) -> Pairs:
    frames = [table.frame.with_columns(table.ids).to_pandas() for table in records.tables]
    left, right = map(np.asarray, blocker.pairs(frames[0], frames[-1]))

    def numbered(rows: Any, span: range) -> Ints:
        if rows.shape != (left.size,) or not np.isin(rows, np.arange(len(span))).all():
            raise InputError(f"{type(blocker).__name__}.pairs must give two equally long lists of row positions")
        return np.asarray(span.start + np.argsort(records.rows[span.start : span.stop])[rows.astype(int)])

    return numbered(left, records.sides[0]), numbered(right, records.sides[1])


def _listed(records: Records, frame: pl.DataFrame, name: str) -> Pairs:
    left, right = (as_text(frame[require_column(frame, column, table=name)]) for column in ("left_id", "right_id"))
    return records.require(0, left), records.require(1, right)
