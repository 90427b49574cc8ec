"""All that a matcher has decided about some records."""

from dataclasses import dataclass, field, replace
from functools import cached_property, partial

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
from lfkit.matching.pool import CandidatePool
from lfkit.matching.profiling.ordering import is_large
from lfkit.matching.profiling.records import Records
from lfkit.matching.resolving.batches import Batch, in_batches
from lfkit.matching.resolving.decisions import check_room, decide_clusters, decide_matches
from lfkit.matching.resolving.grading import above, graded
from lfkit.matching.resolving.links import Links, reach_of
from lfkit.matching.resolving.numbering import inherited, no_changes, numbered
from lfkit.matching.resolving.partners import PartnerLimit
from lfkit.matching.resolving.precision import Quality
from lfkit.matching.results import outputs
from lfkit.matching.scoring.scorer import Scorer
from lfkit.rules.labels import NON_MATCH


@dataclass(frozen=True, eq=False)
class Outcome:
    """``links`` are the pool's pairs, in large tables without the hopeless ones, and ``chosen`` those that match.

    In one table, ``clusters`` has each record's cluster. No new one gets a number below ``numbers_used``, and
    ``changes`` says what became of the clusters before these. ``quality`` is there if spot checks have measured it.
    """

    pool: CandidatePool
    partner_limit: PartnerLimit
    links: Links
    chosen: Ints
    clusters: Ints | None
    numbers_used: int = 0
    changes: pl.DataFrame = field(default_factory=no_changes)
    quality: Quality | None = None

    @property
    def records(self) -> Records:
        return self.pool.records

    @property
    def next_number(self) -> int:
        return max(self.numbers_used, 0 if self.clusters is None else int(self.clusters.max(initial=-1)) + 1)

    def following(self, before: "Outcome", places: Ints | None = None, *, lowest: bool = False) -> "Outcome":
        """Return this outcome under an earlier one's cluster numbers. ``places`` are its records' numbers here."""
        if self.clusters is None or before.clusters is None:
            return self
        places = self.records.numbers_of(before.records) if places is None else places
        clusters, changes = inherited(self.clusters, before.clusters, places, before.next_number, lowest=lowest)
        return replace(self, clusters=clusters, numbers_used=before.next_number, changes=changes)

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
    """What a fit has learned. A threshold that ``is_strict`` was asked for, and nothing under it matches.

    Otherwise one of several equally sure rivals may still win, and a pair gains from the cluster that it is in.
    """

    scorer: Scorer
    limit: PartnerLimit
    threshold: float
    is_strict: bool

    def for_new_records(self) -> "Decider":
        return replace(self, scorer=self.scorer.for_new_records())

    def judge(self, pool: CandidatePool, told: Links) -> Outcome:
        """Decide about all of a pool's pairs."""
        return self.weigh(pool, pool.links(self.scorer, told, self.threshold))

    def weigh(self, pool: CandidatePool, links: Links, earlier: Ints | None = None) -> Outcome:
        """Decide about links that were judged alone."""
        records, limit = pool.records, pool.partner_limit(self.limit)
        if is_large(records.tables):
            likely_pairs = links.likely_pairs(self.threshold, records.one_table)
            links = links.relevant(reach_of(likely_pairs, records.sides), self.threshold)
            if limit.one_table and limit.sources is None and earlier is None and not self._has_hard_rules:
                return self._in_batches(pool, limit, links)
        return self.decide(pool, limit, links.weighed(limit), earlier)

    def _in_batches(self, pool: CandidatePool, partner_limit: PartnerLimit, links: Links) -> Outcome:
        """Weigh and decide where nothing but its links bears on a record's cluster."""
        usual, labels = self._usual_threshold, np.empty(partner_limit.size, np.int64)
        probability = np.empty(len(links.first))

        def decide(batch: Batch) -> None:
            records, limit, weighed = batch.records, batch.partner_limit, batch.links.weighed(batch.partner_limit)
            found = decide_clusters(weighed, limit, usual, lambda some: _ids(pool, records[some]), None)
            labels[records], probability[batch.rows] = records[found], graded(weighed, found, limit, usual).probability

        in_batches(decide, links, partner_limit)
        outcome = _of_clusters(pool, partner_limit, replace(links, probability=probability), labels)
        return self.cut(outcome) if self.is_strict else outcome

    @property
    def _usual_threshold(self) -> float:
        """Where clusters are formed and graded. A strict threshold then cuts the graded links."""
        return 0.5 if self.is_strict else self.threshold

    @property
    def _has_hard_rules(self) -> bool:
        return any(map(is_hard, self.scorer.model.rules))

    def decide(
        self, pool: CandidatePool, partner_limit: PartnerLimit, links: Links, earlier: Ints | None = None
    ) -> Outcome:
        """Decide about weighed links. ``earlier`` has the cluster that each record was in, or -1 for a new one."""
        check_room(links, partner_limit, partial(_ids, pool))
        if not partner_limit.one_table:
            links = self._with_copies(pool, partner_limit, links)
            chosen = decide_matches(links, partner_limit, self.threshold, break_ties=not self.is_strict)
            return Outcome(pool, partner_limit, links, chosen, None)
        partner_limit = partner_limit.yielding(*links.pairs, links.odds)
        usual = self._usual_threshold
        labels = self._clustered(pool, partner_limit, links, usual, earlier)
        outcome = _of_clusters(pool, partner_limit, graded(links, labels, partner_limit, usual), labels)
        return self.cut(outcome, earlier) if self.is_strict else outcome

    def cut(self, outcome: Outcome, earlier: Ints | None = None) -> Outcome:
        """Decide again by the threshold alone, and leave the probabilities as they are."""
        pool, partner_limit, links = outcome.pool, outcome.partner_limit, outcome.links
        if not partner_limit.one_table:
            return Outcome(
                pool, partner_limit, links, decide_matches(links, partner_limit, self.threshold, break_ties=False), None
            )
        labels = self._clustered(pool, partner_limit, above(links, self.threshold), 0.0, earlier)
        return _of_clusters(pool, partner_limit, links, labels)

    def _clustered(
        self, pool: CandidatePool, partner_limit: PartnerLimit, links: Links, threshold: float, earlier: Ints | None
    ) -> Ints:
        def vetoes(pairs: Pairs) -> Bools:
            return np.asarray(pool.score(self.scorer, pairs).settled == NON_MATCH)

        asked = vetoes if self._has_hard_rules else None
        return decide_clusters(links, partner_limit, threshold, partial(_ids, pool), asked, earlier)

    def _with_copies(self, pool: CandidatePool, partner_limit: PartnerLimit, links: Links) -> Links:
        """Add the pairs that blocking left out, and that differ from a likely one only by copies of its records."""
        if partner_limit.original is None:
            return links
        leaders = partner_limit.leaders(*links.pairs, links.odds)[0]
        likely = links[leaders[links.probability[leaders] > min(self.threshold, k.TIE)]]
        sizes = np.bincount(partner_limit.original)[partner_limit.original]
        if (count := int(sizes[likely.first] @ sizes[likely.second])) > MAX_PAIRS:
            raise InputError(f"the tables' identical rows would give {count:,} matches; drop the repeats first")
        pairs, leader = with_copies(partner_limit.original, likely.pairs, partner_limit.size)
        order = np.argsort(pair_keys(*pairs))
        missing = order[positions(links.pairs, *pairs)[order] < 0]
        if not len(missing):
            return links
        judged = pool.score(self.scorer.unscreened(), subset(pairs, missing))
        probability = np.where(judged.settled == UNKNOWN, likely.probability[leader[missing]], judged.settled)
        return links.overruled(replace(judged, probability=probability.astype(np.float32)))


def _ids(pool: CandidatePool, records: Ints) -> pl.Series:
    return pool.records.ids.gather(records)


def _of_clusters(pool: CandidatePool, partner_limit: PartnerLimit, links: Links, labels: Ints) -> Outcome:
    clusters = numbered(labels, pool.records.by_id)
    return Outcome(
        pool, partner_limit, links, np.flatnonzero(clusters[links.first] == clusters[links.second]), clusters
    )
