"""Pair the differently named columns of two tables of like records, quickly and only where it is clear."""

import numpy as np
import polars as pl

from lfkit.schema.scoring import ColumnPairs, weigh
from lfkit.similarity.hashing import fingerprints
from lfkit.tables.frames import as_text

_MOST_ROWS = 5000
_LEAST_ODDS, _LEAST_LEAD, _VALUES_ALONE = 1.0, 0.5, -1.4  # log odds


def pair_columns(left: pl.DataFrame, right: pl.DataFrame) -> dict[str, str]:
    """Return a right column for each left one that clearly has one under another name.

    A name that both tables have is taken as paired already, and is left out. Long tables are sampled, in a way
    that does not depend on the order of their rows.

    Examples
    --------
    >>> left = pl.DataFrame({"fname": ["Ann", "Bob"], "dob": ["1990-01-31", "1984-06-02"], "shoe": ["5", "9"]})
    >>> right = pl.DataFrame({"date_of_birth": ["31 Jan 1990", "5 May 1975"], "given_name": ["Ann", "Eve"]})
    >>> pair_columns(left, right)
    {'fname': 'given_name', 'dob': 'date_of_birth'}
    """
    shared = set(left.columns) & set(right.columns)
    if len(shared) == min(left.width, right.width):
        return {}
    measures = ColumnPairs(_sample(left), _sample(right)).measures
    names = measures["similarity_name"]
    # Unlike names say little here: the tables are known to describe the same things.
    by_values = weigh(measures | {"similarity_name": np.full_like(names, np.nan)}) + _VALUES_ALONE
    odds = np.where(np.isnan(names), by_values, np.maximum(weigh(measures), by_values))
    odds[[name in shared for name in left.columns]] = -np.inf
    odds[:, [name in shared for name in right.columns]] = -np.inf
    pairs: dict[str, str] = {}
    while True:
        row, column = np.unravel_index(odds.argmax(), odds.shape)
        best, odds[row, column] = odds[row, column], -np.inf
        if best < _LEAST_ODDS:
            return {name: pairs[name] for name in left.columns if name in pairs}
        if best - max(odds[row].max(), odds[:, column].max()) >= _LEAST_LEAD:
            pairs[left.columns[row]] = right.columns[column]
        # Where the best pair has a close rival, neither is certain, and a worse one still less.
        odds[row], odds[:, column] = -np.inf, -np.inf


def _sample(table: pl.DataFrame) -> pl.DataFrame:
    if table.height <= _MOST_ROWS:
        return table
    # polars' own hashes change between its versions.
    prints = sum(fingerprints(as_text(column)) * (2 * at + 1) for at, column in enumerate(table))
    return table[np.argsort(prints, kind="stable")[np.linspace(0, table.height - 1, _MOST_ROWS, dtype=int)]]
