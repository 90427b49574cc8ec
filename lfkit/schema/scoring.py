"""The odds that two columns mean the same, before any rule or answer."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from lfkit.arrays import Floats
from lfkit.errors import InputError
from lfkit.schema.names import compare_names
from lfkit.schema.values import common_values, compare_values

MAX_PAIRS = 4_000_000
_LENIENCY = 0.5  # F1 is highest when pairs somewhat less likely than not are kept too
_RIVALRY = 0.65  # the log odds that a pair loses for each that it trails a rival by


class ColumnPairs:
    """Every source column against every target column. ``measures`` and ``odds`` are source by target columns."""

    def __init__(self, source: pl.DataFrame, target: pl.DataFrame) -> None:
        if source.width * target.width > MAX_PAIRS:
            raise InputError(
                f"{source.width:,} by {target.width:,} columns make more pairs than the limit of {MAX_PAIRS:,}; "
                "align the source's columns in parts"
            )
        self.names = source.columns, target.columns
        self.values = common_values(source), common_values(target)
        measures = compare_names(*self.names) | compare_values(*self.values, (source.width, target.width))
        self.measures = {name: measure.astype(np.float32) for name, measure in measures.items()}
        self.odds = compete(weigh(self.measures)) + _LENIENCY


def compete(odds: Floats) -> Floats:
    """Lower each pair's log odds by how far it trails the best pair of each of its two columns.

    A tie costs nothing, so a column keeps all the partners that fit it about equally well.
    """
    behind: Floats = odds.max(axis=0) + odds.max(axis=1, keepdims=True) - 2 * odds
    return odds - _RIVALRY * behind


def weigh(measures: Mapping[str, Floats]) -> Floats:
    """Return log odds. The weights are rounded from a logistic regression; docs/benchmarks.md says on which tables."""
    known = {name: np.nan_to_num(measure) for name, measure in measures.items()}
    unnamed, blank, variety = np.isnan(measures["similarity_name"]), np.isnan(measures["variety"]), known["variety"]
    # Without a name the values must decide, if there are any.
    names = np.where(
        unnamed & ~blank,
        3.2 + 3 * known["similarity_words"],
        6 * known["similarity_name"] + 2.6 * known["shared_name_words"],
    )
    # Any two columns may share "yes" and "no", so agreement counts for more the more values there are.
    values = (
        2.5 * known["similarity_type"]
        + 4 * known["source_words_found"] * variety**0.3
        + 1.5 * np.sqrt(known["similarity_values"]) * variety
        + 4 * known["similarity_distribution"] * variety
        - 2.3 * (1 - known["similarity_format"]) * variety
    )
    # A data dictionary lists the values of its categories, and leaves its quantities blank.
    values = np.where(blank, 0.8 + known["numeric"], values) - 2.5 * known["constant"]
    odds: Floats = names + values - 4.4 - 0.55 * np.log(max(blank.shape))
    return odds
