"""The pairs that a person's label would help most."""

import numpy as np
import pandas as pd
import polars as pl

from lfkit.arrays import Ints
from lfkit.learning.stage import UNKNOWN
from lfkit.matching.pairs import pair_keys
from lfkit.matching.resolving.outcome import Outcome
from lfkit.matching.resolving.ranking import ranked
from lfkit.matching.results import outputs
from lfkit.matching.results.summary import CLOSE_CALL


def doubtful(outcome: Outcome, threshold: float) -> pd.DataFrame:
    """Return the close calls with a blank label, first those on which most wrongly decided pairs may hang.

    In one table, a single pair stands for all those between two clusters, or between two parts of one.
    """
    links = outcome.links
    sizes: Ints = np.ones(len(links.first), int)
    is_accepted = np.isin(np.arange(len(sizes)), outcome.chosen)
    if outcome.clusters is not None:
        ranking = ranked(links, outcome.partner_limit)
        links, sizes = ranking.links, ranking.sizes
        is_accepted = outcome.clusters[links.first] == outcome.clusters[links.second]
    probability = links.probability.astype(float)
    is_close = (probability > CLOSE_CALL[0]) & (probability <= max(CLOSE_CALL[1], threshold))
    close = np.flatnonzero(is_close & (links.settled == UNKNOWN) & ~links.is_told)
    stakes = sizes * np.where(is_accepted, 1 - probability, probability)
    chosen = links[close[np.lexsort((pair_keys(*links.pairs)[close], -stakes[close]))]]
    pairs = outputs.named_pairs(outcome.records, chosen).with_columns(label=pl.lit(None, pl.String))
    hidden = outputs.ignored_columns(outcome.records, outcome.partner_limit.source)
    return outputs.to_pandas(outputs.with_both_records(pairs, outcome.records, hidden))
