"""Cheap evidence for large tables: a few words of 64 bits for each record, compared by counting bits.

Two sketches score the sum, over their words, of ``weights[word, bits in both, bits in either]``. A word that is 0 on
either side is missing, and reads ``weights[word, 0, 0]``.
"""

import numba
import numpy as np
import polars as pl

from lfkit.arrays import Floats, Ints
from lfkit.compiling import CAN_CACHE
from lfkit.similarity.hashing import SPACE, scramble, utf8
from lfkit.similarity.tokens import TokenSets

TEXT_WORDS, BITS_SET = 16, 256
BOTH, EITHER = np.meshgrid(np.arange(65), np.arange(65), indexing="ij")
SHARES = BOTH / np.maximum(EITHER, 1)
WITHIN_ITSELF = 0.7  # a record that holds little needs only this share of its score against itself


def sketch_values(words: pl.Series) -> Ints:
    """Return one word for each value, with a bit for each pair of neighbouring letters."""
    return _letter_pairs(*utf8(words))


def sketch_texts(sets: TokenSets) -> tuple[Ints, Ints]:
    """Return each text's words, in which a token has its share by rarity, and a lead that alike texts often share."""
    return _tokens(sets.starts, sets.tokens, sets.rarities)


def text_weights() -> Floats:
    """Return the weights under which `sketch_texts` score about the cosine of their texts."""
    held = (BOTH + EITHER) / 2
    by_chance = held * held / 64
    weights = (BOTH - by_chance) / np.maximum(held - by_chance, 1) / TEXT_WORDS
    return np.tile(weights.astype(np.float32), (TEXT_WORDS, 1, 1))


def shared_bits(one: Ints, other: Ints) -> tuple[Ints, Ints]:
    """Return where pairs of words stand in a table of weights."""
    known = (one != 0) & (other != 0)
    return np.bitwise_count(one & other), np.bitwise_count(one | other) * known


@numba.njit(cache=CAN_CACHE, nogil=True)
def scores(bits: Ints, weights: Floats, first: Ints, second: Ints) -> Floats:
    found = np.empty(len(first), np.float32)
    for pair in range(len(first)):
        found[pair] = _score(bits, weights, first[pair], second[pair])
    return found


@numba.njit(cache=CAN_CACHE, nogil=True)
def alike_in_runs(
    keys: Ints, bits: Ints, weights: Floats, sides: Ints, queries: Ints, steps: Ints, reach: int, k: int, floor: float
) -> tuple[Ints, Ints, Floats]:
    """Return each query's ``k`` most alike entries, among the nearest ``reach`` that have its key, and their scores.

    ``keys`` are sorted, and ``steps`` are the directions to look in. Entries of one side are not compared, unless it is
    negative. Of several copies only the nearest counts, or they would crowd out all others.
    """
    floors = np.empty(len(keys), np.float32)
    for at in range(len(keys)):
        floors[at] = min(floor, WITHIN_ITSELF * _score(bits, weights, at, at))
    found, best = np.empty((2, len(queries) * k), np.int32), np.empty(len(queries) * k, np.float32)
    size = 0
    for query in queries:
        start = size
        for step in steps:
            for target in range(query + step, min(max(query + step * (reach + 1), -1), len(keys)), step):
                if keys[target] != keys[query]:
                    break
                if sides[target] == sides[query] >= 0:
                    continue
                score, place = _score(bits, weights, query, target), start
                if score < max(floors[query], floors[target]):
                    continue
                for at in range(start, size):
                    if best[at] == score and _are_copies(bits, found[1, at], target):
                        place = -1
                        break
                    place = at if best[at] < best[place] else place
                if place >= 0 and size - start < k:
                    place, size = size, size + 1
                elif place < 0 or score <= best[place]:
                    continue
                found[0, place], found[1, place], best[place] = query, target, score
    return found[0, :size], found[1, :size], best[:size]


@numba.njit(cache=CAN_CACHE, nogil=True, forceinline=True)
def _score(bits: Ints, weights: Floats, one: int, other: int) -> float:
    total = np.float32(0)
    for word in range(bits.shape[1]):
        a, b = bits[one, word], bits[other, word]
        total += weights[word, _count(a & b), _count(a | b) * np.uint64((a != 0) & (b != 0))]
    return total  # type: ignore[return-value]


@numba.njit(cache=CAN_CACHE, nogil=True, forceinline=True)
def _count(bits: np.uint64) -> np.uint64:
    """The compiler knows this way of counting bits, and makes it one instruction."""
    bits -= bits >> np.uint64(1) & np.uint64(0x5555555555555555)
    bits = (bits & np.uint64(0x3333333333333333)) + (bits >> np.uint64(2) & np.uint64(0x3333333333333333))
    return (bits + (bits >> np.uint64(4)) & np.uint64(0x0F0F0F0F0F0F0F0F)) * np.uint64(0x0101010101010101) >> np.uint64(
        56
    )


@numba.njit(cache=CAN_CACHE, nogil=True, forceinline=True)
def _are_copies(bits: Ints, one: int, other: int) -> bool:
    differing = np.uint64(0)
    for word in range(bits.shape[1]):
        differing |= bits[one, word] ^ bits[other, word]
    return bool(differing == 0)


@numba.njit(cache=CAN_CACHE, nogil=True)
def _letter_pairs(data: Ints, offsets: Ints) -> Ints:
    bits = np.zeros(len(offsets) - 1, np.uint64)
    for value in range(len(bits)):
        previous, word = 0, np.uint64(0)
        for at in range(offsets[value], offsets[value + 1]):
            if data[at] != SPACE:
                word |= np.uint64(1) << np.uint64(scramble(previous << 8 | data[at]) & 63)
                previous = data[at]
        bits[value] = word
    return bits


@numba.njit(cache=CAN_CACHE, nogil=True)
def _tokens(starts: Ints, tokens: Ints, rarities: Floats) -> tuple[Ints, Ints]:
    bits, leads = np.zeros((len(starts) - 1, TEXT_WORDS), np.uint64), np.zeros(len(starts) - 1, np.int32)
    for text in range(len(leads)):
        highest, total = 0.0, rarities[starts[text] : starts[text + 1]].sum()
        for at in range(starts[text], starts[text + 1]):
            state, weight = scramble(tokens[at] + 1), rarities[at]
            luck = (state & 0xFFFF) / 0x10000
            if weight > highest * luck:
                highest, leads[text] = weight / (luck + 1e-6), tokens[at]
            for _ in range(int(BITS_SET * weight / total + 1 - luck)):
                state = state * 0x5851F42D4C957F2D + 1
                bits[text, (state >> 46) % TEXT_WORDS] |= np.uint64(1) << np.uint64(state >> 40 & 63)
    return bits, leads


@numba.njit(cache=CAN_CACHE, nogil=True)
def keep_best(best: Ints, queries: Ints, offers: Ints) -> None:
    """Keep in each query's row, in falling order, the highest of its distinct offers."""
    for at in range(len(queries)):
        row, offer = best[queries[at]], offers[at]
        if offer > row[-1]:
            for place in range(len(row)):
                if offer == row[place]:
                    break
                if offer > row[place]:
                    offer, row[place] = row[place], offer
