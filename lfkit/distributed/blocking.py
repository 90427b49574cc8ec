"""`lfkit.matching.blocking.keyed`, with the keys divided among the workers. One share of them is a shard."""

from operator import getitem

import numpy as np
from dask.delayed import Delayed

from lfkit.arrays import Ints
from lfkit.distributed.digests import Digest
from lfkit.distributed.exchange import Arrivals, Parcels, exchange, opened
from lfkit.distributed.parts import Parts, to_owners
from lfkit.distributed.tasks import task
from lfkit.matching.blocking.keyed import Alike, Sketches, best_pairs, find_alike, sketches_of
from lfkit.matching.pairs import Pairs, pair_keys, pairs_of_keys
from lfkit.matching.profiling.profile import Profile
from lfkit.matching.profiling.records import Records
from lfkit.similarity.hashing import distinct
from lfkit.similarity.sketches import entries_of, sharing_keys
from lfkit.tables.table import Table


def block(parts: Parts, profile: Delayed, sides: tuple[range, range], *, is_text: bool) -> tuple[list[Delayed], ...]:
    """Return for each part the candidate pairs whose first record is there, and each part's `Digest`."""
    n, starts = len(parts), parts.starts
    encoded = parts.keep(parts.each(_encode, profile, sides[1].stop))
    # The keys go ahead, since many are one record's alone. A shard then fetches each sketch that it needs, once.
    entries = exchange([task(_by_key, one, n) for one in encoded], n)
    shards = [task(_shared, own, sides) for own in entries]
    sketches = parts.brought([task(getitem, shard, 0) for shard in shards], encoded, _sketches_at)
    alike = [task(_alike, *own, profile, sides) for own in zip(shards, sketches, strict=True)]
    found = [task(_sure, one, starts) for one in alike]
    if is_text:
        offers = exchange([task(_offers, one, starts) for one in alike], n)
        found += [task(_best, own, starts, sides) for own in offers]
    pairs = [task(_pairs, own) for own in exchange(found, n)]
    return parts.keep(pairs), [task(getitem, one, 1) for one in encoded]


def _encode(tables: list[Table], start: int, profile: Profile, population: int) -> tuple[Sketches, Digest]:
    records = Records.in_order(tables, profile)
    sketches = sketches_of(records, population)
    return sketches._replace(records=sketches.records + start), Digest.of(records)


def _by_key(encoded: tuple[Sketches, Digest], n_shards: int) -> Parcels:
    """Send each key to its shard, as an entry with the record in its lower half."""
    entries = entries_of(encoded[0].keys, encoded[0].records)
    return Parcels.addressed((entries >> 32) % n_shards, n_shards, entries)


def _shared(arrivals: Arrivals, sides: tuple[range, range]) -> tuple[Ints, Ints]:
    """Return the records that share one of a shard's keys, and those keys as `Sketches` has them."""
    entries = np.sort(*opened(arrivals))
    is_right = entries.astype(np.int32) >= sides[0].stop
    runs = [entries.compress(is_right == side) for side in range(1 + (sides[0] != sides[1]))]
    shared = np.concatenate(list(map(sharing_keys, runs, runs[::-1])))
    by_record = np.sort(shared << 32 | shared >> 32 & 2**32 - 1)
    records = (by_record >> 32).astype(np.int32)
    places, firsts = distinct(records + np.int64(1))
    slots = np.arange(len(records)) - firsts[places]
    keys = np.zeros((slots.max(initial=0) + 1, len(firsts)), np.int32)
    keys[slots, places] = by_record.astype(np.int32)
    return records[firsts], keys


def _sketches_at(encoded: tuple[Sketches, Digest], rows: Ints) -> list[Ints]:
    return [encoded[0].bits.take(rows, axis=0), encoded[0].leads[rows]]


def _alike(shard: tuple[Ints, Ints], sketches: Arrivals, profile: Profile, sides: tuple[range, range]) -> Alike:
    (records, keys), (bits, leads) = shard, opened(sketches)
    return find_alike(Sketches(records, bits, leads, keys), profile, sides)


def _sure(alike: Alike, starts: Ints) -> Parcels:
    return _to_first(pairs_of_keys(alike.sure), starts)


def _offers(alike: Alike, starts: Ints) -> Parcels:
    return to_owners(alike.queries, starts, alike.queries, alike.offers)


def _best(offers: Arrivals, starts: Ints, sides: tuple[range, range]) -> Parcels:
    return _to_first(best_pairs(Alike(np.empty(0, np.int64), *opened(offers)), sides), starts)


def _to_first(pairs: Pairs, starts: Ints) -> Parcels:
    return to_owners(pairs[0], starts, pair_keys(*pairs))


def _pairs(found: Arrivals) -> Pairs:
    return pairs_of_keys(*opened(found))
