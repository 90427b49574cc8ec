"""Label blocking: the matcher finds near labels, and some of their records are paired."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from lfkit.arrays import Ints
from lfkit.longtail.columns import ID, KEY, LABEL, OWN, VARIANTS
from lfkit.longtail.comparing.labels import LabelMeasure, are_variants, spread
from lfkit.longtail.comparing.records import profile_of
from lfkit.longtail.reading.keys import by_each_key
from lfkit.longtail.shards import Shards, Side, no_pairs, sampled, starts_of
from lfkit.matching.pairs import Pairs, distinct_pairs, pair_keys, pairs_of_keys
from lfkit.matching.pool import CandidatePool
from lfkit.matching.profiling.profile import Profile
from lfkit.matching.profiling.survey import survey
from lfkit.tables.kinds import Kind

NEAR, CLOSE = 0.2, 0.5  # cosines of two labels, from which a few and many pairs of their records are compared
FEW_PAIRS, MOST_NAMESAKES = 2, 50
REACH = 12, 30  # how many of the next rows of its label a row is compared with, in huge inputs and in small
_RECORD = f"{OWN}record"


def label_pool(sides: Sequence[Side], kinds: dict[str, Kind], namesake_share: float) -> CandidatePool:
    """Return the records, with a bounded number of pairs for each among those with equal or near labels."""
    starts, one_table = starts_of(sides), len(sides) == 1
    firsts = [side.shards.of(own[:-1]) for side, own in zip(sides, starts, strict=True)]
    members = [side.shards.map(_members, first).by(KEY) for side, first in zip(sides, firsts, strict=True)]
    near = _near_labels([Side(LABEL, KEY, own.map(_labels)) for own in members])
    reach = int(np.clip(3e6 / max(starts[-1][-1], 1), *REACH))
    pairs = near.map(_record_pairs, members[0], reach, one_table).to("first", starts[0]).map(_distinct)

    variants = near.map(_variants).by(KEY)
    counts = [own.map(_count_variants, variants).to(_RECORD, at) for own, at in zip(members, starts, strict=True)]
    sides = [
        side.having(side.shards.map(_with_variants, *own)) for side, *own in zip(sides, counts, firsts, strict=True)
    ]
    return pairs.pool(sides, profile_of(*sampled(sides), kinds, namesake_share))


def _members(records: pl.DataFrame, start: int) -> pl.DataFrame:
    return by_each_key(records.with_columns(pl.Series(_RECORD, np.arange(len(records)) + start)), [_RECORD])


def _labels(members: pl.DataFrame) -> pl.DataFrame:
    """Return each key with the numbers of its records, as words."""
    labels = members.group_by(KEY).agg(members=pl.col(_RECORD).sort().cast(pl.String).str.join(" ")).sort(KEY)
    return labels.select("members", pl.col(KEY).alias(ID), key=KEY)


def _near_labels(labels: Sequence[Side]) -> Shards:
    """Return the ``key`` and ``members`` of two labels, the same with "other_", and their ``cosine``."""
    starts, (tables, size), left = starts_of(labels), sampled(labels), labels[0].shards
    profile = None
    if all(map(len, tables)):
        profile = survey(tables, {}, {"key": Kind.TEXT}, ["members"], population=size, probing=False)[0]
    pairs = left.of([no_pairs()] * len(left)) if profile is None else left.near(labels, profile)
    near = pairs.map(_pair_frame)
    for column, prefix, side in [("second", "other_", -1), ("first", "", 0)]:
        own = labels[side].shards
        near = near.to(column, starts[side]).map(_with_label, column, prefix, own, own.of(starts[side][:-1]))
    return near.map(_with_cosine, profile)


def _pair_frame(pairs: Pairs) -> pl.DataFrame:
    return pl.DataFrame({"first": pairs[0], "second": pairs[1]})


def _with_label(near: pl.DataFrame, column: str, prefix: str, labels: pl.DataFrame, start: int) -> pl.DataFrame:
    found = labels[near[column].to_numpy() - start].select(pl.col("key", "members").name.prefix(prefix))
    return near.hstack(found).drop(column)


def _with_cosine(near: pl.DataFrame, profile: Profile | None) -> pl.DataFrame:
    keys, places = _distinct_keys(near)
    cosine = np.empty(0, np.float32) if profile is None else profile.tokens.sets(keys).overlap(*places).cosine
    return near.with_columns(cosine=cosine).filter(cosine > NEAR)


def _distinct_keys(near: pl.DataFrame) -> tuple[pl.Series, list[Ints]]:
    keys = pl.concat([near["key"], near["other_key"]])
    return keys.unique().sort(), np.split(keys.rank("dense").to_numpy().astype(np.int64) - 1, 2)


def _record_pairs(near: pl.DataFrame, members: pl.DataFrame, reach: int, one_table: bool) -> pl.DataFrame:
    lists = [near[name].str.split(" ") for name in ("members", "other_members")]
    ones, others = (one.explode().drop_nulls().cast(pl.Int32).to_numpy() for one in lists)
    m, n = (one.list.len().to_numpy().astype(np.int64) for one in lists)
    allowed = np.minimum(np.maximum(m, n), reach) * (reach // 3) if one_table else np.maximum(m, n) * MOST_NAMESAKES
    pair, turn = spread(np.minimum(m * n, np.where(near["cosine"].to_numpy() > CLOSE, allowed, FEW_PAIRS)))
    # Both labels' records take turns, and shift by one whenever the same pairs would come round again.
    shift = turn // np.lcm(m, n)[pair]
    places = (np.cumsum(m) - m)[pair] + turn % m[pair], (np.cumsum(n) - n)[pair] + (turn + shift) % n[pair]
    found = [(ones[places[0]], others[places[1]])]
    if one_table:
        # Records are sorted by content, so the nearest in a long run of one label are the likeliest.
        members = members.sort(KEY, _RECORD)
        label, records = members[KEY].rle_id().to_numpy(), members[_RECORD].to_numpy()
        for step in range(1, reach + 1):
            at = np.flatnonzero(label[step:] == label[:-step])
            found.append((records[at], records[at + step]))
    return _pair_frame(distinct_pairs(found))


def _distinct(pairs: pl.DataFrame) -> Pairs:
    return pairs_of_keys(pair_keys(pairs["first"].to_numpy(), pairs["second"].to_numpy()))


def _variants(near: pl.DataFrame) -> pl.DataFrame:
    """Return each `KEY` beside every other that may be a form of it."""
    near = near.filter(pl.col("key") != pl.col("other_key"))
    keys, places = _distinct_keys(near)
    held = near.filter(are_variants(LabelMeasure(keys, keys)(*places)))
    names = "key", "other_key"
    return pl.concat(held.select(pl.col(one).alias(KEY), variant=other) for one, other in (names, names[::-1]))


def _count_variants(members: pl.DataFrame, variants: pl.DataFrame) -> pl.DataFrame:
    return members.join(variants.unique().group_by(KEY).len(VARIANTS), KEY).drop(KEY)


def _with_variants(records: pl.DataFrame, counts: pl.DataFrame, start: int) -> pl.DataFrame:
    most = np.ones(len(records), np.uint32)
    np.maximum.at(most, counts[_RECORD].to_numpy() - start, counts[VARIANTS].to_numpy())
    return records.with_columns(pl.Series(VARIANTS, most))
