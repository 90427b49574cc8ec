"""`lfkit.matching.blocking.keyed`, with the keys divided among the workers."""

from operator import getitem

import numpy as np
from dask.delayed import Delayed

from lfkit.arrays import Ints
from lfkit.distributed.digests import Digest
from lfkit.distributed.exchange import Arrivals, Parcels, exchange, opened, rows_by_part
from lfkit.distributed.parts import Parts, to_owners
from lfkit.distributed.tasks import task
from lfkit.matching.blocking.keyed import Alike, Sketches, best_pairs, find_alike, sketches_of
from lfkit.matching.pairs import Pairs, pair_keys, pairs_of_keys
from lfkit.matching.profiling.profile import Profile
from lfkit.matching.profiling.records import Records
from lfkit.tables.table import Table


def block(parts: Parts, profile: Delayed, sides: tuple[range, range], *, is_text: bool) -> tuple[list[Delayed], ...]:
    """Return for each part the candidate pairs whose first record is there, and each part's `Digest`."""
    n, starts = len(parts), parts.starts
    encoded = parts.keep(parts.each(_encode, profile, sides[1].stop))
    shards = exchange([task(_by_key, one, n) for one in encoded], n)
    alike = [task(_alike, shard, profile, sides) for shard in shards]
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
    """Send a record's sketch to the shard of each of its keys."""
    sketches = encoded[0]
    held = np.flatnonzero(sketches.keys)
    keys, owners = sketches.keys.take(held), held % max(len(sketches.records), 1)
    columns = sketches.records, sketches.bits, sketches.leads
    return Parcels.of(
        [*(one.take(owners[rows], axis=0) for one in columns), keys[rows]]
        for rows in rows_by_part(keys % n_shards, n_shards)
    )


def _alike(shard: Arrivals, profile: Profile, sides: tuple[range, range]) -> Alike:
    records, bits, leads, keys = opened(shard)
    return find_alike(Sketches(records, bits, leads, keys[None]), profile, sides)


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
