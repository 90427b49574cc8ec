"""Cheap evidence for large tables: a few words of 64 bits for each record, compared by counting bits.

Two sketches score the sum, over their words, of ``weights[word, bits in both, bits in either]``. A word that is 0 on
either side is missing, and reads ``weights[word, 0, 0]``.
"""

import numpy as np
import polars as pl

from lfkit.arrays import Floats, Ints
from lfkit.compiling import compiled, inlined
from lfkit.similarity.hashing import SPACE, Strings, scramble, utf8
from lfkit.similarity.tokens import TokenSets

TEXT_WORDS, BITS_SET = 16, 256
BOTH, EITHER = np.meshgrid(np.arange(65), np.arange(65), indexing="ij")
SHARES = BOTH / np.maximum(EITHER, 1)
WITHIN_ITSELF = 0.7  # a record that holds little needs only this share of its score against itself
MOST_COPIES = 3

Entries = tuple[Ints, Ints]  # sorted keys, and the sketch of each


def sketch_values(words: pl.Series | Strings) -> Ints:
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


@compiled
def scores(bits: Ints, weights: Floats, first: Ints, second: Ints) -> Floats:
    found = np.empty(len(first), np.float32)
    for pair in range(len(first)):
        found[pair] = _score(weights, bits, first[pair], bits, second[pair])
    return found


@compiled
def sharing_keys(queries: Ints, targets: Ints) -> tuple[Ints, Ints, Ints]:
    """Keep those of two sorted lists whose upper half, the key, is also that of a different entry in the other list.

    Also return the nearest target below and above each query.
    """
    kept, kept_targets, ends = np.empty_like(queries), np.empty_like(targets), np.empty((2, len(queries)), np.int64)
    size = n_targets = target = query = 0
    while query < len(queries):
        key = queries[query] >> 32
        while target < len(targets) and targets[target] >> 32 < key:
            target += 1
        below = first = n_targets
        while target < len(targets) and targets[target] >> 32 == key:
            kept_targets[n_targets], n_targets, target = targets[target], n_targets + 1, target + 1
        size_before = size
        while query < len(queries) and queries[query] >> 32 == key:
            while below < n_targets and kept_targets[below] < queries[query]:
                below += 1
            is_itself = below < n_targets and kept_targets[below] == queries[query]
            kept[size], ends[0, size], ends[1, size] = queries[query], below - 1, below + is_itself
            size, query = size + (n_targets - first > is_itself), query + 1
        n_targets = n_targets if size > size_before else first
    return kept[:size], kept_targets[:n_targets], ends[:, :size]


@compiled
def alike_in_runs(
    queries: Entries, targets: Entries, ends: Ints, weights: Floats, reach: int, k: int, floor: float
) -> tuple[Ints, Ints, Floats]:
    """Return each query's ``k`` most alike targets, among the nearest that have its key, and their scores.

    ``ends`` has for each query the first target on its left and on its right, from where up to ``reach`` are read.
    Of many copies only the nearest count, or they would crowd out all others.
    """
    (keys, bits), (target_keys, target_bits) = queries, targets
    found, best = np.empty((2, len(keys) * k), np.int32), np.empty(len(keys) * k, np.float32)
    size = 0
    for query in range(len(keys)):
        start, least = size, min(floor, WITHIN_ITSELF * _score(weights, bits, query, bits, query))
        for hand, step in enumerate((-1, 1)):
            for target in range(ends[hand, query], ends[hand, query] + step * reach, step):
                if not 0 <= target < len(target_keys) or target_keys[target] != keys[query]:
                    break
                score, place, copies = _score(weights, bits, query, target_bits, target), start, 0
                if score < least:
                    continue
                if score < floor and score < WITHIN_ITSELF * _score(weights, target_bits, target, target_bits, target):
                    continue
                for at in range(start, size):
                    copies += best[at] == score and _are_copies(target_bits, found[1, at], target)
                    place = at if best[at] < best[place] else place
                if copies >= MOST_COPIES or (size - start == k and score <= best[place]):
                    continue
                if size - start < k:
                    place, size = size, size + 1
                found[0, place], found[1, place], best[place] = query, target, score
    return found[0, :size], found[1, :size], best[:size]


@inlined
def _score(weights: Floats, bits: Ints, one: int, other_bits: Ints, other: int) -> float:
    total = np.float32(0)
    for word in range(bits.shape[1]):
        a, b = bits[one, word], other_bits[other, word]
        total += weights[word, count_bits(a & b), count_bits(a | b) * np.uint64((a != 0) & (b != 0))]
    return total  # type: ignore[return-value]


@inlined
def count_bits(bits: np.uint64) -> np.uint64:
    """The compiler knows this way of counting bits, and makes it one instruction."""
    bits -= bits >> np.uint64(1) & np.uint64(0x5555555555555555)
    bits = (bits & np.uint64(0x3333333333333333)) + (bits >> np.uint64(2) & np.uint64(0x3333333333333333))
    return (bits + (bits >> np.uint64(4)) & np.uint64(0x0F0F0F0F0F0F0F0F)) * np.uint64(0x0101010101010101) >> np.uint64(
        56
    )


@inlined
def _are_copies(bits: Ints, one: int, other: int) -> bool:
    differing = np.uint64(0)
    for word in range(bits.shape[1]):
        differing |= bits[one, word] ^ bits[other, word]
    return bool(differing == 0)


@inlined
def letter_pair(previous: int, letter: int) -> np.uint64:
    """Return the bit that stands for two neighbouring bytes."""
    return np.uint64(1) << np.uint64(scramble(previous << 8 | letter) & 63)


@compiled
def _letter_pairs(data: Ints, offsets: Ints) -> Ints:
    bits = np.zeros(len(offsets) - 1, np.uint64)
    for value in range(len(bits)):
        previous, word = 0, np.uint64(0)
        for at in range(offsets[value], offsets[value + 1]):
            if data[at] != SPACE:
                word |= letter_pair(previous, data[at])
                previous = data[at]
        bits[value] = word
    return bits


@compiled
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


@compiled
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
