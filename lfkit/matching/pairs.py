"""Pairs of records, as two arrays of record numbers."""

from collections.abc import Sequence

import numpy as np

from lfkit.arrays import Bools, Floats, Ints

Pairs = tuple[Ints, Ints]


def pair_keys(one: Ints, other: Ints) -> Ints:
    """Return one number for each pair, whichever record comes first."""
    return np.asarray(np.minimum(one, other).astype(np.int64) << 32 | np.maximum(one, other))


def pairs_of_keys(keys: Ints) -> Pairs:
    """Return each pair once and in order, with the lower record first. No record is paired with itself."""
    keys = np.sort(keys)
    is_new = np.ones(len(keys), bool)
    is_new[1:] = keys[1:] != keys[:-1]
    keys = keys.compress(is_new)
    first, second = (keys >> 32).astype(np.int32), keys.astype(np.int32)
    return subset((first, second), first != second)


def distinct_pairs(found: Sequence[Pairs]) -> Pairs:
    return pairs_of_keys(np.concatenate([pair_keys(one, other) for one, other in found]))


def positions(pairs: Pairs, one: Ints, other: Ints) -> Ints:
    """Return where each wanted pair is among distinct pairs in order, or -1. No pair has a negative record."""
    wanted = pair_keys(one, other)
    if not len(wanted):
        return np.empty(0, np.int64)
    # Only the stretch that may hold them is read, which makes finding one pair quick.
    start, stop = np.searchsorted(pairs[0], np.array([wanted.min() >> 32, (wanted.max() >> 32) + 1], pairs[0].dtype))
    keys = np.append(pair_keys(pairs[0][start:stop], pairs[1][start:stop]), -1)
    places = np.searchsorted(keys[:-1], wanted)
    return np.where((keys[places] == wanted) & (wanted >= 0), places + start, -1)


def touching(pairs: Pairs, records: Ints) -> Pairs:
    """Return the pairs that have one of these records."""
    is_wanted = np.zeros(max(one.max(initial=0) for one in (*pairs, records)) + 1, bool)
    is_wanted[records] = True
    return subset(pairs, is_wanted[pairs[0]] | is_wanted[pairs[1]])


def subset(pairs: Pairs, kept: Bools | Ints | slice) -> Pairs:
    kept = kept if isinstance(kept, slice) else as_positions(kept)
    return pairs[0][kept], pairs[1][kept]


def as_positions(kept: Bools | Ints) -> Ints:
    """NumPy selects by positions several times as fast as by a mask that has no long runs."""
    return np.flatnonzero(kept) if kept.dtype == bool else np.asarray(kept)


def renumbered(pairs: Pairs) -> tuple[Ints, Pairs]:
    """Return the records of these pairs, and the pairs by their places among those."""
    records, places = np.unique(np.concatenate(pairs), return_inverse=True)
    first, second = np.split(places.astype(np.int32), 2)
    return records, (first, second)


def best_of(groups: Ints, values: Floats, size: int = 0) -> Floats:
    """Return each group's highest value, or 0."""
    best = np.zeros(max(groups.max(initial=-1) + 1, size), values.dtype)
    np.maximum.at(best, groups, values)
    return best


def by_owner_and_score(owners: Ints, scores: Floats) -> tuple[Ints, Ints]:
    """Return the order by owner and then by falling score, and the sorted keys, with the owner in the upper half."""
    # The bits of floats from 0 to 1 sort as the floats do.
    falling = np.float32(1).view(np.int32) - scores.astype(np.float32, copy=False).clip(0, 1).view(np.int32)
    keys = owners.astype(np.int64) << 32 | falling
    return (order := np.argsort(keys)), keys[order]
