"""A deduplication's clusters: their sizes, the largest, and those that hold together least well."""

import numpy as np
import polars as pl

from lfkit.matching.evaluation import PAIR
from lfkit.report.contents import Cluster, Listing, Tally
from lfkit.report.pairs import ShownPairs

MOST_CLUSTERS, MOST_RECORDS = 5, 8
_SIZES = {1: "1", 2: "2", 3: "3", 4: "4", 5: "5", 6: "6 to 10", 11: "11 to 100", 101: "over 100"}


class Clusters:
    """``members`` has each record's ``id`` and ``cluster``, which may have been renumbered since the matcher's fit."""

    def __init__(self, paired: ShownPairs, members: pl.DataFrame) -> None:
        self.paired = paired
        self.members = members.select("id", "cluster").with_columns(size=pl.len().over("cluster"))
        self._links = paired.chosen.join(self.members, left_on="left_id", right_on="id", maintain_order="left")
        self._means = self._links.group_by("cluster", "size").agg(pl.col("probability").mean())

    def sizes(self) -> Tally:
        counts, _ = np.histogram(self.members.unique("cluster")["size"], [*_SIZES, np.inf])
        bars = zip(_SIZES.values(), np.trim_zeros(counts, "b").tolist(), strict=False)
        return Tally("Clusters, by their number of records", list(bars))

    def listing(self) -> Listing:
        """List the clusters of two or more, the largest first, each with one of its records."""
        firsts = self.members.filter(pl.col("size") > 1).unique("cluster", keep="first", maintain_order=True)
        named = firsts.join(self.paired.gists(0), "id", maintain_order="left")
        frame = named.select("cluster", records="size", first_id="id", first_record="record")
        return Listing("The largest clusters", "clusters", frame.sort("records", descending=True, maintain_order=True))

    def largest(self) -> list[Cluster]:
        ranked = self._means.filter(pl.col("size") > 2).sort("size", "cluster", descending=[True, False])
        return [self._cluster(name, mean, explained=False) for name, _, mean in ranked.head(MOST_CLUSTERS).rows()]

    def weakest(self) -> list[Cluster]:
        """Return those whose links have the lowest mean. A cluster of two is left to the list of pairs."""
        ranked = self._means.filter(pl.col("size") > 2).sort("probability", "cluster")
        return [self._cluster(name, mean, explained=True) for name, _, mean in ranked.head(MOST_CLUSTERS).rows()]

    def _cluster(self, name: str, mean: float, *, explained: bool) -> Cluster:
        """Show the weakest pairs' records first."""
        own = self._links.filter(cluster=name).sort("probability", maintain_order=True)
        ends = own.select(pl.concat_list(PAIR).explode()).to_series()
        members = pl.concat([ends, self.members.filter(cluster=name)["id"]]).unique(maintain_order=True).to_list()
        ids = members[:MOST_RECORDS]
        among = own.filter(pl.all_horizontal(pl.col(PAIR).is_in(ids))).select(*PAIR, "probability")
        drawn = [(ids.index(one), ids.index(other), chance) for one, other, chance in among.rows()]
        weakest = self.paired.case(*own.select(PAIR).row(0)) if explained else None
        return Cluster(name, members, mean, self.paired.card(self.paired.records.require(0, ids)), drawn, weakest)
