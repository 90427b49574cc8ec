"""Cheap evidence for large tables: a few bits for each text, compared among the texts that share a key."""

import numba
import numpy as np

from lfkit.arrays import Bools, Floats, Ints
from lfkit.similarity.hashing import scramble
from lfkit.similarity.tokens import TokenSets

WORDS = 8  # of 64 bits in a sketch
BITS, BITS_SET = 64 * WORDS, 24 * WORDS


def sketch(sets: TokenSets) -> tuple[Ints, Ints]:
    """Return each text's bits, in which a token has its share by weight, and a lead that alike texts often share."""
    return _sketch(sets.starts, sets.tokens, sets.rarities, sets.weights)


@numba.njit(cache=True, nogil=True)
def _sketch(starts: Ints, tokens: Ints, rarities: Floats, weights: Floats) -> tuple[Ints, Ints]:
    bits, leads = np.zeros((len(weights), WORDS), np.uint64), np.zeros(len(weights), np.int32)
    for text in range(len(weights)):
        highest = 0.0
        for at in range(starts[text], starts[text + 1]):
            state, weight = scramble(tokens[at] + 1), rarities[at] * rarities[at]
            luck = (state & 0xFFFF) / 0x10000
            if weight / (luck + 1e-6) > highest:
                highest, leads[text] = weight / (luck + 1e-6), tokens[at]
            for _ in range(int(BITS_SET * weight / weights[text] + 1 - luck)):
                state = state * 0x5851F42D4C957F2D + 1
                bit = state >> 40 & BITS - 1
                bits[text, bit >> 6] |= np.uint64(1) << np.uint64(bit & 63)
    return bits, leads


@numba.njit(cache=True, nogil=True)
def alike_in_runs(
    keys: Ints,
    members: Ints,
    bits: Ints,
    sides: Bools,
    across: bool,
    queries: tuple[int, int],
    reach: int,
    k: int,
    floor: float,
) -> tuple[Ints, Ints, Floats]:
    """Return each query's ``k`` most alike members among the ``reach`` on either hand that have its key.

    ``keys`` are sorted, and ``queries`` is a span of them. With ``across``, only members of the other side count. Of
    several copies of one text only the nearest counts, or they would crowd out all others.
    """
    # Neighbours' bits are copied side by side once, since fetching them is what takes the time.
    near, counts = np.empty((len(keys), WORDS), np.uint64), np.empty(len(keys), np.float32)
    for at in range(len(keys)):
        if (at > 0 and keys[at - 1] == keys[at]) or (at + 1 < len(keys) and keys[at + 1] == keys[at]):
            for word in range(WORDS):
                near[at, word] = bits[members[at], word]
    for at in range(len(keys)):
        counts[at] = _common_bits(near, at, at)
    found, scores = (
        np.empty((2, (queries[1] - queries[0]) * k), np.int32),
        np.empty((queries[1] - queries[0]) * k, np.float32),
    )
    size = 0
    for query in range(*queries):
        start = size
        for step in (-1, 1):
            target = query
            for _ in range(reach):
                target += step
                if not 0 <= target < len(keys) or keys[target] != keys[query]:
                    break
                if across and sides[target] == sides[query]:
                    continue
                both = counts[query] * counts[target]
                by_chance = both / BITS
                lead, most = _common_bits(near, query, target) - by_chance, np.sqrt(both) - by_chance
                if lead <= floor * most:
                    continue
                score, weakest = np.float32(lead / most), start
                for at in range(start, size):
                    if scores[at] == score and _are_copies(near, counts, found[1, at], target):
                        score = np.float32(0)
                    weakest = at if scores[at] < scores[weakest] else weakest
                if score > 0 and size - start < k:
                    weakest, size = size, size + 1
                elif score == 0 or score <= scores[weakest]:
                    continue
                found[0, weakest], found[1, weakest], scores[weakest] = query, target, score
    return members[found[0, :size]], members[found[1, :size]], scores[:size].copy()


@numba.njit(cache=True, nogil=True)
def _are_copies(bits: Ints, counts: Floats, one: int, other: int) -> bool:
    return counts[one] == counts[other] and counts[one] == _common_bits(bits, one, other)  # type: ignore[no-any-return]


@numba.njit(cache=True, nogil=True)
def _common_bits(bits: Ints, one: int, other: int) -> float:
    total = np.uint64(0)
    for word in range(WORDS):
        # The compiler knows this way of counting bits, and makes it one instruction.
        both = bits[one, word] & bits[other, word]
        both -= both >> np.uint64(1) & np.uint64(0x5555555555555555)
        both = (both & np.uint64(0x3333333333333333)) + (both >> np.uint64(2) & np.uint64(0x3333333333333333))
        both = both + (both >> np.uint64(4)) & np.uint64(0x0F0F0F0F0F0F0F0F)
        total += both * np.uint64(0x0101010101010101) >> np.uint64(56)
    return np.float32(total)  # type: ignore[return-value]
