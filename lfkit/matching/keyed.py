"""Blocking for large tables: records that share a key are compared by their sketches.

The result is the same however the keys are divided among threads or machines.
"""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from lfkit.arrays import Floats, Ints
from lfkit.matching.pairs import Pairs, pair_keys, pairs_of_keys
from lfkit.matching.profile import Profile
from lfkit.matching.records import RECORDS_AT_ONCE, Records
from lfkit.parallel import in_chunks
from lfkit.similarity.sketches import alike_in_runs, sketch
from lfkit.similarity.word_keys import word_keys

MAX_KEYS = 12
REACH = 40  # how many records on either hand are compared, where more share a key
CHANCE_PARTNERS = 20  # a key is selective if a record shares it with at most this many others by chance
PER_KEY, NEIGHBOURS = 6, 5
FLOOR, TEXT_FLOOR = 0.25, 0.2
_ENTRIES_AT_ONCE = 50_000


class Sketches(NamedTuple):
    """Some records' numbers and `lfkit.similarity.sketches.sketch`, and their keys by slot, 0 where there is none."""

    records: Ints
    bits: Ints
    leads: Ints
    keys: Ints


class Alike(NamedTuple):
    """Pairs that are candidates for sure, by their keys, and those that are if they are among a query's best."""

    sure: Ints
    queries: Ints
    targets: Ints
    scores: Floats


def selective_keys(profile: Profile, limit: float, single_limit: float) -> list[tuple[str, ...]]:
    """Return the columns, and then the pairs of other columns, that two records share by at most this chance."""
    chances = dict(sorted(((name, one.chance) for name, one in profile.censuses.items()), key=lambda item: item[1]))
    common = [name for name, chance in chances.items() if chance > single_limit]
    doubles = [(one, other) for one, other in combinations(common, 2) if chances[one] * chances[other] <= limit]
    return [*((name,) for name in chances if name not in common), *doubles][:MAX_KEYS]


def keyed_pairs(records: Records) -> Pairs:
    return best_pairs(find_alike(sketches_of(records, records.size), records.profile, records.sides))


def sketches_of(records: Records, population: int) -> Sketches:
    """Return the sketches and keys of records that are some or all of ``population``."""
    profile, limit = records.profile, CHANCE_PARTNERS / population
    keys = [_column_key(records, names, slot) for slot, names in enumerate(selective_keys(profile, limit, 3 * limit))]
    if profile.tokens.triples:

        def of_words(part: slice) -> Ints:
            return word_keys(records.text(part), profile.words, REACH / population).astype(np.int32)

        keys += list(np.hstack(in_chunks(of_words, records.size, RECORDS_AT_ONCE)))
    bits, leads = sketch(records.tokens)
    # A record's own lead is a last resort, which also brings together the copies of a row of common values.
    return Sketches(np.arange(records.size, dtype=np.int32), bits, leads, np.array([*keys, leads], np.int32))


def find_alike(sketches: Sketches, profile: Profile, sides: Sequence[range]) -> Alike:
    """Compare the records that share a key. Where many do, those with one lead are neighbours."""
    order = np.argsort(sketches.leads.astype(np.int64) << 32 | sketches.records).astype(np.int32)
    entries = np.concatenate([_entries(keys[order]) for keys in sketches.keys])
    entries.sort()
    across = sides[0] != sides[1]
    floor, likely = (TEXT_FLOOR, 0.6 if across else 0.45) if profile.tokens.triples else (FLOOR, FLOOR)

    def search(part: slice) -> Alike:
        start = max(part.start - REACH, 0)
        run = entries[start : part.stop + REACH]
        members = order[run.astype(np.int32)]
        is_left = sketches.records[members] < sides[0].stop if across else np.zeros(len(run), bool)
        queries = part.start - start, part.stop - start
        *ends, scores = alike_in_runs(
            run >> 32, members, sketches.bits, is_left, across, queries, REACH, PER_KEY, floor
        )
        query, target = (sketches.records[end] for end in ends)
        is_sure, is_open = scores > likely, (scores > floor) & (likely > floor)
        sure = pair_keys(query[is_sure], target[is_sure])
        sure.sort()
        return Alike(sure[np.diff(sure, prepend=-1) > 0], query[is_open], target[is_open], scores[is_open])

    return Alike(*map(np.concatenate, zip(*in_chunks(search, len(entries), _ENTRIES_AT_ONCE), strict=True)))


def best_pairs(alike: Alike) -> Pairs:
    """Return the sure pairs, and each query's best targets. All of a query's must be here."""
    directed = alike.queries.astype(np.int64) << 32 | alike.targets
    order = np.argsort(directed)
    order = order[np.diff(directed[order], prepend=-1) > 0]
    # The bits of positive floats sort as the floats do.
    order = order[
        np.argsort(directed[order] >> 32 << 32 | 2**31 - 1 - alike.scores[order].view(np.int32), kind="stable")
    ]
    queries = alike.queries[order]
    best = order[np.append(np.ones(NEIGHBOURS, bool), queries[NEIGHBOURS:] != queries[:-NEIGHBOURS])[: len(order)]]
    return pairs_of_keys(np.append(alike.sure, pair_keys(alike.queries[best], alike.targets[best])))


def _column_key(records: Records, names: Sequence[str], slot: int) -> Ints:
    key, known = np.full(records.size, slot + 1, np.int64), np.ones(records.size, bool)
    for name in names:
        fingerprints = records.fields[name].fingerprints
        key, known = (key ^ fingerprints) * 0x2545F4914F6CDD1D, known & (fingerprints != 0)
    return np.asarray((key >> 32).astype(np.int32) * known)


def _entries(keys: Ints) -> Ints:
    """Return each key with its position in the lower half, so that one sort orders by both."""
    held = np.flatnonzero(keys)
    return np.asarray(keys[held].astype(np.int64) << 32 | held)
