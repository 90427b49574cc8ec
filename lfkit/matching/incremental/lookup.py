"""Find records among the fitted ones, each as if it were the only one sought."""

from typing import Any

import numpy as np
import pandas as pd
import polars as pl
from scipy.special import expit

from lfkit.arrays import Floats, Ints
from lfkit.matching.incremental.new_records import sought, stacked
from lfkit.matching.profiling.fields import MISSING
from lfkit.matching.profiling.ordering import taken
from lfkit.matching.profiling.records import Records
from lfkit.matching.resolving.links import Links
from lfkit.matching.resolving.outcome import Decider, Outcome
from lfkit.parallel import in_this_thread
from lfkit.rules.labels import NON_MATCH
from lfkit.tables.table import Table

SHORTLIST, EFFORT = 20, 30_000
FEW_SHARERS = 2  # of some values by chance, up to which they single a record out
RECORDS_AT_ONCE = 2_000


def look_up(given: Any, outcome: Outcome, decider: Decider) -> pd.DataFrame:
    """Return the records of the only table, or of the right one, that match records of the only or left one's kind."""
    fitted = outcome.records.table(0)
    if not isinstance(given, list | tuple | pd.DataFrame | pl.DataFrame):
        with in_this_thread():
            return _matches(sought([given], fitted), outcome, decider).drop("query").to_pandas()
    table = sought(given, fitted)
    return pl.concat(
        _matches(taken(table, np.arange(start, min(start + RECORDS_AT_ONCE, len(table)))), outcome, decider, start)
        for start in range(0, max(len(table), 1), RECORDS_AT_ONCE)
    ).to_pandas()


def _matches(new: Table, outcome: Outcome, decider: Decider, first_query: int = 0) -> pl.DataFrame:
    records, table = outcome.records, outcome.records.table(1)
    alone = Records.in_order([new] if records.one_table else [new, taken(table, np.empty(0, int))], records.profile)
    queries, found = records.index.search(alone.texts.tokens, range(len(new)), -len(new), SHORTLIST, EFFORT)
    # A record that is near to several is here once for each, so that they are no rivals for it.
    near = taken(table, records.rows[found])
    both = alone.followed_by(records, found, [stacked(new, near)] if records.one_table else [new, near])
    both.are_sought = True
    pairs = queries.astype(np.int32), np.arange(len(new), both.size, dtype=np.int32)
    probability, best = _judged(both, decider.scorer.unscreened()(both, pairs), len(table), decider.threshold)
    best = best[np.lexsort((found[best], -probability[best], queries[best]))]
    columns = {"id": near.ids.gather(best), "probability": probability[best].round(6)}
    if outcome.clusters is not None:
        columns["cluster"] = outcome.clusters[found[best]]
    return pl.DataFrame(columns | {"query": queries[best] + first_query})


def _judged(both: Records, links: Links, size: int, threshold: float) -> tuple[Floats, Ints]:
    """Return the links' probabilities and those that match. The first record of a link may give only a few columns."""
    shape = len(both.fields), len(links.first)
    own, other = (np.reshape([field.codes[side] for field in both.fields.values()], shape) for side in links.pairs)
    chances, is_given = np.array([field.stats.chance for field in both.fields.values()])[:, None], own != MISSING
    # The models know full records, in which a shared first name is never all that there is.
    is_partial = 2 * is_given.sum(axis=0) <= len(chances)
    sharers = max(size, 1) * np.where(is_given, chances, 1).prod(axis=0)
    singles_out = np.where(is_partial, FEW_SHARERS / np.maximum(sharers, FEW_SHARERS), 1)
    probability = expit(links.odds.astype(float))
    has_the_keys = is_given.any(axis=0) & (~is_given | ((size * chances <= FEW_SHARERS) & (own == other))).all(axis=0)
    is_found = (probability > threshold) & (singles_out >= threshold)
    return probability * singles_out, np.flatnonzero(
        is_found | (is_partial & has_the_keys & (links.settled != NON_MATCH))
    )
