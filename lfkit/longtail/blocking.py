"""Label blocking: the matcher finds near labels, and some of their records are paired."""

import numpy as np
import polars as pl

from lfkit.longtail.corpus import LABEL
from lfkit.longtail.labels import spread
from lfkit.longtail.records import WebRecords
from lfkit.matching.blocking import propose_pairs
from lfkit.matching.pairs import Pairs, distinct_pairs
from lfkit.matching.records import Records
from lfkit.tables.kinds import Kind
from lfkit.tables.table import Table

NEAR, CLOSE = 0.2, 0.5  # cosines of two labels, from which a few and many pairs of their records are compared
FEW_PAIRS, MOST_NAMESAKES = 2, 50


def label_pairs(records: WebRecords) -> Pairs:
    """Return pairs of records with equal or near labels, a bounded number for each record."""
    sides = [records.keys.filter(pl.col("record").is_between(side.start, side.stop - 1)) for side in records.sides]
    sides = [side.sort("key", "record") for side in sides[: len(records.tables)]]
    groups = [side.group_by("key", maintain_order=True).len() for side in sides]
    tables = [Table(LABEL, pl.int_range(len(one), eager=True), one.select("key")) for one in groups]
    if not all(map(len, tables)):
        return np.empty(0, np.int32), np.empty(0, np.int32)
    labels = Records.of(tables, {}, {"key": Kind.TEXT}, ())
    one, other = propose_pairs(labels)
    cosine = labels.texts.tokens.overlap(one, other).cosine
    one, other, cosine = one[cosine > NEAR], other[cosine > NEAR], cosine[cosine > NEAR]
    one, other = labels.rows[one], labels.rows[other] + (0 if records.one_table else len(tables[0]))

    members = pl.concat(sides)["record"].to_numpy()
    sizes = pl.concat(groups)["len"].to_numpy().astype(np.int64)
    starts, reach = np.cumsum(sizes) - sizes, int(np.clip(3e6 / records.size, 3, 30))
    larger, every = np.maximum(sizes[one], sizes[other]), sizes[one] * sizes[other]
    allowed = larger * MOST_NAMESAKES if not records.one_table else np.minimum(larger, reach) * (reach // 3)
    pair, turn = spread(np.minimum(every, np.where(cosine > CLOSE, allowed, FEW_PAIRS)))
    one, other = one[pair], other[pair]
    # Both labels' records take turns, and shift by one whenever the same pairs would come round again.
    shift = turn // np.lcm(sizes[one], sizes[other])
    found = [(members[starts[one] + turn % sizes[one]], members[starts[other] + (turn + shift) % sizes[other]])]
    if records.one_table:
        # Records are sorted by content, so the nearest in a long run of one label are the likeliest.
        label = np.repeat(np.arange(len(sizes)), sizes)
        for step in range(1, reach + 1):
            at = np.flatnonzero(label[step:] == label[:-step])
            found.append((members[at], members[at + step]))
    return distinct_pairs(found)
