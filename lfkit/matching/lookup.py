"""Find one record among the fitted ones."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import polars as pl

from lfkit.matching.new_records import one_record, stacked
from lfkit.matching.ordering import taken
from lfkit.matching.outcome import Decider, Outcome
from lfkit.matching.partners import Rivalry
from lfkit.matching.records import Records
from lfkit.parallel import in_this_thread

SHORTLIST, EFFORT = 20, 30_000


@in_this_thread()
def look_up(values: Mapping[str, Any], outcome: Outcome, decider: Decider) -> pd.DataFrame:
    """Return the records of the only table, or of the right one, that match a record of the only or left one's kind."""
    records = outcome.records
    new, table = one_record(values, records.table(0)), records.table(1)
    alone = Records.in_order([new, taken(table, np.empty(0, int))][: len(records.tables)], records.profile)
    found = np.sort(records.index.search(alone.texts.tokens, range(1), -1, SHORTLIST, EFFORT)[1])
    near = taken(table, records.rows[found])
    both = alone.followed_by(records, found, [stacked(new, near)] if records.one_table else [new, near])
    links = decider.scorer(both, (np.zeros(len(found), np.int32), np.arange(1, len(found) + 1, dtype=np.int32)))
    partners = outcome.rivalry.partners
    links = links.weighed(Rivalry((range(1), range(1, len(table) + 1)), partners))
    best = np.argsort(-links.probability, kind="stable")[: np.count_nonzero(links.probability > decider.threshold)]
    columns = {"id": near.ids.gather(best), "probability": links.probability[best].astype(float).round(6)}
    if outcome.clusters is not None:
        columns["cluster"] = outcome.clusters[found[best]]
    return pl.DataFrame(columns).to_pandas()
