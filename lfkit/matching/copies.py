"""Copies: records of one table that are equal in all that is compared, and so must be treated alike."""

import numpy as np

from lfkit.arrays import Ints
from lfkit.matching.pairs import Pairs
from lfkit.similarity.hashing import distinct


def originals(prints: Ints, sides: tuple[range, range]) -> Ints:
    """Return for each record the first of its table with the same print. A print of 0 is like no other."""
    found = np.arange(len(prints), dtype=np.int32)
    for side in set(sides):
        groups, firsts = distinct(prints[side.start : side.stop])
        known = np.flatnonzero(groups >= 0)
        found[side.start + known] = side.start + firsts[groups[known]]
    return found


def with_copies(original: Ints, pairs: Pairs, most: int) -> tuple[Pairs, Ints]:
    """Return each pair in all its forms, with up to ``most`` copies of a record, and the pair that each form is of."""
    members, sizes = (
        np.argsort(original, kind="stable").astype(np.int32),
        np.bincount(original, minlength=len(original)),
    )
    starts, (one, other) = np.cumsum(sizes) - sizes, (original[side] for side in pairs)
    across = np.minimum(sizes[other], most)
    counts = np.minimum(sizes[one], most) * across
    pair = np.repeat(np.arange(len(counts)), counts)
    row, column = np.divmod(np.arange(len(pair)) - (np.cumsum(counts) - counts)[pair], across[pair])
    return (members[starts[one][pair] + row], members[starts[other][pair] + column]), pair
