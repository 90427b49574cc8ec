"""Find one record among the fitted ones."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
from scipy.special import expit

from lfkit.matching.incremental.new_records import one_record, stacked
from lfkit.matching.profiling.fields import MISSING
from lfkit.matching.profiling.ordering import taken
from lfkit.matching.profiling.records import Records
from lfkit.matching.resolving.outcome import Decider, Outcome
from lfkit.matching.resolving.partners import Rivalry
from lfkit.parallel import in_this_thread
from lfkit.rules.labels import NON_MATCH

SHORTLIST, EFFORT = 20, 30_000
FEW_SHARERS = 2  # of some values by chance, up to which they single a record out


@in_this_thread()
def look_up(values: Any, outcome: Outcome, decider: Decider) -> pd.DataFrame:
    """Return the records of the only table, or of the right one, that match a record of the only or left one's kind."""
    records = outcome.records
    new, table = one_record(values, records.table(0)), records.table(1)
    alone = Records.in_order([new, taken(table, np.empty(0, int))][: len(records.tables)], records.profile)
    found = np.sort(records.index.search(alone.texts.tokens, range(1), -1, SHORTLIST, EFFORT)[1])
    near = taken(table, records.rows[found])
    both = alone.followed_by(records, found, [stacked(new, near)] if records.one_table else [new, near])
    links = replace(decider.scorer, screen=None)(
        both, (np.zeros(len(found), np.int32), np.arange(1, len(found) + 1, dtype=np.int32))
    )
    probability = expit(links.odds.astype(float))
    # The only one of its kind counts as it would in a batch, and so does each of several equal rivals.
    weighed = links.weighed(Rivalry((range(1), range(1, len(table) + 1)), outcome.rivalry.partners)).probability
    is_found = np.fmax(probability, weighed) > decider.threshold
    given = {name: field for name, field in both.fields.items() if field.codes[0] != MISSING}
    if 2 * len(given) <= len(both.fields):
        # The models know full records, in which a shared first name is never all that there is.
        sharers = max(len(table), 1) * math.prod(field.census.chance for field in given.values())
        probability *= min(FEW_SHARERS / sharers, 1)
        is_found &= sharers <= FEW_SHARERS / max(decider.threshold, 1e-9)
        keys = [field.codes for field in given.values() if len(table) * field.census.chance <= FEW_SHARERS]
        if keys and len(given) == len(keys):
            is_found |= np.all([codes[1:] == codes[0] for codes in keys], axis=0) & (links.settled != NON_MATCH)
    best = np.flatnonzero(is_found)[np.argsort(-probability[is_found], kind="stable")]
    columns = {"id": near.ids.gather(best), "probability": probability[best].round(6)}
    if outcome.clusters is not None:
        columns["cluster"] = outcome.clusters[found[best]]
    return pl.DataFrame(columns).to_pandas()
