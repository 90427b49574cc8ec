"""A deduplication's clusters: their sizes, and those that hold together least well."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from lfkit.crowd.questions import Card
from lfkit.matching.evaluation import read_result
from lfkit.matching.matcher import Matcher
from lfkit.report.contents import Cluster, Tally

MOST_CLUSTERS, MOST_RECORDS = 5, 8
_SIZES = {1: "1", 2: "2", 3: "3", 4: "4", 5: "5", 6: "6 to 10", 11: "11 to 100", 101: "over 100"}


def cluster_sizes(matcher: Matcher) -> Tally:
    counts, _ = np.histogram(matcher.clusters_["cluster"].value_counts(), [*_SIZES, np.inf])
    bars = zip(_SIZES.values(), np.trim_zeros(counts, "b").tolist(), strict=False)
    return Tally("Clusters, by their number of records", list(bars))


def weakest_clusters(matcher: Matcher, links: pl.DataFrame) -> Iterator[Cluster]:
    """Yield the clusters whose ``links`` have the lowest mean probability, the weakest pairs' records first.

    A cluster of two is just a pair, and is left to the list of pairs.
    """
    members = read_result(matcher.clusters_, "result").with_columns(size=pl.len().over("cluster"))
    links = links.join(members.filter(pl.col("size") > 2), left_on="left_id", right_on="id", maintain_order="left")
    means = links.group_by("cluster", "size").agg(pl.col("score").mean())
    records = matcher.outcome_.records
    for name, size, mean in means.sort("score", "cluster").head(MOST_CLUSTERS).rows():
        own = links.filter(cluster=name).sort("score", maintain_order=True)
        ends = own.select(pl.concat_list("left_id", "right_id").explode()).to_series()
        ids = pl.concat([ends, members.filter(cluster=name)["id"]]).unique(maintain_order=True)[:MOST_RECORDS].to_list()
        among = own.filter(pl.col("left_id").is_in(ids) & pl.col("right_id").is_in(ids))
        drawn = [
            (ids.index(one), ids.index(other), p) for one, other, p in among["left_id", "right_id", "score"].rows()
        ]
        card = Card((), tuple(records.show(0, record) for record in records.require(0, ids).tolist()))
        yield Cluster(name, size, mean, ids, card, drawn, matcher.explain(own["left_id"][0], own["right_id"][0]))
