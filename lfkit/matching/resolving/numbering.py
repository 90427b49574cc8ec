"""Cluster numbers that last from one decision to the next."""

import numpy as np
import pandas as pd
import polars as pl

from lfkit.arrays import Ints
from lfkit.similarity.hashing import distinct

_CHANGES = pl.Schema({"change": pl.String, "cluster": pl.Int64, "into": pl.Int64, "records": pl.Int64})


def numbered(labels: Ints, by_id: Ints) -> Ints:
    """Number the clusters from 0 in the order of their lowest ids, which does not depend on the order of the rows."""
    numbers = np.empty(len(labels), np.int64)
    numbers[by_id] = distinct(labels[by_id].astype(np.int64) + 1)[0]
    return numbers


def no_changes() -> pl.DataFrame:
    return pl.DataFrame(schema=_CHANGES)


def inherited(
    clusters: Ints, earlier: Ints, places: Ints, unused: int, *, lowest: bool = False
) -> tuple[Ints, pl.DataFrame]:
    """Return each record's cluster under an earlier number or one from ``unused`` on, and what became of those.

    ``earlier`` has the earlier records' clusters, and ``places`` their positions in ``clusters``, or -1 if they are
    gone. A number goes with most of its records, and of merged clusters the largest, or if asked the ``lowest``, wins.
    """
    here = places >= 0
    keys, counts = np.unique(earlier[here].astype(np.int64) << 32 | clusters[places[here]], return_counts=True)
    old, new = keys >> 32, keys & 2**32 - 1
    is_whole = lowest & (np.bincount(old)[old] == 1)
    claims = np.lexsort((old, np.where(is_whole, 0, -counts), ~is_whole))
    numbers, is_taken = np.full(clusters.max(initial=-1) + 1, -1), np.zeros(earlier.max(initial=-1) + 1, bool)
    while len(claims):
        won = claims[~pd.Index(old[claims]).duplicated() & ~pd.Index(new[claims]).duplicated()]
        numbers[new[won]], is_taken[old[won]] = old[won], True
        claims = claims[~is_taken[old[claims]] & (numbers[new[claims]] < 0)]
    founded = np.flatnonzero((numbers < 0) & (np.bincount(clusters) > 0))
    numbers[founded] = unused + np.arange(len(founded))

    moved = np.flatnonzero(numbers[new] != old)
    kinds = np.where(is_taken[old[moved]], "split", "merge").tolist()
    gone, sizes = np.unique(earlier[~np.isin(earlier, old, kind="table")], return_counts=True)
    moves = pl.DataFrame([kinds, old[moved], numbers[new[moved]], counts[moved]], _CHANGES, orient="col")
    ends = pl.DataFrame([["retirement"] * len(gone), gone, [None] * len(gone), sizes], _CHANGES, orient="col")
    return numbers[clusters], pl.concat([moves, ends]).sort("cluster", "into")
