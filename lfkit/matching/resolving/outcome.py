"""All that a matcher has decided about some records."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import polars as pl

from lfkit.arrays import Bools, Ints
from lfkit.engine.settling import is_hard
from lfkit.errors import InputError
from lfkit.learning.stage import UNKNOWN
from lfkit.matching import constants as k
from lfkit.matching.blocking.automatic import MAX_PAIRS
from lfkit.matching.copies import with_copies
from lfkit.matching.pairs import Pairs, pair_keys, positions, subset
from lfkit.matching.pool import Pool
from lfkit.matching.profiling.ordering import is_large
from lfkit.matching.profiling.records import Records
from lfkit.matching.resolving.decisions import check_room, decide_clusters, decide_matches
from lfkit.matching.resolving.links import Links, reach_of
from lfkit.matching.resolving.partners import Rivalry
from lfkit.matching.results import outputs
from lfkit.matching.scoring.scorer import Scorer
from lfkit.rules.labels import NON_MATCH


@dataclass(frozen=True, eq=False)
class Outcome:
    """``links`` are the pool's pairs, in large tables without the hopeless ones, and ``chosen`` those that match.

    In one table, ``clusters`` has each record's cluster. An update gives no new one a number below ``numbers_used``.
    """

    pool: Pool
    rivalry: Rivalry
    links: Links
    chosen: Ints
    clusters: Ints | None
    numbers_used: int = 0

    @property
    def records(self) -> Records:
        return self.pool.records

    @cached_property
    def matches(self) -> pd.DataFrame:
        return outputs.matches(self.records, self.links[self.chosen])

    @cached_property
    def _result(self) -> pd.DataFrame:
        return self.matches if self.clusters is None else outputs.clusters(self.records, self.clusters)

    def result(self, *, keep_columns: bool = False) -> pd.DataFrame:
        """Return the clusters of one table, or the matches of two."""
        if not keep_columns:
            return self._result
        # Made afresh, since the caller may have sorted the frame that they were given.
        return outputs.with_records(replace(self)._result, self.records)


@dataclass(frozen=True, eq=False)
class Decider:
    """What a fit has learned. With ``break_ties``, one of several equally sure rivals wins under the threshold."""

    scorer: Scorer
    limit: Rivalry
    threshold: float
    break_ties: bool

    def for_new_records(self) -> "Decider":
        return replace(self, scorer=self.scorer.for_new_records())

    def judge(self, pool: Pool, told: Links) -> Outcome:
        """Decide about all of a pool's pairs."""
        return self.weigh(pool, pool.links(self.scorer, told, self.threshold))

    def weigh(self, pool: Pool, links: Links, earlier: Ints | None = None) -> Outcome:
        """Decide about links that were judged alone."""
        if is_large(pool.records.tables):
            joining = links.joining(self.threshold, pool.records.one_table)
            links = links.bearing(reach_of(joining, pool.records.sides), self.threshold)
        rivalry = pool.rivalry(self.limit)
        return self.decide(pool, rivalry, links.weighed(rivalry), earlier)

    def decide(self, pool: Pool, rivalry: Rivalry, links: Links, earlier: Ints | None = None) -> Outcome:
        """Decide about weighed links. ``earlier`` has the cluster that each record was in, or -1 for a new one."""

        def name(records: Ints) -> pl.Series:
            return pool.records.ids.gather(records)

        def vetoes(pairs: Pairs) -> Bools:
            return np.asarray(pool.score(self.scorer, pairs).settled == NON_MATCH)

        check_room(links, rivalry, name)
        if not rivalry.one_table:
            links = self._with_copies(pool, rivalry, links)
            return Outcome(pool, rivalry, links, decide_matches(links, rivalry, self.threshold, self.break_ties), None)
        has_hard = any(map(is_hard, self.scorer.model.rules))
        with ThreadPoolExecutor(1) as meanwhile:
            by_id = meanwhile.submit(lambda: pool.records.by_id)
            labels = decide_clusters(links, rivalry, self.threshold, name, vetoes if has_hard else None, earlier)
        clusters = outputs.numbered(labels, by_id.result(), earlier)
        return Outcome(pool, rivalry, links, np.flatnonzero(clusters[links.first] == clusters[links.second]), clusters)

    def _with_copies(self, pool: Pool, rivalry: Rivalry, links: Links) -> Links:
        """Add the pairs that blocking left out, and that differ from a likely one only by copies of its records."""
        if rivalry.original is None:
            return links
        leaders = np.unique(rivalry.leaders(*links.pairs, links.odds))
        likely = links[leaders[links.probability[leaders] > min(self.threshold, k.TIE)]]
        sizes = np.bincount(rivalry.original)[rivalry.original]
        if (count := int(sizes[likely.first] @ sizes[likely.second])) > MAX_PAIRS:
            raise InputError(f"the tables' identical rows would give {count:,} matches; drop the repeats first")
        pairs, leader = with_copies(rivalry.original, likely.pairs, rivalry.size)
        order = np.argsort(pair_keys(*pairs))
        missing = order[positions(links.pairs, *pairs)[order] < 0]
        if not len(missing):
            return links
        judged = pool.score(self.scorer, subset(pairs, missing))
        probability = np.where(judged.settled == UNKNOWN, likely.probability[leader[missing]], judged.settled)
        return links.overruled(replace(judged, probability=probability.astype(np.float32)))
