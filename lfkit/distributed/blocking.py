"""`lfkit.matching.blocking.keyed`, with the keys divided among the workers."""

import numpy as np
import polars as pl
from dask.delayed import Delayed

from lfkit.arrays import Ints
from lfkit.distributed.exchange import TO, exchange, task
from lfkit.distributed.parts import Parts, part_of
from lfkit.matching.blocking.keyed import Alike, Sketches, best_pairs, find_alike, sketches_of
from lfkit.matching.pairs import Pairs, pair_keys, pairs_of_keys
from lfkit.matching.profiling.profile import Profile
from lfkit.matching.profiling.records import Records
from lfkit.similarity.sketches import TEXT_WORDS
from lfkit.tables.table import Table


def block(parts: Parts, profile: Profile, shared: Delayed, sides: tuple[range, range]) -> list[Delayed]:
    """Return for each part the candidate pairs whose first record is there. ``shared`` is the profile as a task."""
    n, starts = len(parts), parts.starts
    words = TEXT_WORDS if profile.tokens.triples else len(profile.sketched)
    schema = dict.fromkeys((TO, "key", "record", "lead"), pl.Int32) | {str(at): pl.UInt64 for at in range(words)}
    shards = exchange(parts.each(_entries, shared, sides[1].stop, n), n, pl.Schema(schema))
    alike = parts.keep([task(_alike, shard, shared, sides) for shard in shards])
    found = [task(_sure, one, starts) for one in alike]
    if profile.tokens.triples:
        offered = [task(_offers, one, starts) for one in alike]
        offers = exchange(offered, n, pl.Schema({TO: pl.Int32, "query": pl.Int32, "offer": pl.Int64}))
        found += [task(_best, own, starts, sides) for own in offers]
    return parts.keep([task(_pairs, own) for own in exchange(found, n, pl.Schema({TO: pl.Int32, "pair": pl.Int64}))])


def _entries(tables: list[Table], start: int, profile: Profile, population: int, n_shards: int) -> pl.DataFrame:
    sketches = sketches_of(Records.in_order(tables, profile), population)
    slots, records = np.nonzero(sketches.keys)
    keys, numbers = sketches.keys[slots, records], (records + start).astype(np.int32)
    columns = {TO: keys % n_shards, "key": keys, "record": numbers, "lead": sketches.leads[records]}
    return pl.DataFrame(columns | {str(at): word[records] for at, word in enumerate(sketches.bits.T)})


def _alike(shard: pl.DataFrame, profile: Profile, sides: tuple[range, range]) -> Alike:
    records, leads, keys = (shard[name].to_numpy() for name in ("record", "lead", "key"))
    bits = shard.drop("record", "lead", "key").to_numpy(order="c")
    return find_alike(Sketches(records, bits, leads, keys[None]), profile, sides)


def _by_first(pairs: Pairs, starts: Ints) -> pl.DataFrame:
    return pl.DataFrame({TO: part_of(pairs[0], starts), "pair": pair_keys(*pairs)})


def _sure(alike: Alike, starts: Ints) -> pl.DataFrame:
    return _by_first(pairs_of_keys(alike.sure), starts)


def _offers(alike: Alike, starts: Ints) -> pl.DataFrame:
    return pl.DataFrame({TO: part_of(alike.queries, starts), "query": alike.queries, "offer": alike.offers})


def _best(offers: pl.DataFrame, starts: Ints, sides: tuple[range, range]) -> pl.DataFrame:
    alike = Alike(np.empty(0, np.int64), offers["query"].to_numpy(), offers["offer"].to_numpy(writable=True))
    return _by_first(best_pairs(alike, sides), starts)


def _pairs(found: pl.DataFrame) -> Pairs:
    return pairs_of_keys(found["pair"].to_numpy())
