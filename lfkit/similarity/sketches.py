"""Cheap evidence for large tables: a few words of 64 bits for each record, compared by counting bits.

Two sketches of columns score the sum, over their words, of ``weights[word, bits in both, bits in either]``. A word that
is 0 on either side is missing, and reads ``weights[word, 0, 0]``. Sketches of texts need no weights: they score about
the cosine of the texts, by how few of their bits differ.
"""

import numpy as np
import polars as pl

from lfkit.arrays import Floats, Ints
from lfkit.compiling import compiled, inlined
from lfkit.similarity.hashing import SPACE, Strings, scramble, utf8
from lfkit.similarity.tokens import TokenSets

TEXT_WORDS, BITS_SET = 16, 256
_HELD = -np.expm1(-BITS_SET / (64 * TEXT_WORDS))  # the share of a text's bits that are set, as some are drawn twice
_DIFFERING_BY_CHANCE = np.float32(2 * _HELD * (1 - _HELD) * 64 * TEXT_WORDS)
OF_TEXTS = np.empty((0, 0, 0), np.float32)  # in place of weights
BOTH, EITHER = np.meshgrid(np.arange(65), np.arange(65), indexing="ij")
SHARES = BOTH / np.maximum(EITHER, 1)
WITHIN_ITSELF = 0.7  # a record that holds little needs only this share of its score against itself
MOST_COPIES = 3

Entries = tuple[Ints, Ints]  # sorted numbers with a key in the upper half, and the sketch of each


def sketch_values(words: pl.Series | Strings) -> Ints:
    """Return one word for each value, with a bit for each pair of neighbouring letters."""
    return _letter_pairs(*utf8(words))


def sketch_texts(sets: TokenSets) -> tuple[Ints, Ints]:
    """Return each text's words, in which a token has its share by rarity, and a lead that alike texts often share."""
    return _tokens(sets.starts, sets.tokens, sets.rarities)


def shared_bits(one: Ints, other: Ints) -> tuple[Ints, Ints]:
    """Return where pairs of words stand in a table of weights."""
    known = (one != 0) & (other != 0)
    return np.bitwise_count(one & other), np.bitwise_count(one | other) * known


def scores(bits: Ints, weights: Floats, first: Ints, second: Ints) -> Floats:
    # Fetching sketches from all over memory is far quicker in a loop that does nothing else.
    return _scores(weights, bits.take(first, axis=0), bits.take(second, axis=0))


@compiled
def _scores(weights: Floats, ones: Ints, others: Ints) -> Floats:
    found = np.empty(len(ones), np.float32)
    for pair in range(len(ones)):
        found[pair] = _score(weights, ones, pair, others, pair)
    return found


@compiled
def entries_of(keys: Ints, places: Ints) -> Ints:
    """Return each key above its sketch's place. Keys of 0 and negative places are left out."""
    entries, size = np.empty(len(keys) * (places >= 0).sum() + 1, np.int64), 0
    for slot in range(len(keys)):
        for at in range(len(places)):
            entries[size] = np.int64(keys[slot, at]) << 32 | places[at]
            size += (keys[slot, at] != 0) & (places[at] >= 0)
    return entries[:size]


@compiled
def sharing_keys(entries: Ints, others: Ints) -> Ints:
    """Keep the sorted entries whose upper half, the key, is also that of a different one among the sorted others."""
    kept, size, first = np.empty_like(entries), 0, 0
    for entry in entries:
        while first < len(others) and others[first] >> 32 < entry >> 32:
            first += 1
        other = first + (first < len(others) and others[first] == entry)
        kept[size] = entry
        size += other < len(others) and others[other] >> 32 == entry >> 32
    return kept[:size]


@compiled
def alike_in_runs(
    queries: Entries, targets: Entries, floors: Floats, weights: Floats, reaches: tuple[int, int], k: int
) -> tuple[Ints, Ints, Floats]:
    """Return each query's ``k`` most alike targets that have its key and reach its floor, and their scores.

    ``reaches`` says how many targets are read before the query's place among them, and after it. Of many copies only
    the nearest count, or they would crowd out all others.
    """
    (entries, bits), (target_entries, target_bits) = queries, targets
    found, best = np.empty((2, len(entries) * k + 1), np.int32), np.empty(len(entries) * k + 1, np.float32)
    size = place = 0
    for query, entry in enumerate(entries):
        while place < len(target_entries) and target_entries[place] < entry:
            place += 1
        after = place + (place < len(target_entries) and target_entries[place] == entry)
        start, floor = size, floors[query]
        least = min(floor, _least_for(weights, bits, query))
        for nearest, step, reach in ((place - 1, -1, reaches[0]), (after, 1, reaches[1])):
            for target in range(nearest, nearest + step * reach, step):
                if not 0 <= target < len(target_entries) or target_entries[target] >> 32 != entry >> 32:
                    break
                score = _score(weights, bits, query, target_bits, target)
                if score < least or (score < floor and score < _least_for(weights, target_bits, target)):
                    continue
                copies, at = 0, size
                for rival in range(start, size):
                    copies += best[rival] == score and _are_copies(target_bits, found[1, rival], target)
                if copies >= MOST_COPIES:
                    continue
                while at > start and score > best[at - 1]:
                    found[1, at], best[at], at = found[1, at - 1], best[at - 1], at - 1
                found[1, at], best[at], size = target, score, min(size + 1, start + k)
                least = best[size - 1] if size == start + k else least
        found[0, start:size] = query
    return found[0, :size], found[1, :size], best[:size]


@inlined
def _least_for(weights: Floats, bits: Ints, record: int) -> float:
    """Return the score that is enough for a record with many blanks, whatever the floor."""
    return WITHIN_ITSELF * _score(weights, bits, record, bits, record) if len(weights) else np.inf


@inlined
def _score(weights: Floats, bits: Ints, one: int, other_bits: Ints, other: int) -> float:
    if not len(weights):
        differing = np.uint64(0)
        for word in range(TEXT_WORDS):
            differing += count_bits(bits[one, word] ^ other_bits[other, word])
        return np.float32(1) - np.float32(differing) / _DIFFERING_BY_CHANCE  # type: ignore[return-value]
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
