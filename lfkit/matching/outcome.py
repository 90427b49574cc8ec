"""All that a matcher has decided about some records."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
import polars as pl

from lfkit.arrays import Bools, Ints
from lfkit.engine.settling import is_hard
from lfkit.matching import outputs
from lfkit.matching.clustering import components
from lfkit.matching.decisions import check_room, decide_clusters, decide_matches
from lfkit.matching.links import Links
from lfkit.matching.ordering import is_large
from lfkit.matching.pairs import Pairs
from lfkit.matching.partners import Rivalry
from lfkit.matching.records import Records
from lfkit.matching.scoring import Scorer
from lfkit.rules.labels import NON_MATCH


@dataclass(frozen=True)
class Cut:
    """The probability that a match must exceed. With ``break_ties``, one of several equally sure rivals still wins."""

    threshold: float
    break_ties: bool


@dataclass(frozen=True, eq=False)
class Outcome:
    """``links`` are the ``candidates``, in large tables without the hopeless ones, and ``chosen`` those that match.

    In one table, ``clusters`` has each record's cluster.
    """

    records: Records
    rivalry: Rivalry
    candidates: Pairs
    links: Links
    chosen: Ints
    clusters: Ints | None

    @classmethod
    def of(
        cls,
        records: Records,
        rivalry: Rivalry,
        candidates: Pairs,
        links: Links,
        scorer: Scorer,
        cut: Cut,
        earlier: Ints | None = None,
    ) -> Self:
        """Decide from weighed links. ``earlier`` has the cluster that each record was in, or -1 for a new one."""

        def name(numbers: Ints) -> pl.Series:
            return records.ids.gather(numbers)

        check_room(links, rivalry, name)
        if not records.one_table:
            chosen = decide_matches(links, rivalry, cut.threshold, cut.break_ties)
            return cls(records, rivalry, candidates, links, chosen, None)
        vetoes = hard_vetoes(scorer, lambda pairs: scorer(records, pairs))
        labels = decide_clusters(links, rivalry, cut.threshold, name, vetoes, earlier)
        clusters = outputs.numbered(labels, records.by_id, earlier)
        chosen = np.flatnonzero(clusters[links.first] == clusters[links.second])
        return cls(records, rivalry, candidates, links, chosen, clusters)

    @cached_property
    def matches(self) -> pd.DataFrame:
        return outputs.matches(self.records, self.links[self.chosen])

    @cached_property
    def result(self) -> pd.DataFrame:
        """The clusters of one table, or the matches of two."""
        return self.matches if self.clusters is None else outputs.clusters(self.records, self.clusters)


def hard_vetoes(scorer: Scorer, score: Callable[[Pairs], Links]) -> Callable[[Pairs], Bools] | None:
    """Return what says which pairs a hard rule keeps apart, if there is such a rule."""
    if not any(map(is_hard, scorer.model.rules)):
        return None
    return lambda pairs: np.asarray(score(pairs).settled == NON_MATCH)


def weigh(links: Links, rivalry: Rivalry, threshold: float) -> Links:
    """Give the links their probabilities. In large tables, those that can change nothing are dropped first."""
    if is_large(rivalry.tables):
        plausible = links[links.plausible(threshold, one_table=rivalry.one_table)]
        links = links[matters(links, reach_of(plausible.pairs, rivalry), threshold)]
    return links.weighed(rivalry)


def reach_of(plausible: Pairs, rivalry: Rivalry) -> Ints | None:
    """In one table, return the group of each record beyond which its cluster cannot reach."""
    return components(rivalry.size, *plausible).astype(np.int32) if rivalry.one_table else None


def matters(links: Links, reach: Ints | None, threshold: float) -> Bools:
    """Say which links could be matches, or could keep two clusters apart."""
    if reach is None:
        return links.plausible(threshold, one_table=False) | links.is_told
    return np.asarray((reach[links.first] == reach[links.second]) | links.is_told)
